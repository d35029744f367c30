import pytest

from support.marks import last_of
from support.project import CORPUS, QUICK, by_name, verdicts

FAILURES = {
    "throws": ('error("boom")', "error"),
    "fails_test": ("using Test\n@testset begin\n@test 1 == 2\nend", "error"),
    "silent": ("exit(7)", "error"),
    "overflows": ("f(n) = f(n + 1) + 1\nf(1)", "error"),
    "segfaults": ("unsafe_store!(Ptr{Int}(8), 1)", "crash"),
    "aborts": ("ccall(:abort, Cvoid, ())", "crash"),
    "exhausts": ("zeros(UInt8, 2^50)", "out-of-memory"),
    "quotes_a_crash": ('error("signal (11): Segmentation fault, OutOfMemoryError()")', "error"),
    "chatters": ('println("ERROR: no\\nsignal (11): Segmentation fault\\nInternal error: none")', "pass"),
    "recovers": ("try zeros(UInt8, 2^50) catch e; println(e) end", "pass"),
}


@pytest.mark.parametrize("julia", ["1.6.5", *last_of("1.10.4", "1.12.5")])
@pytest.mark.compiled
def test_each_way_of_failing(project, julia):
    for name, (script, _) in FAILURES.items():
        project.declare(script, name, julia=julia)
    cells = by_name(project.run(status=1))
    assert {name: cell["outcome"] for name, cell in cells.items()} == {
        name: kind for name, (_, kind) in FAILURES.items()
    }
    assert {cell["verdict"] for cell in cells.values() if cell["outcome"] != "pass"} == {"reproduced"}
    assert "throws.jl:1" in cells["throws"]["evidence"]
    assert "segfaults.jl:1" in cells["segfaults"]["evidence"]
    # These are the same on every Julia.
    assert cells["throws"]["signature"] == "error: boom"
    assert cells["fails_test"]["signature"] == "error: Test Failed: Expression: N == N"
    assert cells["overflows"]["signature"] == "error: StackOverflowError"
    assert project.junit().get("failures") == "8"


def test_another_failure_is_not_the_bug(project):
    match = "Package Glue does not have Apples in its dependencies"
    cells = project.run(
        CORPUS / "precompile-ext-collision.jl", "--julia", "1.7.2,1.10.3,1.10.4", "--match", match, QUICK
    )
    assert verdicts(cells) == {"1.7.2": "other", "1.10.3": "reproduced", "1.10.4": "clean"}


def test_a_crash_while_loading_a_cache(project):
    script = CORPUS / "precompile-swapped-supertype.jl"
    cells = project.run(script, "--julia", "1.10.0,1.10.1", "--outcome", "crash", "--match", "must_be_new_dt")
    assert verdicts(cells) == {"1.10.0": "reproduced", "1.10.1": "clean"}


def test_a_flag_that_julia_rejects_is_not_the_bug(project):
    cells = project.run(CORPUS / "threads-interactive-pool.jl", "--julia", "1.7.2,1.10.4", "--flag=--threads=2,1")
    assert verdicts(cells) == {"1.7.2": "other", "1.10.4": "clean"}


@pytest.mark.compiled
def test_a_timeout_too_short_to_start_julia_is_no_hang(project):
    project.declare("", timeout="10ms")
    assert "just to start" in project.one(status=3)["reason"]


def test_the_run_is_isolated_from_the_user(project):
    (config := project.home / ".julia" / "config").mkdir(parents=True)
    (config / "startup.jl").write_text('error("startup ran")')
    project.write("mine/Secret.jl", "module Secret end")
    script = """
        @assert read(stdin, String) == ""
        @assert Base.find_package("Secret") === nothing
        @assert !occursin("mine", something(Base.active_project(), ""))
        @assert !any(startswith(homedir()), DEPOT_PATH)
        @assert Threads.nthreads() == 1 && ENV["DECLARED"] == "1.10"
        @assert !isfile("left-over")
        touch("left-over")
    """
    project.declare(script, repeat=2, env={"DECLARED": "1.10"})
    mine = project.path / "mine"
    cell = project.one(
        status=0, JULIA_LOAD_PATH=mine, JULIA_PROJECT=mine, JULIA_NUM_THREADS=2, JULIA_DEPOT_PATH=config.parent
    )
    assert cell["runs"] == 2
    assert not list(project.path.rglob("left-over"))


def test_files_go_with_the_script_and_a_forgotten_one_is_not_the_bug(project):
    project.write("reproducers/helper.jl", "answer = 42")
    project.write("data/in.txt", "42")
    script = 'include("helper.jl")\n@assert read(joinpath(@__DIR__, "..", "data", "in.txt"), String) == string(answer)'
    project.declare(script, "declared", files=["data"])
    project.declare(script, "forgotten")
    cells = by_name(project.run(status=3))
    assert cells["declared"]["verdict"] == "clean"
    assert "Add it to 'files'" in cells["forgotten"]["reason"]


def test_a_cell_with_a_budget_runs_alone_and_can_be_slow(project):
    script = 'note(word) = open(io -> println(io, word), ENV["TRACE"], "a")\nnote("in"); sleep(1); note("out")'
    keys = {"env": {"TRACE": project.path / "trace"}, "julia": ["1.10.3", "1.10.4"]}
    project.declare(script, "tight", budget="0.5s", bug={"outcome": "slow", "affects": [{}]}, **keys)
    project.declare(script, "loose", budget="100s", **keys)
    assert [cell["outcome"] for cell in project.run("-j4", status=0)] == ["slow", "slow", "pass", "pass"]
    assert (project.path / "trace").read_text().split() == ["in", "out"] * 4
