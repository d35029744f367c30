import json
import os
import shutil
import subprocess

import pytest

from support import julias
from support.http import dead_url
from support.project import verdicts

pytestmark = pytest.mark.cold


@pytest.fixture(autouse=True)
def _script(project):
    project.write("ok.jl", "println(VERSION)")


def test_juliaup_installs_into_the_store_and_a_warm_run_needs_no_server(project, mirror):
    cell = project.one("ok.jl", "--julia", "1.10.4", status=0)
    assert cell["julia"]["source"] == "juliaup"
    assert cell["julia"]["path"].startswith(str(project.store))
    assert project.log(cell) == "1.10.4\n"
    mirror.requests.clear()
    assert project.one("ok.jl", "--julia", "1.10.4", status=0)["verdict"] == "clean"
    assert mirror.requests == []
    assert list(project.home.iterdir()) == []


def test_the_users_julia_is_reused_and_their_depot_is_not_touched(project, mirror):
    subprocess.run([julias.juliaup(), "add", "release"], env=project.env, check=True, capture_output=True)

    def state():
        return {path: path.lstat().st_mtime_ns for path in project.home.rglob("*")}

    before = state()
    cells = project.run("ok.jl", "--julia", "1.10.4,release,1.10.3", status=0)
    assert [cell["julia"]["path"].startswith(str(project.home)) for cell in cells] == [True, True, False]
    assert mirror.count("julia-1.10.4") == 1
    assert state() == before


@pytest.mark.parametrize("fault", [404, 500, "cut"])
def test_a_passing_fault_is_retried(project, mirror, fault):
    mirror.faults[".tar.gz"] = [fault]
    assert project.one("ok.jl", "--julia", "1.10.4", status=0)["verdict"] == "clean"
    assert mirror.count(".tar.gz") == 2


def test_a_lasting_fault_is_untestable_after_a_bounded_number_of_tries(project, mirror):
    mirror.faults[".tar.gz"] = [500] * 99
    project.write("other.jl", "")
    cells = project.run("ok.jl", "other.jl", "--julia", "1.10.4", status=3, JLREPRO_INSTALLER="auto")
    assert [(cell["verdict"], cell["phase"], cell["outcome"]) for cell in cells] == [
        ("untestable", "install", None)
    ] * 2
    assert mirror.count(".tar.gz") == 4
    assert project.junit().get("errors") == "2"


def test_an_unknown_version_is_not_retried(project, mirror):
    cell = project.one("ok.jl", "--julia", "1.10.44", status=3)
    assert "knows no Julia '1.10.44'" in cell["reason"]
    assert mirror.count("DBVERSION") == 1


@pytest.mark.parametrize(("build", "said"), [("1.10.3", "says that it is 1.10.3"), (None, "holds no julia")])
def test_a_wrong_download_gives_no_verdict_and_is_not_kept(project, mirror, build, said):
    mirror.builds["1.10.4"] = build
    assert said in project.one("ok.jl", "--julia", "1.10.4", status=3)["reason"]
    del mirror.builds["1.10.4"]
    assert project.one("ok.jl", "--julia", "1.10.4", status=0)["julia"]["version"] == "1.10.4"


def test_a_stalled_download_ends_at_the_setup_timeout(project, mirror):
    mirror.faults[".tar.gz"] = ["stall"]
    project.declare("", setup_timeout=3)
    assert "install timed out" in project.one(status=3)["reason"]


def test_a_damaged_install_is_repaired(project, mirror):
    os.unlink(project.one("ok.jl", "--julia", "1.10.4")["julia"]["path"])
    assert project.one("ok.jl", "--julia", "1.10.4", status=0)["verdict"] == "clean"
    assert mirror.count(".tar.gz") == 2


def test_a_julia_that_stops_starting_is_never_the_bug(project, mirror):
    wrapper = project.write(
        "julia", f'#!/bin/sh\n[ -e {project.path}/broken ] && exit 1\nexec {julias.julia("1.10.4")} "$@"\n'
    )
    wrapper.chmod(0o755)
    mirror.builds["1.10.4"] = wrapper
    assert project.one("ok.jl", "--julia", "1.10.4")["verdict"] == "clean"
    project.write("broken", "")
    assert "does not start" in project.one("ok.jl", "--julia", "1.10.4", status=3)["reason"]


def test_processes_that_want_one_julia_install_it_once(project, mirror):
    started = [project.start("run", "ok.jl", "--julia", "1.10.4", "--out", f"out{n}") for n in range(4)]
    for process in started:
        project.finish(process, 0)
    assert mirror.count(".tar.gz") == 1


def test_channels_are_refreshed_only_when_stale(project, mirror):
    def versions(**env):
        return [
            cell["julia"]["version"] for cell in project.run("ok.jl", "--julia", "release,nightly", status=0, **env)
        ]

    assert versions() == ["1.10.4", "1.12.5"]
    mirror.channels["release"], mirror.builds["latest"] = "1.10.3", "1.10.2"
    assert versions() == ["1.10.4", "1.12.5"]
    assert versions(JLREPRO_REFRESH=0) == ["1.10.3", "1.10.2"]
    assert len(list(project.store.glob("julias/juliaup-nightly*"))) == 1
    mirror.close()
    assert versions(JLREPRO_REFRESH=0) == ["1.10.3", "1.10.2"]
    assert "could not be refreshed" in project.last.stderr


def test_with_the_server_down_juliaup_alone_does_not_fall_back(project):
    cell = project.one("ok.jl", "--julia", "1.10.4", status=3, JULIAUP_SERVER=dead_url().replace("//", "//me:hush@"))
    assert "cannot be reached" in cell["reason"]
    assert "hush" not in "".join(path.read_text() for path in (project.path / "results").rglob("*.*") if path.is_file())


def test_auto_gets_juliaup_and_falls_back_to_conda_with_one_notice(project, mirror):
    mirror.faults["DBVERSION"] = [503] * 99
    project.declare("", julia=["1.10.4", "1.10", "release"])
    without = [folder for folder in project.env["PATH"].split(os.pathsep) if not shutil.which("juliaup", path=folder)]
    done = project.nox("-j2", status=1, JLREPRO_INSTALLER=None, PATH=os.pathsep.join(without))
    cells = project.cells()
    assert verdicts(cells) == {"1.10.4": "clean", "1.10": "clean", "release": "untestable"}
    assert {cell["julia"]["source"] for cell in cells} == {"conda", None}
    assert done.stdout.count("using conda-forge's builds") == 1
    assert "conda-forge's newest Julia 1.10 is 1.10." in done.stdout
    assert mirror.count("DBVERSION") == 4


def test_a_julia_by_path(project, mirror):
    good, prefix = julias.julia("1.10.4"), julias.julia("1.6.5").parents[1]
    paths = {
        "file": good,
        "folder": prefix,
        "missing": "nowhere/julia",
        "impostor": shutil.which("true"),
        "text": "ok.jl",
    }
    project.declare("", julia=[{"path": path, "label": label} for label, path in paths.items()])
    cells = project.run(status=3)
    assert [cell["julia"]["version"] for cell in cells] == ["1.10.4", "1.6.5", None, None, None]
    assert [cell["verdict"] for cell in cells] == ["clean"] * 2 + ["untestable"] * 3
    assert cells[0]["julia"]["source"] == "path"
    assert mirror.requests == []


def test_listing_installs_nothing(project, mirror):
    project.declare("", julia="1.10.0..1.10.2")
    assert len(json.loads(project.jlrepro("list", "--json").stdout)["cells"]) == 9
    assert "repro-bug-linux(julia_1.10.2)" in project.nox("-l").stdout
    assert mirror.requests == []
    assert not project.store.exists()
