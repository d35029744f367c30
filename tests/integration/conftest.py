"""These tests run real Julias. One that cannot be had is a failure, never a skip."""

import os

import pytest

from support import julias, registry


@pytest.fixture(scope="session", autouse=True)
def _real_julias():
    julias.install_all()


@pytest.fixture
def mirror():
    server = julias.Mirror()
    yield server
    server.close()


@pytest.fixture(scope="session")
def warm_store(tmp_path_factory):
    """One for each worker."""
    return tmp_path_factory.mktemp("store").resolve()


@pytest.fixture
def project(project, mirror, warm_store, request):
    if not request.node.get_closest_marker("cold"):
        project.use_store(warm_store)
    # Most of a small run goes to compiling the code that prints its error: 2 s against 0.4 s.
    if not request.node.get_closest_marker("compiled"):
        project.defaults["flags"] = ["--compile=min"]
    project.env |= {
        "JULIAUP_SERVER": mirror.url,
        "JULIAUP_NIGHTLY_SERVER": mirror.url,
        "PATH": f"{julias.juliaup().parent}{os.pathsep}{os.environ['PATH']}",
        "RATTLER_CACHE_DIR": julias.CONDA_CACHE,
    }
    return project


@pytest.fixture
def package_server(project, dated, tmp_path):
    server = registry.PackageServer(dated.copy(tmp_path / "served"))
    project.env["JULIA_PKG_SERVER"] = server.url
    yield server
    server.close()
