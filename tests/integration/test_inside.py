"""Watching a cell, stepping inside it, and trying a fix."""

import json

import pytest

from support.project import QUICK, verdicts
from support.registry import commit, write_package


def test_output_shows_while_the_script_still_runs(project):
    project.declare('println("begun, with ", ENV["MY_TOKEN"]); while !isfile(ENV["GO"]); sleep(0.05); end')
    process = project.start("run", "-v", "--env", "MY_TOKEN,GO", MY_TOKEN="hush-hush", GO=project.path / "go")
    seen = []
    while "begun" not in (line := process.stderr.readline()):
        assert line
        seen.append(line)
    project.write("go", "")
    project.finish(process, 0)
    assert line == "bug-linux-julia_1.10.4 | begun, with ***\n"
    assert "--compile=min --" in seen[-1]


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_a_shell_has_the_cell_s_packages_flags_and_variables(project, dated, sandbox):
    keys = {"packages": {"Leaf": "1.2.0"}, "registries": [dated.path], "env": {"MODE": "on"}, "sandbox": sandbox}
    project.declare(
        'using Leaf; write("out", ""); println("got ", Leaf.twice(21))', flags=["-t2", "--compile=min"], **keys
    )
    folder = project.path / "results" / project.one(status=0)["id"]
    typed = 'include("bug.jl"); println(Threads.nthreads(), ENV["MODE"], isfile("out")); exit(7)\n'
    if sandbox:
        typed = f'try read("{folder}/cell.json") catch; println("denied") end\n{typed}'
    said = project.jlrepro("shell", folder, typed=typed, status=7).stdout
    assert ("got 43\n2ontrue" in said, "denied" in said) == (True, sandbox)


@pytest.mark.thorough
def test_does_my_fix_cure_their_case(project, dated):
    project.write("bug.jl", "using Top\n@assert Top.answer() == 42")
    theirs = project.one(
        "bug.jl", "--julia=1.10.4", "--package=Top", "--as-of=2024-03-25", "--registry", dated.path, QUICK
    )
    assert "Top latest (1.0.0)" in project.last.stdout
    folder, checkout = project.path / "results" / theirs["id"], project.path / "my Leaf"

    def replay(code, status):
        write_package(checkout, "Leaf", "1.3.1", code)
        done = project.jlrepro("replay", folder, "--package", f"Leaf={checkout}", "--json", status=status)
        return json.loads(done.stdout)["cells"][0]

    head = commit(write_package(checkout, "Leaf", "1.3.1", "@noinline twice(x) = error(:worse)"), "try")
    worse = replay("@noinline twice(x) = error(:worse)", status=1)
    assert f"{checkout}/src/Leaf.jl:3" in worse["evidence"]
    assert f"{checkout}/src/Leaf.jl:3" in project.log(worse)
    assert worse["checkouts"] == {"Leaf": {"path": str(checkout), "commit": head, "dirty": False}}
    cured = replay("twice(x) = 2x", status=0)
    assert (cured["verdict"], cured["checkouts"]["Leaf"]["dirty"]) == ("clean", True)
    assert cured["packages"] == theirs["packages"] | {"Leaf": "1.3.1"}

    cells = project.run(folder, "--package", "Leaf=1.3.0..")
    assert verdicts(cells, lambda cell: cell["axes"]["Leaf"]) == {"1.3.0": "reproduced", "1.4.0": "clean"}
