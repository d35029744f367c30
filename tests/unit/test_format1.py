"""tests/format1 was written by the first release, and is never changed. tests/integration replays its cells."""

import json
from pathlib import Path

import pytest
from msgspec import NODEFAULT, to_builtins
from msgspec.structs import fields

from harness.base.secrets import Secrets
from harness.matrix import model
from harness.matrix.model import THIS_OS
from harness.packages import environment
from harness.results import bundle, stored
from support.jenkins import assert_jenkins_accepts
from support.project import FORMAT1, holds


def test_its_matrix_gives_the_same_cells(project):
    printed = project.jlrepro("list", "--json", "-m", FORMAT1 / "matrix.yaml").stdout
    now, then = json.loads(printed), json.loads((FORMAT1 / "list.json").read_bytes())
    for cell in now["cells"] + then["cells"]:
        cell["julia"]["path"] = cell["julia"]["path"] and Path(cell["julia"]["path"]).name
    assert holds(now, then)


@pytest.mark.parametrize(("name", "status"), [("results", 3), ("probes", 0)])
def test_report_opens_its_results_whole(project, name, status):
    project.jlrepro("report", FORMAT1 / name, "--out", "out", status=status)
    then = json.loads((FORMAT1 / name / "results.json").read_bytes())["cells"]
    assert holds({cell["id"]: cell for cell in project.cells("out")}, {cell["id"]: cell for cell in then})
    assert_jenkins_accepts(project.junit("out"))


@pytest.mark.skipif(THIS_OS != "linux", reason="a cell is loaded as one for this OS")
@pytest.mark.parametrize("file", sorted(FORMAT1.glob("*/*/cell.json")), ids=lambda file: file.parent.name)
def test_a_cell_is_read_whole_and_written_the_same(tmp_path, file):
    cell = bundle.load(file.parent).cell
    bundle.save(tmp_path, cell, Path(cell.reproducer.script).relative_to(file.parent / "script"), Secrets({}))
    assert (tmp_path / "cell.json").read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("kept", "own"),
    [
        (stored.Julia, model.JuliaSpec),
        (stored.PackageValue, model.PackageSpec),
        (stored.Variant, model.Variant),
        (stored.Bug, model.Bug),
        (stored.Entry, model.Reproducer),
        (stored.Package, environment.Package),
        (stored.Environment, environment.Environment),
    ],
)
def test_the_model_still_has_what_is_stored(kept, own):
    """If it no longer does, the conversion must make up for that. The stored side does not change."""

    def defaults(kind):
        return {
            field.name: None if field.default is NODEFAULT else to_builtins(field.default) for field in fields(kind)
        }

    assert defaults(kept).items() <= defaults(own).items()
