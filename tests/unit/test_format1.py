"""tests/format1 and tests/released were written by releases, and never change. tests/integration replays cells."""

import json
from pathlib import Path

import pytest
from msgspec import NODEFAULT, to_builtins
from msgspec.json import decode, encode
from msgspec.structs import fields

from harness.base.secrets import Secrets
from harness.matrix import model
from harness.matrix.load import load
from harness.matrix.model import THIS_OS
from harness.packages import environment
from harness.results import bundle, stored
from harness.triage.folder import Ledger
from support.jenkins import assert_jenkins_accepts
from support.project import FORMAT1, RELEASED, holds


def test_its_matrix_gives_the_same_cells(project):
    printed = project.jlrepro("list", "--json", "-m", FORMAT1 / "matrix.yaml").stdout
    now, then = json.loads(printed), json.loads((FORMAT1 / "list.json").read_bytes())
    for cell in now["cells"] + then["cells"]:
        cell["julia"]["path"] = cell["julia"]["path"] and Path(cell["julia"]["path"]).name
    assert holds(now, then)


@pytest.mark.parametrize(
    ("folder", "status"),
    [
        (FORMAT1 / "results", 3),
        (FORMAT1 / "probes", 0),
        (RELEASED / "suite", 1),
        (RELEASED / "measure", 0),
        (RELEASED / "bisect", 0),
        *((file.parent, 0) for file in sorted(RELEASED.glob("triage/*/*/*/results.json"))),
    ],
)
def test_report_opens_its_results_whole(project, folder, status):
    project.jlrepro("report", folder, "--out", "out", status=status)
    then = json.loads((folder / "results.json").read_bytes())["cells"]
    assert holds({cell["id"]: cell for cell in project.cells("out")}, {cell["id"]: cell for cell in then})
    assert_jenkins_accepts(project.junit("out"))


@pytest.mark.parametrize(
    ("name", "said"),
    [("suite", "arithmetic/twice"), ("measure", "1,900 times more allocated"), ("bisect", "Leaf commit 916300a8f1")],
)
def test_a_summary_still_tells_what_was_found(project, name, said):
    project.jlrepro("report", RELEASED / name, "--out", "out", status=None)
    assert said in (project.path / "out" / "summary.md").read_text("utf-8")


def test_a_triage_s_entry_and_ledger_open():
    entry = load(RELEASED / "triage" / "matrix.yaml").reproducers["report"]
    assert (entry.sandbox, entry.bug.affects) == (True, ({"julia": ("1.10.1",)},))
    ledger = (RELEASED / "triage" / "triage-report" / "triage.json").read_bytes()
    kept = {key: json.loads(ledger)[key] for key in ("written", "versions_written")}
    assert holds(json.loads(encode(decode(ledger, type=Ledger))), kept)


RUNTESTS = Path("runtests.jl")
CELLS = sorted([*FORMAT1.glob("*/*/cell.json"), *RELEASED.rglob("cell.json")])


@pytest.mark.skipif(THIS_OS != "linux", reason="a cell is loaded as one for this OS")
@pytest.mark.parametrize("file", CELLS, ids=lambda file: file.parent.name)
def test_a_cell_is_read_whole_and_written_the_same(tmp_path, file):
    cell = bundle.load(file.parent).cell
    script = Path(cell.reproducer.script).relative_to(file.parent / "script") if cell.reproducer.script else RUNTESTS
    bundle.save(tmp_path, cell, script, Secrets({}))
    assert (tmp_path / "cell.json").read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("kept", "own"),
    [
        (stored.StoredJulia, model.JuliaSpec),
        (stored.StoredPackageValue, model.PackageSpec),
        (stored.StoredVariant, model.Variant),
        (stored.StoredBug, model.Bug),
        (stored.StoredEntry, model.Reproducer),
        (stored.StoredPackage, environment.Package),
        (stored.StoredEnvironment, environment.Environment),
    ],
)
def test_the_model_still_has_what_is_stored(kept, own):
    """If it no longer does, the conversion must make up for that. The stored side does not change."""

    def defaults(kind):
        return {
            field.name: None if field.default is NODEFAULT else to_builtins(field.default) for field in fields(kind)
        }

    assert defaults(kept).items() <= defaults(own).items()
