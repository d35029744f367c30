"""The one place where jlrepro leans on nox's internals. Its Julia is a path that holds nothing."""

import pytest

from harness.matrix.model import THIS_OS

REGISTER = "from harness.sessions import register\nregister()\n"
# As a nox would that no longer iterates over its manifest.
UNHOOK = "import nox.manifest\nnox.manifest.Manifest.__iter__ = lambda manifest: manifest\n"
NOWHERE = [{"path": "nowhere", "label": label} for label in ("a", "b")]


@pytest.mark.parametrize("options", [[], ["-j2"]], ids=str)
def test_selected_cells_are_announced_under_one_run_before_any_of_them_runs(project, options):
    project.declare("", julia=NOWHERE)
    project.nox("--stop-on-first-error", *options, status=1)
    assert [cell["julia"]["requested"] for cell in project.cells()] == ["a", "b"]
    assert len({cell["run"] for cell in project.cells()}) == 1


@pytest.mark.parametrize(
    ("noxfile", "options"),
    [
        (REGISTER + UNHOOK, []),
        (REGISTER + f"import sys\nif '--parallel-worker' not in sys.argv: exec({UNHOOK!r})\n", ["-j2"]),
    ],
    ids=["serial", "only in the parent"],
)
def test_a_nox_that_does_not_tell_its_selection_fails_loudly(project, noxfile, options):
    project.declare("", julia=NOWHERE)
    project.write("noxfile.py", noxfile)
    done = project.nox(*options, status=1)
    assert "does not tell jlrepro which sessions it selected" in done.stdout + done.stderr
    assert not list(project.path.glob("results/bug-*"))


def test_cells_that_another_session_notifies_are_recorded(project):
    project.declare("", julia=NOWHERE)
    notify = "import nox\n@nox.session(venv_backend='none')\ndef both(session):\n"
    notify += f"    for label in 'ab': session.notify(f'repro-bug-{THIS_OS}(julia_{{label}})')\n"
    project.write("noxfile.py", REGISTER + notify)
    assert "2 cells" in project.nox("-s", "both", status=1).stdout
    assert [cell["phase"] for cell in project.cells()] == ["install", "install"]
