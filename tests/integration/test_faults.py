"""What is the machine's or jlrepro's own, and what must not leave the machine."""

import subprocess
import sys

import pytest

from support.marks import last_of
from support.project import by_name, verdicts
from support.registry import commit, write, write_package

TOKEN = "ghp_0123456789$abcdefXYZ"


def test_secrets_are_masked_after_match_has_seen_them(project):
    # Julia prints only the ends of a long environment.
    script = 'foreach(name -> occursin(r"MY_|DB_|^PATH$", name) || delete!(ENV, name), collect(keys(ENV)))\n'
    script += 'run(addenv(`sh -c "exit 1"`, "A" => "b"))'
    project.declare(script, "dumps", bug={"match": "ghp_0123"}, env={"MINE": TOKEN})
    project.declare('filter(pair -> pair[1] == "MY_TOKEN", ENV)\nerror(ENV["MY_TOKEN"])', "shows", host="repl")
    cells = project.run("--env", "MY_TOKEN", "--env", "DB_*", status=1, MY_TOKEN=TOKEN, DB_PASSWORD="xyzzy")
    said = project.last.stdout + project.last.stderr + project.jlrepro("report", "results", status=1).stdout
    assert [cell["verdict"] for cell in cells] == ["reproduced"] * 2
    assert '"MY_TOKEN=***"' in project.log(cells[0])
    stored = [path.read_text() for path in (project.path / "results").rglob("*") if path.is_file()]
    assert [text for text in (said, *stored) if "0123456789" in text or "XYZ" in text or "xyzzy" in text] == []


@pytest.mark.parametrize("in_a_repository", [True, False])
def test_ignored_files_of_a_path_package_reach_the_run_but_not_the_results(project, in_a_repository):
    folder = write_package(project.path / "lib" / "Mine", "Mine", "1.0.0", 'include("../deps/made.jl")')
    for name in (".env", "data/big.bin", "deps/made.jl", "deps/kept.jl"):
        write(folder / name, "")
    write((project.path if in_a_repository else folder) / ".gitignore", ".env\ndata/\nmade.jl\n")
    if in_a_repository:
        commit(project.path, "start")
    project.declare("using Mine", packages={"Mine": {"path": folder}}, registries=[])
    copy = project.path / "results" / project.one(status=0)["id"] / "dev" / "Mine"
    kept = {path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file()}
    assert kept - {".gitignore"} == {"Project.toml", "src/Mine.jl", "deps/kept.jl"}


@pytest.mark.thorough
def test_waiting_for_another_cells_precompilation_is_no_hang(project):
    """Both share Slow, and one must wait for it. Its own Slower then takes longer than what that wait has left."""
    slow = write_package(project.path / "Slow", "Slow", "1.0.0", "sleep(7)")
    slower = write_package(project.path / "Slower", "Slower", "1.0.0", "sleep(7)", ["Slow"])
    keys = {"packages": {"Slow": {"path": slow}, "Slower": {"path": slower}}, "registries": [], "recompile": "Slower"}
    project.declare("", "resolves", **keys | {"flags": ["--compiled-modules=no"]})
    project.run("resolves", status=0)
    for name in ("one", "other"):
        project.declare("", name, setup_timeout=14, bug={"outcome": "hang", "phase": "precompile"}, **keys)
    assert [cell["verdict"] for cell in project.run("one", "other", "-j2")] == ["clean", "clean"]


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5"))
def test_a_script_that_swaps_a_package_gives_no_verdict(project, dated, julia):
    """Its Pkg has a local registry, and the package server is off."""
    registry = (
        f'import Pkg\nmkpath("$(DEPOT_PATH[1])/registries")\ncp("{dated.path}", "$(DEPOT_PATH[1])/registries/R")\n'
    )
    registry += 'rm("$(DEPOT_PATH[1])/registries/R/.git"; recursive=true)\n'
    use = "\nusing Leaf\nLeaf.twice(1) == 2 || exit(1)"
    keys = {"julia": julia, "packages": {"Leaf": "1.2.0"}, "registries": [dated.path]}
    project.declare(f"{registry}Pkg.update(){use}", "updates", **keys)
    project.declare(f'{registry}Pkg.activate(temp=true)\nPkg.add("Leaf"){use}', "adds_elsewhere", **keys)
    project.declare(f'{registry}Pkg.add("Other"; preserve=Pkg.PRESERVE_ALL){use}', "adds_another", **keys)
    cells = by_name(project.run())
    assert {name: cell["rule"] for name, cell in cells.items()} == {
        "updates": "swapped-package",
        "adds_elsewhere": "swapped-package",
        "adds_another": "the-bug",
    }
    assert "replaced Leaf 1.2.0" in cells["updates"]["reason"]


def test_a_ulimit_is_not_the_bug(project):
    project.declare("", "installs")
    project.run(status=0)
    project.declare('write("big.bin", zeros(UInt8, 5_000_000))', "file")
    project.declare("kept = [open(@__FILE__) for _ in 1:1000]", "handles")
    project.declare('error("real")', "real")
    limited = ["sh", "-c", 'ulimit -f 2000; ulimit -n 300; exec "$@"', "sh", sys.executable, "-m", "harness", "run"]
    subprocess.run(limited, cwd=project.path, env=project.env, capture_output=True)
    assert verdicts(project.cells(), lambda cell: cell["reproducer"]) == {
        "installs": "clean",
        "file": "untestable",
        "handles": "untestable",
        "real": "reproduced",
    }


@pytest.mark.cold
def test_a_nightly_does_not_move_within_a_run(project, mirror):
    project.declare("", julia="nightly")

    def version(run):
        return project.one(status=0, JLREPRO_RUN=run, JLREPRO_REFRESH=0)["julia"]["version"]

    assert version("first") == "1.12.5"
    mirror.builds["latest"] = "1.10.4"
    assert (version("second"), version("first")) == ("1.10.4", "1.12.5")
    project.jlrepro("cache", "clean")
    assert "earlier in this run" in project.one(status=3, JLREPRO_RUN="first")["reason"]
