import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from support import registry
from support.project import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell's background job inherits SIGINT as ignored, and so would the commands that the tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests that would take CI past its time")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        left_out = [item for item in items if item.get_closest_marker("thorough")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", autouse=True)
def _bytecode(tmp_path_factory):
    """The tests start Python a thousand times, and it would compile jlrepro anew for each."""
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(tmp_path_factory.mktemp("bytecode"))


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve())
    yield project
    project.close()


@pytest.fixture(scope="session")
def dated(tmp_path_factory):
    """Shared, so not to be changed."""
    return registry.example(tmp_path_factory.mktemp("dated"))


@pytest.fixture
def own_registry(tmp_path):
    return registry.Registry(tmp_path / "own")
