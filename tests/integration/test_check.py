"""`jlrepro check` and `lowest`, with real Julias, real Pkg and a local registry."""

import json

import pytest

from support.project import QUICK
from support.registry import commit, uuid_of, write
from support.releasing import DAY, by_package, change, checkout, dependent, extending, flaky, ladder, suite
from support.suites import attach, targets

thorough = pytest.mark.thorough


@pytest.fixture
def check(project, own_registry):
    def run(folder, *words, status, julia="1.10.4"):
        words = ("--registry", own_registry.path, QUICK, "--json", *words, *(["--julia", julia] if julia else []))
        project.last = project.jlrepro("check", folder, *words, status=status)
        return json.loads(project.last.stdout)

    return run


def lowest(project, registry, *packages, julia="1.10.4"):
    project.write("bug.jl", "nothing")
    words = [word for package in packages for word in ("--package", package)]
    return project.one("bug.jl", "--registry", registry.path, "--julia", julia, *words)


@pytest.mark.parametrize(
    "julia", ["1.10.4", pytest.param("1.6.5", marks=thorough), pytest.param("1.12.5", marks=thorough)]
)
def test_lowest_is_the_lowest_that_can_be_installed_beside_the_rest(project, own_registry, julia):
    ladder(own_registry, "Leaf", 5, julia=lambda minor: "1" if minor else "0.7")
    own_registry.yank("Leaf", "1.1.0", DAY)
    ladder(own_registry, "Twig", 4)
    ladder(own_registry, "Top", 3, deps=lambda minor: {"Twig": "1.2-1"})
    cell = lowest(project, own_registry, "Leaf=lowest", "Top=lowest", "Twig=lowest", julia=julia)
    assert cell["packages"] == {"Leaf": "1.2.0", "Top": "1.0.0", "Twig": "1.2.0"}
    assert (cell["verdict"], cell["requested"]["Leaf"]) == ("clean", "lowest")
    assert "Leaf lowest (1.2.0)" in project.last.stdout


@thorough
def test_lowest_in_a_matrix_follows_the_project_and_replays(project, own_registry):
    ladder(own_registry, "Leaf", 4)
    project.write("env/Project.toml", f'[deps]\nLeaf = "{uuid_of("Leaf")}"\n[compat]\nLeaf = "1.1"\n')
    keys = {"packages": {"Leaf": ["lowest", "latest"]}, "project": "env", "registries": [own_registry.path]}
    project.declare("using Leaf; exit(Leaf.level() < 2)", bug={"affects": [{"Leaf": "..1.1"}]}, **keys)
    low, _ = cells = project.run("bug", status=0)
    assert [(cell["packages"]["Leaf"], cell["verdict"]) for cell in cells] == [
        ("1.1.0", "reproduced"),
        ("1.3.0", "clean"),
    ]
    project.jlrepro("replay", f"results/{low['id']}")
    assert project.cells("results/replay")[0]["packages"] == {"Leaf": "1.1.0"}


def test_a_script_with_no_entry_gets_the_packages_that_it_loads(project, dated):
    project.write("bug.jl", "using Top, Random\nimport Leaf: twice\n@assert Top.answer() == twice(21) == 42")
    cell = project.one("bug.jl", "--registry", dated.path, "--julia", "1.10.4", "--package", "Leaf=1.1.0", status=0)
    assert cell["requested"] == {"Top": "latest", "Leaf": "1.1.0"}
    assert "note: bug.jl loads Top, so it gets the latest release." in project.last.stderr


def test_a_false_bound_is_found_and_written(project, own_registry, check):
    ladder(own_registry, "Leaf", 3)
    ladder(own_registry, "Twig", 1)
    folder = checkout(project.path / "Mine", {"Leaf": "1", "Twig": "1"}, suite(leaf="Leaf.level() >= 1"))
    before = (folder / "Project.toml").read_text()
    answer = check(folder, "--write", status=1)
    assert by_package(answer["bounds"], "declared", "lowest", "needs", "status") == {
        "Leaf": ("1", "1.0.0", "1.1.0", "too-low"),
        "Twig": ("1", "1.0.0", None, "ok"),
    }
    assert [(one["julia"], one["status"]) for one in answer["julias"]] == [("1.10.4", "ok")]
    assert answer["dependents"] == []
    assert "Mine is not registered, so no registered package can depend on it." in answer["notes"]
    assert (folder / "Project.toml").read_text() == before.replace('Leaf = "1"', 'Leaf = "1.1"')
    assert [failure.get("type") for failure in project.junit().iter("failure")] == ["too-low"]
    assert by_package(check(folder, "--only", "bounds", status=0)["bounds"], "lowest")["Leaf"] == "1.1.0"


@thorough
def test_bounds_that_move_together_that_nobody_can_reach_and_that_are_missing(project, own_registry, check):
    ladder(own_registry, "Right", 4)
    ladder(own_registry, "Left", 4, deps=lambda minor: {"Right": f"1.{minor}"})
    ladder(own_registry, "Held", 4)
    ladder(own_registry, "Holder", 1, deps=lambda minor: {"Held": "1.2-1"})
    for version in ("0.1.0", "0.2.0", "0.2.1", "1.0.0"):
        own_registry.release("Free", version, DAY, "" if version < "0.2.1" else "new() = true")
    own_registry.release("Free", "2.0.0", DAY, "new() = true", julia="1.12-1")
    bounds = {"Left": "1", "Right": "1", "Held": "1", "Holder": "1", "Free": None}
    folder = checkout(project.path / "Mine", bounds, suite(a="Right.level() >= 2", b="Held.level() >= 2"), "Free.new()")
    answer = check(folder, "--only", "bounds", status=1)
    assert by_package(answer["bounds"], "status", "lowest", "compat") == {
        "Left": ("too-low", "1.0.0", "1.2"),
        "Right": ("too-low", "1.0.0", "1.2"),
        "Held": ("ok", "1.2.0", None),
        "Holder": ("ok", "1.0.0", None),
        "Free": ("too-low", "0.1.0", "0.2.1, 1, 2"),
    }


@thorough
@pytest.mark.parametrize("top", [0, 1])
def test_a_bound_that_the_floor_of_another_rules_out_is_tested_too(project, own_registry, check, top):
    ladder(own_registry, "Leaf", 3)
    ladder(own_registry, "Top", 2, deps=lambda minor: {"Leaf": "1" if minor else "1.2-1"})
    tests = suite(leaf="Leaf.level() >= 1", top=f"Top.level() >= {top}")
    folder = checkout(project.path / "Mine", {"Top": "1", "Leaf": "1"}, tests)
    answer = check(folder, "--only", "bounds", status=1)
    assert by_package(answer["bounds"], "status", "lowest", "needs") == {
        "Top": ("too-low", "1.0.0", "1.1.0") if top else ("ok", "1.0.0", None),
        "Leaf": ("too-low", "1.0.0", "1.1.0"),
    }


@thorough
def test_weak_bounds_are_tested_on_a_julia_that_loads_extensions(project, own_registry, check):
    for name in ("Leaf", "Weak", "Unused"):
        ladder(own_registry, name, 3)
    weak = "".join(f'{name} = "{uuid_of(name)}"\n' for name in ("Weak", "Unused"))
    tables = f'[weakdeps]\n{weak}[extensions]\nExt = "Weak"\n'
    tests = suite(hook='VERSION < v"1.9" || Mine.hook() >= 1')
    bounds = {"Leaf": "1", "Weak": "1"}
    folder = checkout(project.path / "Mine", bounds, tests, "function hook end", extras=["Weak"], extra=tables)
    write(folder / "ext" / "Ext.jl", "module Ext\nimport Mine, Weak\nMine.hook() = Weak.level()\nend")
    answer = check(folder, "--only", "bounds", julia="1.6.5,1.10.4", status=1)
    assert by_package(answer["bounds"], "status", "needs", "julia") == {
        "Leaf": ("ok", None, "1.6.5"),
        "Weak": ("too-low", "1.1.0", "1.10.4"),
        "Unused": ("untestable", None, "1.10.4"),
    }


@thorough
def test_an_old_failure_and_a_manifest_hide_no_false_bound(project, own_registry, check):
    ladder(own_registry, "Leaf", 3)
    tests = '@testset "old" begin @test false end\n@testset "leaf" begin @test Leaf.level() >= 1 end'
    folder = checkout(project.path / "Mine", {"Leaf": "1"}, tests)
    project_file = (folder / "Project.toml").read_text()
    attach(folder, own_registry, ["Leaf"], {"Leaf": "1.0.0"})
    write(folder / "Project.toml", project_file)
    answer = check(folder, status=1)
    assert by_package(answer["bounds"], "needs", "tests") == {"Leaf": ("1.1.0", ["leaf"])}
    assert [(one["tests"], one["cause"]) for one in answer["julias"]] == [(["old"], None)]


@thorough
def test_each_failure_on_a_julia_gets_its_release_and_its_cause(project, own_registry, check):
    ladder(own_registry, "Leaf", 3, julia=lambda minor: "1.12-1" if minor == 2 else "1")
    tests = suite(early='VERSION >= v"1.10.4"', late="Leaf.level() < 2")
    folder = checkout(project.path / "Mine", {"Leaf": "1"}, tests, julia="1.10")
    answer = check(folder, "--only", "julias", julia=None, status=1)
    rows = {one["julia"]: (one["status"], one["tests"], one["cause"], one["guilty"]) for one in answer["julias"]}
    assert rows["1.10.3"] == ("failing", ["all/early"], "julia", [])
    assert rows["1.10.4"] == ("ok", [], None, [])
    assert rows["1.12.5"] == ("failing", ["all/late"], "dependency", ["Leaf"])
    assert not any(julia.startswith(("1.6", "1.9")) for julia in rows)


@thorough
def test_a_new_release_of_a_dependency_is_the_cause_on_every_julia(project, own_registry, check):
    ladder(own_registry, "Leaf", 4)
    ladder(own_registry, "Twig", 2)
    folder = checkout(project.path / "Mine", {"Twig": "1", "Leaf": "1"}, suite(leaf="Leaf.level() < 2"))
    (row,) = check(folder, "--only", "julias", status=1)["julias"]
    assert (row["cause"], row["guilty"]) == ("dependency", ["Leaf"])
    assert "passes with Leaf 1.1.0 in place of 1.2.0" in row["reason"]


def core(registry):
    files = {"test/runtests.jl": "using Core1"}
    registry.release("Core1", "1.0.0", DAY, "f() = 1\ng() = 1\nh() = 1", extra=targets("Test"), files=files)
    return registry.repository("Core1")


def test_a_broken_dependent_gets_its_tests_and_the_commit(project, own_registry, check):
    folder = core(own_registry)
    dependent(own_registry, "Hurt", suite(old="false", new="Core1.f() == 1"))
    dependent(own_registry, "Capped", suite(f="Core1.f() == 1"), bound="1.0")
    guilty = change(folder, "f() = 2", "Change f")
    change(folder, "f() = 2", "Tidy")
    answer = check(folder, "--only", "dependents", status=1)
    assert by_package(answer["dependents"], "status", "tests") == {
        "Hurt": ("broken", ["all/new"]),
        "Capped": ("untestable", []),
    }
    assert [one["hash"] for one in by_package(answer["dependents"], "commits")["Hurt"]] == [guilty]
    assert "rules out Core1 1.1.0" in by_package(answer["dependents"], "reason")["Capped"]


@thorough
def test_each_kind_of_dependent(project, own_registry, check):
    folder = core(own_registry)
    secret = project.write("secret.txt", "yours")
    dependent(own_registry, "Fine", suite(fine="true"))
    dependent(own_registry, "Nosy", suite(reads=f'read(raw"{secret}", String) == "yours"'))
    dependent(own_registry, "Sick", suite(old="false"))
    dependent(own_registry, "Better", suite(old="false", f="Core1.f() == 2"))
    dependent(own_registry, "Twice", suite(f="Core1.f() == 1", g="Core1.g() == 1"))
    dependent(own_registry, "Unloadable", 'try @testset "old" begin @test false end finally end', "const x = Core1.h()")
    dependent(own_registry, "Untested", None)
    extending(own_registry, "Extends", suite(hook="Extends.hook() == 1"), "Extends.hook() = Core1.f()")
    extending(own_registry, "Unaware", suite(fine="true"), "", is_tested=False)
    first = change(folder, "f() = 2\ng() = 1\nh() = 1", "Change f")
    second = change(folder, "f() = 2\ng() = 2\nh() = 1", "Change g")
    write(folder / "src" / "Core1.jl", "module Core1\nf() = 2\ng() = 2\nend")
    found = check(folder, "--only", "dependents", status=1)["dependents"]
    assert by_package(found, "status") == {
        "Fine": "ok",
        "Nosy": "untestable",
        "Sick": "already-broken",
        "Better": "fixed",
        "Twice": "broken",
        "Unloadable": "broken",
        "Untested": "untestable",
        "Extends": "broken",
        "Unaware": "untestable",
    }
    commits = {one["package"]: [commit["hash"] for commit in one["commits"]] for one in found if one["commits"]}
    assert commits == {"Twice": [first, second], "Extends": [first]}
    assert "Changes that are not committed broke it." in by_package(found, "reason")["Unloadable"]
    assert "The sandbox refused it something" in by_package(found, "reason")["Nosy"]
    runs = [folder.name for folder in (project.path / "results" / "check-runs").glob("Fine-*")]
    assert len(runs) == 1  # what passes is not run with the release


@thorough
def test_a_failure_is_seen_among_random_counts_and_before_an_old_exception(project, own_registry, check):
    ladder(own_registry, "Leaf", 2)
    ladder(own_registry, "Twig", 2)
    folder = core(own_registry)
    random = '@testset "random" begin for _ in 1:rand(2:30) @test {} end end'
    before = '@testset "before" begin @test {}; error("old") end'
    tests = f'@testset "all" begin\n{random}\n{before}\nend'
    dependent(own_registry, "Theirs", tests.format("Core1.f() == 1", "Core1.g() == 1"))
    own = tests.format("Leaf.level() >= 1", "Twig.level() >= 1")
    checkout(folder, {"Leaf": "1", "Twig": "1"}, own, "f() = 2\ng() = 2", version="1.1.0")
    answer = check(folder, "--only", "bounds,dependents", status=1)
    assert by_package(answer["bounds"], "needs") == {"Leaf": "1.1.0", "Twig": "1.1.0"}
    (theirs,) = answer["dependents"]
    assert (theirs["status"], sorted(theirs["tests"]), theirs["flaky"]) == ("broken", ["all/before", "all/random"], [])


@thorough
def test_a_first_run_that_ends_by_chance_hides_nothing(project, own_registry, check, tmp_path):
    folder = core(own_registry)
    tests = '{} || error("download failed")\n' + suite(f="Core1.f() == 1")
    dependent(own_registry, "Theirs", tests.format(flaky(tmp_path / "theirs", "3:99")))
    checkout(folder, {}, tests.format(flaky(tmp_path / "ours", "2:99")), "f() = 2", version="1.1.0")
    answer = check(folder, "--no-sandbox", status=1)
    assert [(one["status"], one["tests"]) for one in answer["julias"]] == [("failing", ["all/f"])]
    assert by_package(answer["dependents"], "status", "tests") == {"Theirs": ("broken", ["all/f"])}


@thorough
def test_what_another_packages_bound_rules_out(project, own_registry, check):
    own_registry.release("Modern", "1.0.0", DAY, julia="1.12-1")
    folder = core(own_registry)
    dependent(own_registry, "Mid", None, bound="1.0")
    dependent(own_registry, "Via", suite(fine="true"), deps={"Mid": "1"})
    checkout(folder, {"Modern": "1"}, suite(fine="true"), version="1.1.0")
    answer = check(folder, "--dependent", "Via", julia="1.10.4,1.12.5", status=1)
    assert [(one["status"], one["guilty"]) for one in answer["julias"]] == [("failing", ["Modern"]), ("ok", [])]
    assert by_package(answer["bounds"], "status", "julia") == {"Modern": ("ok", "1.12.5")}
    assert by_package(answer["dependents"], "status", "unanswered") == {"Via": ("untestable", False)}


@thorough
def test_a_flaky_test_accuses_nobody(project, own_registry, check, tmp_path):
    ladder(own_registry, "Leaf", 3)
    folder = core(own_registry)
    dependent(own_registry, "Moody", suite(moody=flaky(tmp_path / "theirs", "3:99")))
    checkout(folder, {"Leaf": "1"}, suite(moody=flaky(tmp_path / "ours", "[3, 5:99...]")), version="1.1.0")
    commit(folder, "Use Leaf")
    answer = check(folder, "--no-sandbox", "-j1", status=0)
    assert [(one["status"], one["flaky"]) for part in ("julias", "bounds", "dependents") for one in answer[part]] == [
        ("ok", ["all/moody"])
    ] * 3


@thorough
def test_shards_are_merged_and_a_lost_one_is_missed(project, own_registry, check):
    folder = core(own_registry)
    for name in ("One", "Two", "Three"):
        dependent(own_registry, name, suite(fine="true"))
    dependent(own_registry, "Four", suite(fine="true"), deps={"Two": "1"})
    first = check(folder, "--shard", "1/2", "--max-dependents", "3", status=0)
    assert "only shard 1 of 2" in project.jlrepro("report", "results", "--out", "merged", status=3).stdout
    second = check(folder, "--shard", "2/2", "--max-dependents", "3", status=0)
    assert [[one["package"] for one in shard["dependents"]] for shard in (first, second)] == [["Two", "One"], ["Four"]]
    said = project.jlrepro("report", "results", "--out", "merged").stdout
    assert said.startswith("Nothing blocks the release of Core1 1.0.0, in 1 Julia, 3 dependents.")
    assert "1 more dependent left out" in said


@thorough
def test_a_check_that_runs_out_of_time_says_so_and_resumes(project, own_registry, check, tmp_path):
    gate = tmp_path / "gate"
    tests = suite(waits=f'(while VERSION >= v"1.12" && !isfile(raw"{gate}") sleep(0.1) end; true)')
    folder = checkout(project.path, {}, tests)  # so that the results appear inside the package
    gate.touch()
    check(folder, "--out", tmp_path / "first", julia="1.10.4,1.12.5", status=0)  # or installing would take the budget
    gate.unlink()
    answer = check(folder, "--time-budget", "40s", julia="1.10.4,1.12.5", status=3)
    assert [one["status"] for one in answer["julias"]] == ["ok", "untestable"]
    assert not project.processes()
    gate.touch()
    assert [one["status"] for one in check(folder, julia="1.10.4,1.12.5", status=0)["julias"]] == ["ok", "ok"]
    assert "Resuming an unfinished check, with its 1 run." in project.last.stderr


@thorough
def test_a_package_without_tests_still_gets_its_dependents(project, own_registry, check):
    folder = core(own_registry)
    (folder / "test" / "runtests.jl").unlink()
    dependent(own_registry, "Fine", suite(fine="true"))
    answer = check(folder, "--dependent", "Fine.jl", status=3)
    assert [one["reason"] for one in answer["julias"]] == ["It has no test/runtests.jl."]
    assert by_package(answer["dependents"], "status") == {"Fine": "ok"}
