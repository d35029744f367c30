"""Cells do not touch each other: each has the verdict that it has alone in an empty store."""

import json
import os
import random

import pytest

from support import registry as registries
from support.marks import last_of
from support.project import by_name, verdicts
from support.registry import uuid_of, write_package
from support.stack import NOTE, scratch

DAY = "2024-01-01"
OLDEST_AND_NEWEST = pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5"))
BUILD = """
backend = get(ENV, "BACKEND", "none")
backend == "broken" && error("build bug")
write("deps.jl", "const BACKEND, BUILT_WITH, HOME = $(repr((backend, VERSION, @__DIR__)))")
"""
FIRST_USE = """
function first_use(folder)
    mark = joinpath(folder, "used")
    is_first = !isfile(mark)
    write(mark, "")
    sleep(0.3)
    is_first && error("first use")
end
"""


def preference(name):
    return f'Base.record_compiletime_preference(Base.UUID("{uuid_of(name)}"), "mode")\n' + (
        f'const MODE = get(Base.get_preferences(Base.UUID("{uuid_of(name)}")), "mode", nothing)'
    )


@pytest.fixture(scope="module")
def touchy(tmp_path_factory):
    own = registries.Registry(tmp_path_factory.mktemp("touchy"))
    own.release("Built", "1.0.0", DAY, 'include("../deps/deps.jl")', files={"deps/build.jl": BUILD})
    own.release("Data", "1.0.0", DAY, f"{NOTE}const HOME = @__DIR__\n{FIRST_USE}")
    # One space is found anew by each process. The other's path is in the cache, with a file that compiling wrote.
    spaces = f'space() = {scratch("Space")}\nconst FIXED = {scratch("Fixed")}\nwrite(joinpath(FIXED, "made"), "")\n'
    own.release("Space", "1.0.0", DAY, f'{NOTE}{spaces}write(joinpath(space(), "made"), "")\n{FIRST_USE}')
    own.release("Moody", "1.0.0", DAY, preference("Moody"))
    own.release("Above", "1.0.0", DAY, "const MODE = Moody.MODE", {"Moody": "1"})
    # As PyCall's build installs into Conda's folder.
    install = 'using Data\nwrite(joinpath(Data.HOME, "installed"), "")'
    own.release("Installer", "1.0.0", DAY, "", {"Data": "1"}, files={"deps/build.jl": install})
    return own


def entries(touchy):
    """Each with its verdict."""

    def entry(script, package, **keys):
        packages = {package: "1.0.0"}
        return f"using {package}\n{script}", {"packages": packages, "registries": [touchy.path]} | keys

    gpu = 'Built.BACKEND == "gpu" && error("gpu bug")\n@assert isfile(joinpath(Built.HOME, "deps.jl"))'
    fast = 'Above.MODE == "fast" && error("fast bug")'
    made = '@assert isfile(joinpath({0}, "made"))\nSpace.first_use({0})'
    installed = 'isfile(joinpath({}.HOME, "installed"))'
    first = {"bug": {"match": "first use"}}
    return {
        "cpu": (*entry(gpu, "Built", env={"BACKEND": "cpu"}), "clean"),
        "gpu": (*entry(gpu, "Built", env={"BACKEND": "gpu"}, bug={"match": "gpu bug"}), "reproduced"),
        "old": (*entry("@assert Built.BUILT_WITH == VERSION", "Built", env={"BACKEND": "cpu"}, julia="1.6.5"), "clean"),
        "writes": (*entry("Data.first_use(Data.HOME)", "Data", **first), "reproduced"),
        "writes_too": (*entry("Data.first_use(Data.HOME)", "Data", **first), "reproduced"),
        "reads": (*entry('sleep(0.3)\n@assert readdir(Data.HOME) == ["Data.jl"]', "Data"), "clean"),
        "installs": (*entry(f"@assert {installed.format('Installer.Data')}", "Installer"), "clean"),
        "scratch": (*entry(made.format("Space.space()"), "Space", **first), "reproduced"),
        "fixed": (*entry(made.format("Space.FIXED"), "Space", **first), "reproduced"),
        "fixed_too": (*entry(made.format("Space.FIXED"), "Space", **first), "reproduced"),
        "plain": (*entry(fast, "Above"), "clean"),
        "fast": (
            *entry(fast, "Above", preferences={"Moody": {"mode": "fast"}}, bug={"match": "fast bug"}),
            "reproduced",
        ),
    }


def name_of(cell):
    return cell["reproducer"]


@pytest.mark.cold
@pytest.mark.thorough
def test_any_order_and_any_number_of_jobs_give_the_same_verdicts(project, touchy):
    chance, cases = random.Random(os.environ.get("JLREPRO_TEST_SEED", "1")), entries(touchy)
    for name, (script, keys, _) in cases.items():
        project.declare(script, name, **keys)
    right = {name: verdict for name, (_, _, verdict) in cases.items()}
    for jobs in chance.sample([1, 2, 4], 2):  # in an empty store, and then in what that left
        order = chance.sample(sorted(cases), len(cases))
        assert verdicts(project.run(*order, "-j", jobs), name_of) == right, (order, jobs)
    for name in chance.sample(sorted(cases), 1):
        project.use_store(project.store.with_name(f"empty-{name}"))
        assert project.one(name)["verdict"] == right[name]


@pytest.mark.cold
def test_processes_take_turns_with_a_package_that_writes_and_compile_it_once(project, touchy):
    script, keys, _ = entries(touchy)["writes"]
    project.declare(script, julia="1.12.5", repeat=2, env={"COMPILED": project.path / "compiled"}, **keys)
    started = [project.start("run", "--out", f"out{number}") for number in range(3)]
    said = "".join(project.finish(process, 1).stderr for process in started)
    assert [project.cells(f"out{number}")[0]["reproductions"] for number in range(3)] == [2] * 3
    assert "writes in the folder of Data, so the runs that use it take turns" in said
    assert (project.path / "compiled").read_text() == "Data\n"


def test_a_failed_build_is_the_bug_only_if_match_names_it(project, touchy):
    keys = {"julia": "1.6.5", "registries": [touchy.path], "env": {"BACKEND": "broken"}}
    for name, bug in {
        "named": {"match": r"building `Built`[\s\S]*build bug"},
        "other": {"match": "elsewhere"},
        "any": {},
    }.items():
        project.declare("using Built", name, packages={"Built": "1.0.0"}, bug=bug, **keys)
    cells = project.run()
    assert [(cell["verdict"], cell["rule"]) for cell in cells] == [
        ("reproduced", "the-bug"),
        *[("untestable", "failed-build")] * 2,
    ]
    assert "while building Built, error: build bug" in cells[2]["reason"]


def test_a_path_package_is_built_for_each_julia_and_for_the_users_own_variables(project, touchy):
    script = "using Built\n@assert Built.BUILT_WITH == VERSION\nprint(Built.BACKEND)"
    packages = {"Built": {"path": touchy.repository("Built")}}
    project.declare(script, julia=["1.10.4", "1.6.5"], packages=packages, registries=[])
    for backend in ("cpu", "gpu"):
        assert [project.log(cell) for cell in project.run("--env", "BACKEND", status=0, BACKEND=backend)] == [
            backend
        ] * 2
    assert not (touchy.repository("Built") / "deps" / "deps.jl").exists()


@OLDEST_AND_NEWEST
@pytest.mark.thorough
def test_a_build_gets_its_own_packages_as_of_the_cells_day(project, dated, julia):
    extra = f'[extras]\nLeaf = "{uuid_of("Leaf")}"\n[targets]\nbuild = ["Leaf"]\n'
    mine = write_package(project.path / "Mine", "Mine", "1.0.0", 'include("../deps/deps.jl")', extra=extra)
    project.write("Mine/deps/build.jl", 'using Leaf\nwrite("deps.jl", "const TWO = $(Leaf.twice(1))")')
    keys = {"julia": julia, "packages": {"Mine": {"path": mine}}, "registries": [dated.path], "as_of": "2024-03-05"}
    project.declare("using Mine\nprint(Mine.TWO)", **keys)
    assert project.log(project.one(status=0)) == "3"
    assert project.log(project.one("--package", "Leaf=1.1.0", status=0)) == "2"


@OLDEST_AND_NEWEST
def test_preferences_come_from_a_file_an_entry_and_a_variant(project, touchy, julia, tmp_path):
    file = project.path / "reproducers" / "LocalPreferences.toml"
    keys = {"julia": julia, "packages": {"Above": "1.0.0"}, "registries": [touchy.path]}
    variants = {"file": {}, "own": {"preferences": {"Moody": {"mode": [1, 2.5, True, "3"]}}}}
    project.declare("using Above\nshow(Above.MODE)", "listed", files=[file], variants=variants, **keys)
    project.declare("using Above\nshow(Above.MODE)", "unlisted", **keys)
    project.declare("", "misspelt", preferences={"Mody": {"mode": 1}}, **keys)
    file.write_bytes('\ufeff[Moody]\r\nmode = "filed"\r\n[Absent]\r\nx = 1\r\n'.encode())
    *ran, misspelt = project.run(status=3)
    assert [project.log(cell) for cell in ran] == ['"filed"', 'Any[1, 2.5, true, "3"]', "nothing"]
    assert "preferences for Absent are not used" in ran[0]["reason"]
    assert "LocalPreferences.toml beside it is not used" in ran[2]["reason"]
    assert "names Mody, which is not in the environment. Did you mean 'Moody'?" in misspelt["reason"]
    folder = project.path / "results" / ran[1]["id"]
    assert "2.5" in (folder / "LocalPreferences.toml").read_text()
    replayed = json.loads(project.jlrepro("replay", folder, "--json").stdout)["cells"][0]
    assert (folder.parent / "replay" / replayed["id"] / "run.log").read_text() == project.log(ran[1])


@OLDEST_AND_NEWEST
@pytest.mark.compiled
def test_a_scripts_own_pkg_sees_the_cells_registries_on_its_day(project, package_server, julia):
    """The package server has a newer state of the same registry, to which Pkg must not move on."""
    keys = {"julia": julia, "registries": [package_server.registry.path], "as_of": "2024-03-05"}
    adds = 'using Pkg\nPkg.activate(temp=true)\nPkg.Registry.update()\nPkg.add("Top")\n'
    project.declare(adds + 'using Top\nprint("\\n", Top.answer())', "adds", **keys)
    extra = f'[extras]\nLeaf = "{uuid_of("Leaf")}"\n[targets]\ntest = ["Leaf"]\n'
    mine = write_package(project.path / "Mine", "Mine", "1.0.0", "", extra=extra)
    project.write("Mine/test/runtests.jl", 'using Leaf\nprintln("twice is ", Leaf.twice(1))')
    project.declare('import Pkg\nPkg.test("Mine")', "tests", packages={"Mine": {"path": mine}}, **keys)
    cells = by_name(project.run(status=0))
    assert project.log(cells["adds"]).endswith("\n43")
    assert "twice is 3" in project.log(cells["tests"])
    assert package_server.count("/registry/") == 0


@pytest.mark.cold
def test_runs_share_an_unpacked_registry_until_a_script_writes_in_it(project, dated):
    script = """
        import Pkg
        false && Pkg.add("Leaf")
        file = only(filter(isfile, joinpath.(DEPOT_PATH, "registries", "R1", "Leaf", "Versions.toml")))
        println(stat(file).ctime)
        @assert filesize(file) > 0
        haskey(ENV, "SPOIL") && write(file, "")
    """
    project.declare(script, registries=[dated.path])
    logs = [project.log(project.one(*words, status=0)) for words in ([], ["--env", "SPOIL=1"], [])]
    assert logs[0] == logs[1] != logs[2]
    for day in ("01-02", "02-02", "03-02", "04-20"):
        project.one("--as-of", f"2024-{day}", status=0)
    assert len(list(project.store.glob("registries/unpacked-*"))) == 3


def test_a_scripts_own_pkg_goes_nowhere_else(project, package_server):
    project.declare('import Pkg\nPkg.add("Leaf")', "unreachable", registries=["nowhere"])
    project.declare('import Pkg\nPkg.activate(temp=true)\nadd = 1\nerror("real")', "gets_by", registries=["nowhere"])
    project.declare(
        'Base.invokelatest(getfield(Base.require(Main, Symbol("P", "kg")), Symbol("ad", "d")), "Leaf")', "hidden"
    )
    cells = by_name(project.run())
    assert {name: cell["rule"] for name, cell in cells.items()} == {
        "unreachable": "no-registry",
        "hidden": "broken-script",
        "gets_by": "the-bug",
    }
    assert package_server.count("/registry/") == 0
