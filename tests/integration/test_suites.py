"""A package's own tests as the reproducer."""

import shutil

import pytest

from harness.base.files import tree_digest
from support.marks import last_of
from support.project import QUICK, changes, verdicts
from support.registry import commit, uuid_of, write, write_package
from support.suites import statuses, targets, write_tested

SUITE = """
using Test, Mine, Other
@testset "as under Pkg.test" begin
    @test Base.Filesystem.samefile(pwd(), joinpath(pkgdir(Mine), "test"))
    @test (Base.JLOptions().check_bounds, Base.JLOptions().depwarn) == (1, 1)
    @test ARGS[1] == "one word"
    @test Base.find_package("Random") === nothing
    write("output.txt", "")
end
@testset "all" begin
    @testset "old" begin @test 1 + 1 == 3 end
    @testset "known" begin @test_broken false end
    @testset "loop $n" for n in 1:2
        @test Mine.twice(n) == 2
    end
    @testset "throws" begin
        @test Mine.pick(3) == 1
    end
    @testset "last" begin
        "crash" in ARGS && ccall(:abort, Cvoid, ())
        "hang" in ARGS && sleep(1000)
    end
end
@testset "never reached" begin @test false end
"""
CODE = "twice(x) = Leaf.twice(x)\npick(n) = [1, 2][n]"


def options(registry, julia="1.10.4"):
    return ["--julia", julia, "--registry", registry.path, QUICK]


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_each_testset_has_its_status_and_its_own_evidence(project, dated, julia):
    folder = write_tested(
        project.path / "Mine", SUITE, CODE, ["Leaf"], targets("Test", "Other", compat='Other = "~1.0"')
    )
    before = tree_digest(folder)
    words = ["./Mine", *options(dated, julia), "--test-arg", "one word"]
    cell = project.one(*words, status=1)
    assert statuses(cell) == {
        "runtests.jl": "pass",
        "as under Pkg.test": "pass",
        "all": "error",
        "all/old": "fail",
        "all/known": "broken",
        "all/loop 1": "pass",
        "all/loop 2": "fail",
        "all/throws": "error",
        "all/last": "pass",
    }
    assert (cell["verdict"], cell["packages"]["Other"], tree_digest(folder)) == ("reproduced", "1.0.0", before)
    assert "did not run" in project.junit().find(".//testcase[@name='runtests.jl']/skipped").get("message")
    thrown = project.junit().find(".//testcase[@name='all/throws']/error").text
    for evidence in (thrown, cell["evidence"]):
        assert "Expression: Mine.pick(3) == 1\n  BoundsError: attempt to access 2-element" in evidence
        assert "macro expansion" not in evidence

    cell = project.one(*words, "--test-arg", "crash", status=1)
    assert cell["reason"].endswith("in the testset 'all/last'")
    assert (cell["outcome"], statuses(cell)["all/last"], statuses(cell)["all/old"]) == ("crash", "error", "fail")


@pytest.mark.thorough
def test_a_hang_names_its_testset_and_a_folder_replays_without_the_checkout(project, dated):
    folder = write_tested(project.path / "Mine", SUITE, CODE, ["Leaf"], targets("Test", "Other"))
    cell = project.one("Mine", *options(dated), "--test-arg", "one word", "--test-arg", "hang", "--timeout", "15")
    assert (cell["outcome"], cell["reason"].endswith("in the testset 'all/last'")) == ("hang", True)
    shutil.rmtree(folder)
    project.jlrepro("replay", f"results/{cell['id']}", "--out", "again", status=1)
    assert statuses(project.cells("again")[0]) == statuses(cell)


@pytest.mark.thorough
def test_a_workspace_with_sources_and_preferences(project, dated):
    tests = f"""
        using Test, Mine, Helper, Other
        @test Base.get_preferences(Base.UUID("{uuid_of("Mine")}"))["speed"] == "high"
        @test Base.find_package("Leaf") === nothing
    """
    sources = '[sources]\nSibling = {path = "../Sibling"}\n[workspace]\nprojects = ["test"]\n'
    folder = write_tested(project.path / "Mine", tests, "", ["Leaf", "Sibling"], sources)
    write_package(project.path / "Sibling", "Sibling", "0.1.0", "")
    write_package(folder / "test" / "Helper", "Helper", "0.1.0", "")
    deps = "".join(f'{name} = "{uuid_of(name)}"\n' for name in ("Test", "Mine", "Helper", "Other"))
    write(folder / "test" / "Project.toml", f'[deps]\n{deps}[sources]\nMine.path = ".."\nHelper.path = "Helper"\n')
    write(folder / "test" / "LocalPreferences.toml", '[Mine]\nspeed = "high"\n')
    cell = project.one("./Mine", *options(dated, "1.12.5"), "--as-of", "2024-02-15", status=0)
    assert (cell["verdict"], cell["packages"]["Other"], cell["packages"]["Leaf"]) == ("clean", "1.0.0", "1.1.0")
    # Julia 1.10 reads no [sources].
    assert "--package" in project.one("./Mine", *options(dated), status=3)["reason"]
    project.one("./Mine", *options(dated), "--package=Sibling=./Sibling", "--package=Helper=Mine/test/Helper", status=0)


def test_their_tests_with_my_checkout(project, own_registry):
    own_registry.release("Mine", "1.0.0", "2024-01-01", "answer() = 42")
    own_registry.release("Tool", "1.0.0", "2024-01-01")
    own_registry.release("Tool", "1.1.0", "2024-01-02")
    tests = {"test/runtests.jl": 'using Test, Mine, Tool\n@testset "answer" begin @test Mine.answer() == 42 end'}
    own_registry.release(
        "Theirs", "1.0.0", "2024-01-03", deps={"Mine": "1"}, extra=targets("Test", "Tool"), files=tests
    )
    write_package(project.path, "Mine", "1.1.0", "answer() = 41")
    packages = {"Mine": ["1.0.0", {"path": ".", "label": "checkout"}], "Tool": "1.0.0"}
    project.declare_file(None, "downstream", test="Theirs", packages=packages, registries=[own_registry.path])
    cells = project.run("downstream", status=1)
    assert verdicts(cells, lambda cell: cell["axes"]["Mine"]) == {"1.0.0": "clean", "checkout": "reproduced"}
    assert [(statuses(cell), cell["packages"]["Tool"]) for cell in cells] == [
        ({"answer": "pass"}, "1.0.0"),
        ({"answer": "fail"}, "1.0.0"),
    ]


def test_a_package_without_tests_is_untestable(project, dated):
    write_package(project.path / "Mine", "Mine", "0.1.0", "")
    assert project.one("./Mine", *options(dated), status=3)["reason"].startswith("Mine has no test/runtests.jl. Add")


@pytest.mark.thorough
def test_testsets_that_are_scoped_as_in_julia_1_13(project, dated):
    """A stand-in for its macro, which ends before `@testset` records an exception."""
    macro = 'import Test\nCore.eval(Test, Meta.parse(raw"""\nmacro with_testset(set, body)\n'
    macro += ':(push_testset($(esc(set))); try $(esc(body)) finally pop_testset() end)\nend"""))'
    tests = """
        using Test
        for name in ("good", "bad")
            set = Test.DefaultTestSet(name)
            Test.@with_testset set @test true
            name == "bad" && Test.record(set, Test.Error(:nontest_error, :(), "late", Any[], LineNumberNode(1)))
            Test.finish(set)
        end
    """
    write_tested(project.path / "Mine", tests)
    cell = project.one("./Mine", *options(dated), f"--flag=--load={project.write('macro.jl', macro)}", status=1)
    assert statuses(cell) == {"runtests.jl": "pass", "good": "pass", "bad": "error"}


TWO_TESTS = """
using Test, Mine
@testset "old" begin @test false end
@testset "twice" begin @test Mine.twice(2) == 4 end
@testset "thrice" begin @test Mine.thrice(2) == 6 end
"""


@pytest.mark.thorough
def test_two_tests_that_broke_at_different_commits(project, dated):
    folder, hashes = project.path / "Mine", []
    for number in range(5):
        write_tested(folder, TWO_TESTS, f"twice(x) = 2x + {int(number >= 2)}\nthrice(x) = 3x + {int(number >= 4)}")
        hashes.append(commit(folder, f"Step {number}"))
    answer = project.bisect("./Mine", "--commits", "Mine=..", *options(dated))
    assert [(change["after"], change["tests"]) for change in answer["changes"]] == [
        (hashes[2], ["twice"]),
        (hashes[4], ["thrice"]),
    ]
    assert "Failing at both ends, and left aside: old." in project.said


@pytest.mark.thorough
def test_it_worked_last_month(project, dated):
    write_tested(project.path / "Mine", TWO_TESTS, "twice(x) = Leaf.twice(x)\nthrice(x) = 3x", ["Leaf"])
    answer = project.bisect("./Mine", "--as-of", "2024-02-15..2024-03-05", *options(dated))
    assert changes(answer) == [("introduced", "2024-02-29", "2024-03-01", [])]
    assert "  Caused by: Leaf 1.1.0 -> 1.2.0\n  Tests: twice\n" in project.said
