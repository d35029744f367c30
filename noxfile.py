# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "argcomplete>=3.6", "filelock>=3.25", "httpx[socks]>=0.28", "juliacall>=0.9.37", "junit-xml>=1.9", "lxml>=6",
#   "markdown-it-py>=4", "msgspec>=0.19", "nox>=2026.10.20", "platformdirs>=4", "psutil>=6", "py-rattler>=0.30",
#   "PyYAML>=6", "regex>=2024.11.6", "rich>=13", "tenacity>=9", "tomlkit>=0.13", "tree-sitter>=0.23",
#   "tree-sitter-julia>=0.23.1", "truststore>=0.10.4", "webencodings>=0.6",
# ]
# ///
"""A bare `nox` reproduces real Julia bugs. `nox -s tests lint` checks the project."""

import sys
from pathlib import Path

import nox

# With the dependencies above, this lets any nox run a checkout that was never installed.
sys.path.insert(0, str(Path(__file__).parent))

from harness.sessions import register

register()

_CHECK_WORKFLOW = "harness/workflows/templates/check.yml"  # only a Julia package has it under .github


@nox.session(default=False, reuse_venv=True)
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    session.install("-e", ".[dev]")
    session.run("pytest", *(session.posargs or ["-n", "3", "--dist", "worksteal"]))


@nox.session(default=False, reuse_venv=True)
def thorough(session: nox.Session) -> None:
    """Run the slow tests that `tests` leaves out: further Julias, rare faults, juliacall and the manual."""
    session.install("-e", ".[dev]")
    session.run("pytest", "-n", "3", "--dist", "worksteal", "--thorough", "-m", "thorough", *session.posargs)


@nox.session(default=False, reuse_venv=True)
def quick(session: nox.Session) -> None:
    """Run the quicker tests that need no Julia. Arguments after -- go to pytest, and may choose the slower ones."""
    session.install("-e", ".[quick]")
    chosen = session.posargs or ["-m", "not slow"]
    session.run("pytest", "-q", "-n", "2", "--dist", "worksteal", "-o", "testpaths=tests/unit tests/commands", *chosen)


@nox.session(default=False, reuse_venv=True, allow_parallel=True)
def lint(session: nox.Session) -> None:
    """Run ruff, mypy for each OS, the check of the import layers, zizmor and actionlint."""
    session.install("-e", ".[dev]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    for platform in ("linux", "darwin", "win32"):
        session.run("mypy", "--platform", platform)
    session.run("lint-imports")
    session.run("zizmor", "--offline", ".github/workflows", _CHECK_WORKFLOW)
    if not (tools := session.cache_dir.absolute() / "actionlint" / "bin").joinpath("actionlint").exists():
        worker = ("python", "-P", "harness/julia/conda_worker.py", session.cache_dir / "conda")
        session.run(*worker, "install", "actionlint", tools.parent)
    session.run(tools / "actionlint", *Path(".github/workflows").glob("*.yml"), _CHECK_WORKFLOW, external=True)


@nox.session(default=False, reuse_venv=True, allow_parallel=True)
def wine(session: nox.Session) -> None:
    """Run the Windows code for real, with a Windows Python under Wine."""
    session.install("-e", ".")
    session.run("python", "tests/under_wine.py", *(session.posargs or ["tests/portable", "tests/unit/test_matrix.py"]))


@nox.session(default=False, reuse_venv=True)
def bench(session: nox.Session) -> None:
    """Measure jlrepro beside plain alternatives. Arguments after -- name benchmarks."""
    session.install("-e", ".")
    session.run("python", "benchmarks/run.py", *session.posargs)
