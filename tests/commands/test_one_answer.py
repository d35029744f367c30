"""Cases in which the commands once disagreed with each other, or with the runs."""

import json
from collections import Counter

import pytest

from harness.matrix.load import load
from harness.matrix.model import THIS_OS
from support.project import changes, verdicts

pytestmark = pytest.mark.slow

KEY_ERROR = "KeyError: key 7 not found"


def triage(project, code, *words, shown=f"ERROR: {KEY_ERROR}", prose="It fails on Julia 1.10.2.", status=0):
    project.write("bug.md", f"# A bug\n\n{prose}\n\n```julia\n{code}\n```\n\n```\n{shown}\n```\n")
    project.last = project.jlrepro("triage", "bug.md", "--json", "--no-sandbox", "-j1", *words, status=status)
    project.said = (project.path / "results" / "triage.md").read_text("utf-8")
    return json.loads(project.last.stdout)


def entry(project):
    return load(project.path / "matrix.yaml").reproducers["bug"]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(2, 19))])
def test_a_flaky_bug_is_not_fixed_by_a_lucky_run(project, seed):
    project.launcher.chance.seed(seed)
    code = f'println(chance.random() < 0.6 and error("{KEY_ERROR}"))'
    found = triage(project, code, "--until=bisect", "--julia=1.10.2..1.12.5")
    assert found["changes"] == []
    assert "Julia 1.12.5, still has it" in project.said
    assert set(verdicts(found["cells"]).values()) == {"reproduced"}
    has_passed = any(cell["reproductions"] < cell["runs"] for cell in found["cells"])  # by chance, no run may have
    assert (entry(project).repeat >= 10) == has_passed


def test_an_abort_is_not_the_reported_segfault(project):
    code = 'println(crash(6) if before("1.10") else before("1.10.3") and crash(11))'
    found = triage(project, code, "--until=bisect", shown="signal (11): Segmentation fault")
    assert verdicts(found["cells"])["1.9.4"] == "other"
    assert entry(project).bug.affects == ({"julia": ("1.10.0..1.10.2",)},)
    assert project.one("--julia", "1.9.4")["verdict"] == "other"


@pytest.mark.parametrize("other", ["another", "KeyError: key 8 not found"])
def test_printing_the_message_is_not_failing_with_it(project, other):
    code = f'println("{KEY_ERROR}")\nerror("{KEY_ERROR}" if before("1.12") else "{other}")'
    triage(project, code, "--until=bisect")
    assert "Julia 1.12.5, fails in another way" in project.said


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(2, 12))])
def test_a_cut_that_makes_the_control_fail_on_some_runs_is_not_taken(project, seed):
    project.launcher.chance.seed(seed)
    script = 'rate = 0.5\nrate = 0.5 * before("1.10.2")\nchance.random() < rate and error("boom")\n'
    project.write("bug.jl", script)
    words = ["reduce", "bug.jl", "--julia", "1.10.1", "--control", "1.10.2", "--repeat", "10", "-j1", "-o", "small.jl"]
    project.jlrepro(*words)
    assert "before" in (project.path / "small.jl").read_text()
    project.write("bug.jl", 'chance.random() < 0.5 and error("boom")')
    assert "does not pass on the control" in project.jlrepro(*words, status=1).stderr


def test_a_triage_does_not_resume_from_a_nightly_that_has_moved(project):
    code, prose = f'println(VERSION == "1.13.0-DEV.1" and error("{KEY_ERROR}"))', "It fails on nightly."
    project.installer.channels["nightly"] = "1.13.0-DEV.1"
    assert triage(project, code, "--until=confirm", prose=prose)["status"] == "confirmed"
    project.installer.channels["nightly"] = "1.13.0-DEV.2"
    assert triage(project, code, "--until=confirm", prose=prose, status=1)["status"] == "unconfirmed"


@pytest.mark.parametrize("count", [3, 90])
def test_a_wrong_value_in_a_long_transcript(project, count):
    row = "x" * 120
    typed = [f'julia> str("{row}{number}")\n{row}{number}\n' for number in range(count)]
    typed.insert(count // 2, 'julia> float(0.5 if before("1.10.3") else 0)\n0.5\n')
    transcript = "\n".join(typed)
    project.write("bug.md", f"# Wrong result\n\nOn Julia 1.10.2 the result is wrong:\n\n```julia\n{transcript}```\n")
    done = project.jlrepro("triage", "bug.md", "--json", "--no-sandbox", "--until=bisect")
    assert changes(json.loads(done.stdout)) == [("fixed", "1.10.2", "1.10.3", [])]
    assert verdicts(project.run(status=0))["1.10.2"] == "reproduced"


def test_a_timeout_that_is_given_holds_even_if_it_is_the_default(project):
    project.write("bug.jl", 'costs(1e6 if before("1.10.2") else 9e6)')
    project.bisect("bug.jl", "--julia", "1.10", "--by", "time", "--timeout", "10m")
    assert {run.timeout for run in project.launcher.launched} == {600}


def test_a_version_that_crashes_on_some_runs_did_not_pass(project):
    project.write("bug.jl", 'println("same")\nVERSION == "1.10.4" and TIMES in (2, 4) and crash()')
    answer = project.bisect("bug.jl", "--julia", "1.10.3..1.10.4", "--by", "output", status=3)
    assert verdicts(answer["probes"], lambda probe: probe["value"]) == {"1.10.3": "clean", "1.10.4": "other"}
    assert "2 of 7 runs" in project.said


def test_reduce_finds_its_own_control(project):
    project.write("bug.jl", 'n = 0\nn = 3\nn < (1 if before("1.10") else 4) and error("BoundsError")')
    done = project.jlrepro("reduce", "bug.jl", "--julia", "1.10.4", "-o", "small.jl")
    assert (project.path / "small.jl").read_text().startswith("n = 3\n")
    assert "Julia 1.9.4" in done.stdout


@pytest.mark.parametrize("symptom", [[], ["--match", "allequal"]])
def test_a_function_that_is_merely_new_was_not_fixed(project, symptom):
    project.write("bug.jl", 'before("1.10.0") and allequal()')
    answer = project.bisect("bug.jl", "--julia", "1.9..1.10", *symptom, status=None)
    assert (answer["changes"], answer["needs"]) == ([], "1.10.0")
    assert "needs Julia 1.10.0" in project.said
    assert "fixed" not in project.said


VALUE = "(0.0 if before('1.10.2') else 0.5)"


@pytest.mark.parametrize(
    "script",
    [
        f'println("simulated time")\nprintln(f"{{{VALUE}:.6f}} seconds")',
        f'# @time\nprintln("simulated time")\nprintln(f"{{{VALUE}:.6f}} seconds")',
        f'println("computing")\nwarn(f"result {{{VALUE}}}")',
        f'println(f"estimate {{{VALUE} + chance.random() * 1e-9}}")\nprintln("100 samples were used")',
        'println("NaN" if before("1.10.2") else chance.random())\nprintln("100 samples were used")',
        f'println("done")\nprintln(f"{{WORK}}/result-{{{VALUE}}}")',
        'println("computing")\nwarn(0.5 if VERSION == "1.10.2" else 0.0)',
    ],
    ids=["like a timing", "beside a timing", "in a warning", "in noise", "in place of noise", "in a path", "inside"],
)
def test_a_difference_that_was_masked_is_never_no_change(project, script):
    project.write("bug.jl", script)
    answer = project.bisect("bug.jl", "--julia", "1.10", "--by", "output", status=None)
    assert (answer["status"], bool(answer["changes"])) in ((0, True), (3, False))
    assert "No change" not in project.said
    assert "0.5" in project.said or "NaN" in project.said
    done = project.jlrepro("run", "bug.jl", "--julia", "1.10.1,1.10.2", "--by", "output", status=None)
    assert "print the same" not in done.stdout
    assert done.returncode == 3 or "2 different outputs" in done.stdout


def test_a_replay_is_paired_with_its_original(project, dated):
    registry = ["--registry", dated.path]
    project.write("bug.jl", 'PACKAGES["Leaf"] == "1.2.0" and error("boom")')
    cell = project.one("bug.jl", "--package", "Top=1.0.0", "--as-of", "2024-03-10", *registry)
    (project.path / "results").rename(project.path / "theirs")
    project.jlrepro("replay", f"theirs/{cell['id']}", "--package", "Leaf=1.4.0", "--out", "mine", *registry)
    said = project.jlrepro("report", "mine", "--previous", "theirs").stdout
    assert "reproduced -> clean; Leaf 1.2.0 -> 1.4.0" in said
    assert f"jlrepro bisect theirs/{cell['id']} " in said
    assert "Leaf 1.4.0 -> 1.2.0" in project.jlrepro("report", "theirs", "--previous", "mine", status=1).stdout
    assert "fails only with Leaf 1.2.0," in project.jlrepro("report", "theirs", "mine", status=1).stdout


def test_standard_libraries_move_with_their_julia(project, dated):
    packages = {"Leaf": "1.0.0", "Test": "latest", "Random": "latest"}
    project.declare('before("1.10.0") or error("boom")', packages=packages, registries=[dated.path])
    (change,) = project.bisect("bug", "--julia", "1.9.4..1.10.0")["changes"]
    assert (change["packages"], change["guilty"]) == ({}, [])
    assert Counter(project.launcher.ran) == {"1.9.4": 4, "1.10.0": 4}


@pytest.mark.parametrize("releases", ["1.10.2..1.10.4", "1.9.4..1.12.5"])
def test_a_steady_bug_runs_at_most_four_times_on_a_version(project, releases):
    code = f'unused = 1\nprintln(before("1.10.3") and error("{KEY_ERROR}"))'
    found = triage(project, code, "--julia", releases)
    assert changes(found) == [("fixed", "1.10.2", "1.10.3", [])]
    assert "unused" not in found["script"]
    runs = zip(project.launcher.launched, project.launcher.commands, strict=True)
    assert max(Counter((run.version, run.script, *command.argv[1:-2]) for run, command in runs).values()) == 4


def hangs_in_full(project):
    return Counter(run.version for run in project.launcher.launched if run.has_hung and run.timeout == 600)


def test_only_the_ends_and_the_boundary_wait_for_the_full_timeout(project):
    project.declare('before("1.10.1") or hang()', bug={"outcome": "hang"}, timeout=600)
    assert changes(project.bisect("bug", "--julia", "1.9..1.12")) == [("introduced", "1.10.0", "1.10.1", [])]
    assert hangs_in_full(project) == {"1.10.1": 1, "1.12.5": 1}


def test_a_version_that_is_merely_slow_does_not_hang(project):
    project.declare('before("1.10.1") or sleep(100)\nbefore("1.10.4") or hang()', bug={"outcome": "hang"}, timeout=600)
    answer = project.bisect("bug", "--julia", "1.9..1.12")
    assert changes(answer) == [("introduced", "1.10.3", "1.10.4", [])]
    affected = {cell["julia"]["requested"] for cell in project.cells() if cell["verdict"] == "reproduced"}
    assert affected == {"1.10.4", "1.12.5"}


CRASH_THEN_ERROR = 'crash() if before("1.10.3") else error("DomainError with -1")'


def test_a_crash_that_became_an_error(project):
    project.declare(CRASH_THEN_ERROR, bug={"outcome": "crash"})
    (change,) = project.bisect("bug", "--julia", "1.10")["changes"]
    assert (change["kind"], change["before"], change["after"]) == ("changed", "1.10.2", "1.10.3")
    assert "DomainError" in change["other_side"]
    assert "fixed" not in project.said
    answer = project.bisect("bug", "--julia", "1.10", "--expect", "DomainError")
    assert changes(answer) == [("fixed", "1.10.2", "1.10.3", [])]


def test_triage_tells_what_a_crash_became(project):
    found = triage(project, f"println({CRASH_THEN_ERROR})", "--until=reduce", shown="signal (11): Segmentation fault")
    assert changes(found) == [("changed", "1.10.2", "1.10.3", [])]
    assert "DomainError" in found["answer"][3]
    assert entry(project).bug.affects == ({"julia": ("1.9.4..1.10.2",)},)


def test_another_failure_that_is_not_steady_makes_no_boundary(project):
    project.declare('crash() if before("1.10.3") else error("ab"[TIMES % 2])', bug={"outcome": "crash"})
    assert project.bisect("bug", "--julia", "1.10", status=3)["changes"] == []


@pytest.mark.parametrize(
    ("script", "words"),
    [('before("1.10.2") and error("boom")', []), ('println(before("1.10.2") * "long " * 9)', ["--by", "output"])],
    ids=["a failure", "an output"],
)
def test_an_interrupted_bisect_says_what_is_left_and_makes_no_run_twice(project, script, words):
    project.declare(script)
    whole, runs = changes(project.bisect("bug", "--julia", "1.10", *words)), len(project.launcher.ran)
    project.launcher.ran, project.launcher.stop_after = [], runs - 2
    said = project.jlrepro("bisect", "bug", "--julia", "1.10", *words, status=130).stderr
    assert "Julia 1.10.1..1.10.2, whose ends differ" in said
    project.launcher.stop_after = None
    assert (changes(project.bisect("bug", "--julia", "1.10", *words)), len(project.launcher.ran)) == (whole, runs)


def test_a_bisect_does_not_resume_from_packages_that_have_moved(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01")
    script = 'before("1.10.2") and PACKAGES["Leaf"] == "1.0.0" and error("boom")'
    project.declare(script, packages={"Leaf": "latest"}, registries=[own_registry.path])
    project.launcher.stop_after = 6
    project.jlrepro("bisect", "bug", "--julia", "1.10", status=130)
    own_registry.release("Leaf", "1.1.0", "2024-02-01")
    project.launcher.stop_after = None
    assert project.bisect("bug", "--julia", "1.10", status=1)["changes"] == []


@pytest.mark.parametrize(
    ("runs", "left"),
    [
        (5, "Left to search for a fix: Julia 1.10.2..1.12.5."),
        (9, "Left to search and confirm: Julia 1.10.2..1.10.4,"),
        (13, "Left to search for its origin: Julia 1.9.4..1.10.2."),
    ],
)
def test_a_spent_budget_tells_the_range_that_is_left_and_no_unsettled_verdict(project, runs, left):
    project.launcher.stop_after = runs
    found = triage(project, f'println(before("1.10.3") and error("{KEY_ERROR}"))')
    assert found["untried"][0].startswith(left)
    assert "was not found" not in project.said
    assert all(cell["runs"] == 4 for cell in found["cells"] if cell["verdict"] == "clean")


def test_each_verdict_of_a_triage_has_a_folder_to_replay(project):
    found = triage(project, f'unused = 1\nprintln(before("1.10.3") and error("{KEY_ERROR}"))', "--until=reduce")
    for cell in found["cells"]:
        replayed = json.loads(project.jlrepro(*cell["rerun"][1:], "--json").stdout)["cells"][0]
        assert (replayed["verdict"], project.launcher.launched[-1].script) == (cell["verdict"], found["script"])


def test_with_all_a_series_that_is_merely_slow_is_not_affected(project):
    script = 'VERSION in ("1.10.1", "1.12.5") and hang()\nbefore("1.10.2") or sleep(30)'
    project.declare(script, bug={"outcome": "hang"}, timeout=600)
    answer = project.bisect("bug", "--julia", "1.9..1.12", "--all")
    assert [change["after"] for change in answer["changes"]] == ["1.10.1", "1.10.2", "1.12.5"]


def test_one_chance_hang_is_no_steady_other_failure(project):
    project.declare('before("1.10.3") and crash()\nTIMES == 1 and hang()\nsleep(30)', bug={"outcome": "crash"})
    answer = project.bisect("bug", "--julia", "1.10.2..1.10.3", status=3)
    assert [probe["verdict"] for probe in answer["probes"]] == ["reproduced", "other"]
    assert "reproduced on all 1 that" in project.said


def test_what_is_merely_new_does_not_give_way_to_another_failure(project):
    project.declare('before("1.10.2") and allequal()\nerror("boom")', bug={"match": "allequal"})
    answer = project.bisect("bug", "--julia", "1.10", status=3)
    assert (answer["changes"], answer["needs"]) == ([], "1.10.2")


def test_the_other_side_of_a_change_leaves_affects(project):
    bug = {"outcome": "crash", "affects": [{"julia": ["1.10.2", "1.10.3"]}]}
    project.declare(CRASH_THEN_ERROR, julia=["1.10.2", "1.10.3"], os=THIS_OS, bug=bug)
    project.bisect("bug", "--julia", "1.10", "--write")
    assert [selector["julia"] for selector in entry(project).bug.affects] == [("1.10.0..1.10.2",)]


def test_a_name_that_a_package_dropped_and_restored_was_fixed(project, dated):
    code = '"""\nusing Leaf\n"""\nprintln(PACKAGES["Leaf"] in ("1.2.0", "1.3.0") and helper())'
    words = ["--until=bisect", "--registry", dated.path, "--package", "Leaf=1.2.0"]
    found = triage(project, code, *words, shown="ERROR: UndefVarError: `helper` not defined")
    assert [change[:3] for change in changes(found)] == [("introduced", "1.1.0", "1.2.0"), ("fixed", "1.3.0", "1.4.0")]


def test_a_bug_that_came_back_is_not_taken_for_its_first_appearance(project, own_registry):
    for patch in range(16):
        own_registry.release("Leaf", f"1.0.{patch}", "2024-01-01")
    affected = 'PACKAGES["Leaf"] in ("1.0.7", "1.0.8", "1.0.9", "1.0.10", "1.0.11", "1.0.12", "1.0.15")'
    words = ["--until=bisect", "--registry", own_registry.path, "--package", "Leaf=1.0.15"]
    found = triage(project, f'"""\nusing Leaf\n"""\nprintln({affected} and error("{KEY_ERROR}"))', *words)
    assert ("introduced", "1.0.14", "1.0.15", []) in changes(found)
    assert entry(project).bug.affects == ({"Leaf": ("1.0.7..1.0.12", "1.0.15")},)


def test_a_spent_budget_keeps_what_the_first_looks_for_an_origin_have_ruled_out(project, own_registry):
    for patch in range(16):
        own_registry.release("Leaf", f"1.0.{patch}", "2024-01-01")
    script = '"""\nusing Leaf\n"""\nprintln(PACKAGES["Leaf"] == "1.0.11" and end_the_budget())\n'
    script += f'println(PACKAGES["Leaf"] != "1.0.0" and error("{KEY_ERROR}"))'
    found = triage(project, script, "--until=bisect", "--registry", own_registry.path, "--package", "Leaf=1.0.15")
    assert any(line.startswith("Left to search and confirm: Leaf 1.0.0..1.0.13,") for line in found["untried"])


def test_a_spent_budget_writes_no_range_across_a_version_that_passed(project):
    project.launcher.stop_after = 9
    triage(project, f'println(VERSION not in ("1.10.3", "1.10.4") and error("{KEY_ERROR}"))')
    assert entry(project).bug.affects == ({"julia": ("1.10.2", "1.12.5")},)


def test_a_reduced_hang_has_a_folder_to_replay(project):
    code = 'unused = 1\nprintln(before("1.10.3") and hang())'
    found = triage(project, code, "--until=reduce", shown="", prose="It hangs forever on Julia 1.10.2.")
    assert "unused" not in found["script"]
    assert all(cell["rerun"] for cell in found["cells"])
