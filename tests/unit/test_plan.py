import json

import msgspec
import pytest

from harness.matrix import plan
from harness.matrix.load import load
from support.project import ROOT
from support.results import result, save


def jobs(project, *words):
    return json.loads(project.jlrepro("plan", *words).stdout)["include"]


def test_a_job_for_each_os_and_julia_on_a_runner_that_has_it(project):
    project.declare("", "old", julia=["1.6.7", "1.10.4"], default=False, tags=["rare"])
    project.declare("", "new", julia=["1.10.4"], os=["linux"])
    assert [(job["name"], job["runner"], job["cells"]) for job in jobs(project)] == [
        ("linux Julia 1.6.7", "ubuntu-24.04", 1),
        ("linux Julia 1.10.4", "ubuntu-24.04", 2),
        ("mac Julia 1.6.7", "macos-15-intel", 1),
        ("mac Julia 1.10.4", "macos-15", 1),
        ("win Julia 1.6.7", "windows-2025", 1),
        ("win Julia 1.10.4", "windows-2025", 1),
    ]
    assert [sum(job["cells"] for job in jobs(project, f"--filter={words}")) for words in ("new", "rare new")] == [1, 7]
    assert "Did you mean 'rare'?" in project.jlrepro("plan", "--filter", "rar", status=2).stderr
    project.write("matrix.yaml", "runners: {Windows: my-own}\nreproducers: {new: {os: win}}")
    assert jobs(project)[0]["runner"] == "my-own"


@pytest.mark.parametrize(("series", "versions"), [(1, 3000), (10, 3)])
@pytest.mark.slow
def test_any_matrix_stays_within_githubs_limits(project, series, versions):
    julias = [f"1.{minor}.0..1.{minor}.{9 if series == 1 else 199}" for minor in range(series)]
    project.declare("", julia=julias, packages={"A": [f"1.0.{n}" for n in range(versions)]})
    matrix = load(project.path / "matrix.yaml")
    made = plan.make(plan.PlanFilter("m" * 950), matrix)
    assert 200 < len(made.include) < 256
    assert len(msgspec.json.encode(made)) * 2 < 1_000_000
    ids = [cell.id for cell in plan.cells_of(made.include, matrix)]
    assert len(ids) == len(set(ids)) == 3 * versions * (10 if series == 1 else 2000)


def test_a_planned_cell_never_vanishes(project):
    project.declare("", julia="1.10.0")
    project.write("plan.json", project.jlrepro("plan").stdout)
    save(project.path / "shards" / "one", [result()])
    project.jlrepro("report", "shards", "lost", "--plan", "plan.json", status=3)
    assert {cell["os"]: cell["verdict"] for cell in project.cells()} == {
        "linux": "clean",
        "mac": "untestable",
        "win": "untestable",
    }
    project.jlrepro("report", "shards", "--plan", "plan.json", status=3, JLREPRO_RUN="a later night")
    assert {cell["verdict"] for cell in project.cells()} == {"untestable"}
    project.declare("", julia="1.10.1")
    assert "has changed" in project.jlrepro("report", "shards", "--plan", "plan.json", status=2).stderr


def test_init_writes_our_own_workflows_with_another_source(project):
    project.jlrepro("init", "--source", "https://example.invalid/jlrepro.git@v1")
    for name in ("nightly.yml", "bisect.yml", "triage.yml"):
        ours = (ROOT / ".github" / "workflows" / name).read_text()
        theirs = (project.path / ".github" / "workflows" / name).read_text()
        assert theirs == ours.replace('SOURCE: "."', 'SOURCE: "git+https://example.invalid/jlrepro.git@v1"') != ours
    assert "not on PyPI" in project.jlrepro("init", "other", "--source", "jlrepro", status=2).stderr
    project.jlrepro("init", "other", "--github")
    assert (
        "${{ vars.JLREPRO_SOURCE }}" in (project.path / "other" / ".github" / "workflows" / "nightly.yml").read_text()
    )
