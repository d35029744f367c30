"""`nox` reproduces real Julia bugs. `nox -s tests lint` checks the project."""

import sys

import nox

from harness.sessions import register

register()


@nox.session(venv_backend="none", default=False)
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    session.run(sys.executable, "-m", "pytest", *(session.posargs or ["-n", "2"]))


@nox.session(venv_backend="none", default=False)
def lint(session: nox.Session) -> None:
    """Run ruff, mypy for each OS, and the check of the import layers."""
    session.run(sys.executable, "-m", "ruff", "check")
    session.run(sys.executable, "-m", "ruff", "format", "--check")
    for platform in ("linux", "darwin", "win32"):
        session.run(sys.executable, "-m", "mypy", "--platform", platform)
    session.run(sys.executable, "-c", "from importlinter.cli import lint_imports_command as check; check()")
