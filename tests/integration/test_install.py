import json
import os
import shutil
import subprocess

import pytest

from harness.base.progress import Silent
from harness.base.settings import read_settings
from harness.base.store import Store
from harness.julia.juliaup import Juliaup
from harness.process.step import Step
from support import julias
from support.http import dead_url
from support.project import verdicts
from support.registry import write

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


@pytest.fixture
def official(project, mirror):
    """A build with the real libopenlibm, flagged as in the official ones, that starts only as glibc 2.41 lets it."""
    real = julias.julia("1.10.4")
    library = (real.parents[1] / "lib" / "libopenlibm.so").read_bytes()
    before, header, after = library.partition(b"Q\xe5td")  # PT_GNU_STACK, which its flags follow
    sound, flagged = (before + header + flags + after[1:] for flags in (b"\6", b"\7"))
    mirror.libraries = {"libopenlibm.so.4.0": flagged, "libopenlibm.so": "libopenlibm.so.4.0"}
    (project.path / "sound").write_bytes(sound)
    mirror.builds["1.10.4"] = project.write(
        "julia",
        f"""
        #!/bin/sh
        cmp -s "$(dirname "$0")/../lib/julia/libopenlibm.so" {project.path}/sound && exec {real} "$@"
        echo "libopenlibm.so: cannot enable executable stack as shared object requires: Invalid argument"; exit 1
        """,
    )
    mirror.builds["1.10.4"].chmod(0o755)
    return flagged


def test_a_build_that_glibc_refuses_is_mended_and_the_record_says_so(project, official):
    for _ in ("cold", "warm"):
        cell = project.one("ok.jl", "--julia", "1.10.4", status=0)
        assert cell["julia"]["mended"] == ["cleared the executable-stack flag of libopenlibm.so.4.0"]
    assert "executable-stack" in (project.path / "results" / cell["id"] / "commands.txt").read_text()


def test_the_users_own_refused_build_is_never_written_to(project, official):
    subprocess.run([julias.juliaup(), "add", "1.10.4"], env=project.env, check=True, capture_output=True)
    (theirs,) = project.home.glob(".julia/juliaup/julia-*")
    assert project.one("ok.jl", "--julia", "1.10.4", status=0)["julia"]["path"].startswith(str(project.store))
    assert "patchelf --clear-execstack" in project.one("ok.jl", "--julia", theirs, status=3)["reason"]
    assert (theirs / "lib" / "julia" / "libopenlibm.so").read_bytes() == official


def test_a_library_outside_the_install_is_never_written_to(project, mirror, official):
    (outside := project.path / "outside.so").write_bytes(official)
    mirror.libraries = {"libopenlibm.so": outside}
    project.run("ok.jl", "--julia", "1.10.4", status=3)
    assert outside.read_bytes() == official


def test_a_pull_request_that_an_old_juliaup_cannot_find_gets_a_newer_one(project, mirror):
    """Once conda-forge has a newer juliaup, that one would ask GitHub. So here the store has it already."""
    old = project.write(
        "old/juliaup", '#!/bin/sh\n[ "$1" = --version ] && echo Juliaup 1.19.9 && exit\necho 404; exit 1\n'
    )
    newer = project.store / "tools" / "juliaup-from-1.20.8" / "bin" / "juliaup"
    write(newer, f"#!/bin/sh\nexec {julias.juliaup()} add nightly\n")
    write(newer.parents[1] / "ready.json", str(newer.stat().st_size))
    for program in (old, newer):
        program.chmod(0o755)
    path = f"{old.parent}{os.pathsep}{project.env['PATH']}"
    assert project.one("ok.jl", "--julia", "pr123", status=0, PATH=path)["julia"]["version"] == "1.12.5"
    newer.unlink()
    nowhere = {"https_proxy": dead_url(), "HTTPS_PROXY": dead_url(), "no_proxy": None, "NO_PROXY": None}
    cell = project.one("ok.jl", "--julia", "pr124", status=3, PATH=path, RATTLER_CACHE_DIR=None, **nowhere)
    assert "needs juliaup 1.20.8 or later" in cell["reason"]
    assert "is 1.19.9" in cell["reason"]


def test_a_mac_gets_the_intel_build_where_the_native_one_is_faulty(project, mirror, monkeypatch):
    mirror.channels |= {"1.7.1~x64": "1.7.1"}
    del mirror.channels["1.7.1"]
    monkeypatch.setattr("harness.julia.juliaup.THIS_OS", "mac")
    installer = Juliaup(Store(project.store), read_settings(project.env), lambda *_: julias.juliaup())
    for name, folder in {"1.7.1": "juliaup-1.7.1~x64", "1.10.4": "juliaup-1.10.4"}.items():
        step = Step("install", 120)
        assert installer.get(name, step, Silent()) == installer.find(name, step)
        assert f"/{folder}/" in installer.find(name, step).executable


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
