import pytest

from harness.bisect import flaky
from support.project import changes


def test_a_fix_is_found_and_confirmed(project):
    project.declare('if before("1.10.2"): crash()')
    answer = project.bisect("bug", "--julia", "1.9..1.12")
    assert changes(answer) == [("fixed", "1.10.1", "1.10.2", [])]
    assert answer["signature"] == "crash: SIGSEGV"
    assert project.launcher.ran.count("1.10.1") == project.launcher.ran.count("1.10.2") > 1
    assert "fixed in Julia 1.10.2; last affected 1.10.1" in project.said


def test_other_failures_and_failed_installs_are_stepped_around(project):
    project.installer.failing.add("1.10.2")
    project.declare('if VERSION == "1.10.1": error("unrelated")\nif before("1.10.3"): error("the bug")')
    answer = project.bisect("bug", "--julia", "1.10")
    assert changes(answer) == [("fixed", "1.10.0", "1.10.3", ["1.10.1", "1.10.2"])]
    assert {probe["value"]: probe["verdict"] for probe in answer["probes"]}["1.10.1"] == "other"


def test_of_two_failing_ends_a_missing_feature_is_not_the_bug(project):
    project.declare('if VERSION == "1.10.4": removed()\nif before("1.10.2"): error("the bug")')
    assert changes(project.bisect("bug", "--julia", "1.10")) == [("fixed", "1.10.1", "1.10.2", [])]
    assert next(cell for cell in project.cells() if cell["julia"]["version"] == "1.10.4")["verdict"] == "other"


def test_no_change_and_too_little(project):
    project.declare("", "fine")
    project.declare('error("no crash")', "unrelated", bug={"outcome": "crash"})
    assert project.bisect("fine", "--julia", "1.10.3..1.10.5", status=1)["changes"] == []
    assert "Not tried: 1.10.5." in project.said
    assert project.bisect("unrelated", "--julia", "1.10.3..1.10.4", status=3)["changes"] == []


def test_runs_that_disagree_are_repeated(project):
    project.declare('if before("1.10.2") and TIMES % 2: error("the bug")')
    answer = project.bisect("bug", "--julia", "1.10")
    assert changes(answer) == [("fixed", "1.10.1", "1.10.2", [])]
    assert answer["confidence"] > 0.98
    assert "Confidence: 99" in project.said


@pytest.mark.parametrize("edited", [False, True])
def test_an_interrupted_bisect_resumes_unless_the_script_changed(project, edited):
    script = 'if VERSION == "1.10.2" and TIMES == 1: press_ctrl_c()\nif before("1.10.2"): error("the bug")'
    project.declare(script)
    project.jlrepro("bisect", "bug", "--julia", "1.10", status=130)
    if edited:
        project.write("reproducers/bug.jl", f"{script} # edited")
    assert changes(project.bisect("bug", "--julia", "1.10")) == [("fixed", "1.10.1", "1.10.2", [])]
    assert project.launcher.ran.count("1.10.4") == (2 if edited else 1)
    assert {"1.10.0", "1.10.4"} <= {cell["julia"]["version"] for cell in project.cells()}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--julia 1.10.4..1.9.4", "is reversed. Did you mean '1.9.4..1.10.4'?"),
        ("--julia 1.10.0..1.10.77", "there is no Julia 1.10.77"),
        ("--julia 1.10.0..lts", "not a range"),
        ("--julia 0123456789..abcdef0123", "Give it as --commits julia=0123456789..abcdef0123"),
        ("--julia 1.9..1.10 --explain-budget 0", "--explain-budget"),
        ("--julia 1.9..1.10 --package Leaf=1..2", "2 ranges at once"),
        ("--julia 1.10.4", "no range"),
        ("--package Leaf=1.0.0.. --julia 1.10.3,1.10.4", "stays at one value"),
        ("--as-of 2024-03-01..2024-01-01", "reversed"),
        ("--as-of 2024-01-01..2024-03-01", "without packages"),
    ],
)
def test_a_bad_range_runs_nothing(project, words, said):
    project.declare("")
    assert said in project.jlrepro("bisect", "bug", *words.split(), status=2).stderr.replace("\n  ", ". ")
    assert project.launcher.ran == []


@pytest.mark.parametrize(
    ("script", "expected", "signature"),
    [
        ('if not before("1.10.3"): gone()', [("introduced", "1.10.2", "1.10.3")], "UndefVarError"),
        ('if VERSION != "1.10.2": gone()', [("introduced", "1.10.2", "1.10.3")], "UndefVarError"),
        (
            'if VERSION == "1.10.2": gone()',
            [("introduced", "1.10.1", "1.10.2"), ("fixed", "1.10.2", "1.10.3")],
            "UndefVarError",
        ),
        ('if before("1.10.2"): too_new()\nif before("1.10.4"): crash()', [("fixed", "1.10.3", "1.10.4")], "SIGSEGV"),
    ],
    ids=["at an end", "at both ends", "inside", "giving way to a real failure"],
)
def test_what_looks_like_a_broken_script_is_learned_once_another_value_is_clean(project, script, expected, signature):
    project.declare(script)
    answer = project.bisect("bug", "--julia", "1.10")
    assert [change[:3] for change in changes(answer)] == expected
    assert signature in answer["signature"]
    assert any("give --match" in warning for warning in answer["warnings"]) == (signature == "UndefVarError")
    assert answer["needs"] == ("1.10.2" if "too_new" in script or "!=" in script else None)
    assert all(signature in cell["signature"] for cell in project.cells() if cell["verdict"] == "reproduced")


def test_a_script_that_is_broken_everywhere_has_no_answer(project):
    project.declare("typo()")
    answer = project.bisect("bug", "--julia", "1.10", status=3)
    assert (answer["signature"], {probe["verdict"] for probe in answer["probes"]}) == (None, {"other"})


def test_a_chance_failure_on_the_last_good_release_does_not_move_the_answer(project):
    project.declare('if not before("1.10.3") or (VERSION, TIMES) == ("1.10.2", 1): error("the bug")')
    answer = project.bisect("bug", "--julia", "1.10")
    assert changes(answer) == [("introduced", "1.10.2", "1.10.3", [])]
    assert "Taken to fail only by chance: 1.10.2 (1 of " in project.said


def test_one_rate_everywhere_is_no_change(project):
    project.declare('if TIMES % 2: error("the bug")')
    answer = project.bisect("bug", "--julia", "1.10.3..1.10.4", status=1)
    assert (answer["changes"], answer["flaky"], answer["confidence"]) == ([], True, None)
    assert "chance can explain" in project.said
    assert "add --flaky" not in project.said


def test_a_search_that_runs_out_gives_only_a_guess(project, monkeypatch):
    monkeypatch.setattr(flaky, "MAX_RUNS", 3)
    monkeypatch.setattr(flaky, "SOME_CHANGE", 0.5)
    project.declare('if not before("1.10.3"): error("the bug")')
    (change,) = project.bisect("bug", "--julia", "1.10", "--flaky")["changes"]
    assert not change["confirmed"]
    assert "The best guess: introduced" in project.said


def test_a_symptom_learnt_from_a_chance_failure_does_not_hide_the_usual_one(project):
    project.declare('if before("1.10.2"): error("usual")\nif (VERSION, TIMES) == ("1.10.4", 1): error("rare")')
    answer = project.bisect("bug", "--julia", "1.10", status=3)
    assert answer["changes"] == []
    assert "error: usual. If that is the bug, give --match." in answer["warnings"][0]


def test_an_answer_stands_when_it_cannot_be_explained(project):
    project.declare('if before("1.10.2"): crash()')
    answer = project.bisect("bug", "--julia", "1.10", "--explain")
    explanation = answer["changes"][0]["explanation"]
    assert changes(answer) == [("fixed", "1.10.1", "1.10.2", [])]
    assert (explanation["confirmed"], explanation["definitions"]) == (False, [])
    assert "Julia 1.10.1 has no sources" in project.said


def test_a_report_of_a_bisect_has_its_answer_and_one_cell_for_each_value(project):
    project.declare('if before("1.10.2"): crash()')
    project.bisect("bug", "--julia", "1.10")
    shown = project.jlrepro("report", "results", "--out", "report").stdout
    for text in (shown, *((project.path / "report" / name).read_text() for name in ("summary.md", "report.html"))):
        assert "ixed in Julia 1.10.2; last affected 1.10.1" in text
        assert "probe 1" not in text
        assert "fails only with" not in text
    assert shown.startswith("bug: fixed in Julia 1.10.2")
