"""jlrepro's own faults must not pass for a verdict, nor spoil what a user has."""

import json

import pytest

from harness.verdict import observation
from support.project import by_name, verdicts


def break_down(*_, **__):
    raise ZeroDivisionError("our own")


def test_a_fault_in_one_cell_leaves_the_others_alone(project, monkeypatch):
    project.declare("crash()", "first")
    project.declare("", "second")
    describe = observation.describe
    monkeypatch.setattr(observation, "describe", lambda *a: break_down() if a[0] == "crash" else describe(*a))
    cells = by_name(project.run("-j1", status=3))
    assert (cells["first"]["verdict"], cells["second"]["verdict"]) == ("untestable", "clean")
    assert "internal error in jlrepro: ZeroDivisionError: our own" in cells["first"]["reason"]
    project.jlrepro("run", "first", "--git-bisect", status=125)


def test_a_fault_in_keeping_a_cell_is_that_cells_too(project, monkeypatch):
    project.declare("")
    monkeypatch.setattr("harness.results.bundle.save", break_down)
    assert project.one(status=3)["verdict"] == "untestable"


def test_a_fault_outside_any_cell_has_its_own_status(project, monkeypatch):
    project.declare("")
    monkeypatch.setattr("harness.report.terminal.summary", break_down)
    said = project.jlrepro("run", status=4).stderr
    assert "internal error in jlrepro" in said
    assert "Traceback" not in said
    project.jlrepro("run", "--git-bisect", status=128)


def test_many_cell_ids_in_one_option(project):
    project.declare("", julia=["1.10.3", "1.10.4"], variants={f"variant{number}": {} for number in range(8)})
    ids = [cell["id"] for cell in project.run()][:14]
    assert [cell["id"] for cell in project.run("--cell", ",".join(ids), status=0)] == ids


def test_empty_folders_go_with_the_script_and_into_a_replay(project):
    (project.path / "reproducers" / "data" / "inner").mkdir(parents=True)
    (project.path / "reproducers" / "out").mkdir()
    script = '(WORK / "data" / "inner").is_dir() and (WORK / "out").is_dir() or error("dropped")'
    project.declare(script, files=["reproducers/data", "reproducers/out"])
    project.jlrepro("replay", f"results/{project.one(status=0)['id']}")
    assert [cell["verdict"] for cell in project.cells("results/replay")] == ["clean"]


def test_a_bisect_leaves_a_runs_results_alone(project):
    project.declare('if before("1.10.2"): error("boom")', julia=["1.10.0", "1.10.4"])
    cells = project.run()
    merged = [(project.path / "results" / name).read_bytes() for name in ("results.json", "junit.xml")]
    project.bisect("bug", "--julia", "1.10")
    assert [(project.path / "results" / name).read_bytes() for name in ("results.json", "junit.xml")] == merged
    project.jlrepro("report", "results", "--out", "report", status=1)
    assert project.cells("report") == cells
    project.jlrepro("bisect", "bug", "--julia", "1.10", "--out", "probes")
    project.jlrepro("report", "probes", "--out", "report")
    assert verdicts(project.cells("report"))["1.10.1"] == "reproduced"


def test_a_channel_stays_where_a_shared_run_found_it(project):
    project.declare("", julia="release")

    def version(run):
        return project.one(JLREPRO_RUN=run)["julia"]["version"]

    assert version("night") == "1.10.4"
    project.installer.channels["release"] = "1.12.5"
    assert (version("day"), version("night")) == ("1.12.5", "1.10.4")


@pytest.mark.parametrize("value", ["https://me:hunter22@example.invalid/x", "prefix ghp_0123456789"])
def test_replay_does_not_run_with_a_masked_value(project, value):
    project.declare('if "***" not in ENV["WHERE"]: error("boom")', env={"WHERE": value, "STARS": "***"})
    folder = f"results/{project.one(MY_TOKEN='ghp_0123456789')['id']}"
    assert "Set WHERE in your environment" in project.jlrepro("replay", folder, status=3).stderr
    assert len(project.launcher.ran) == 1
    (cell,) = json.loads(project.jlrepro("replay", folder, "--json", status=1, WHERE=value).stdout)["cells"]
    assert cell["verdict"] == "reproduced"


def test_a_masked_value_in_a_folder_of_format_1_is_noticed(project):
    project.declare("", env={"WHERE": "https://me:hunter22@example.invalid/x"})
    folder = project.path / "results" / project.one()["id"]
    saved = json.loads((folder / "cell.json").read_bytes())
    del saved["masked"]
    (folder / "cell.json").write_text(json.dumps(saved))
    assert "WHERE" in project.jlrepro("replay", folder, status=3).stderr
    assert len(project.launcher.ran) == 1


def test_an_entrys_host_holds_for_the_variants_that_name_none(project):
    project.declare("", host="repl", os="linux", variants={"inherits": {}, "own": {"host": "julia"}})
    project.declare("", "plain", os="linux", variants={"inherits": {}, "own": {"host": "juliacall"}})

    def hosts(*words):
        return [cell["host"] for cell in json.loads(project.jlrepro("list", "--json", *words).stdout)["cells"]]

    assert hosts() == ["repl", "julia", "julia", "juliacall"]
    assert hosts("plain", "--repl") == ["repl", "juliacall"]


def test_a_script_saved_as_utf_16_is_run_as_its_text(project):
    (project.path / "wide.jl").write_text('error("\u03bb")\n', "utf-16")
    assert project.one("wide.jl")["reason"] == "error: \u03bb"
