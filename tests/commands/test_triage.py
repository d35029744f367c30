import json
import re

import pytest

from harness.base.errors import Untestable
from harness.matrix.load import load
from support.project import changes, verdicts

pytestmark = pytest.mark.slow

WINDOW = 'limit = "1.10.3"\nunused = 1\n'
WINDOW += 'println(before(limit) and not before("1.10.1") and error("KeyError: key 7 not found"))'


def report(project, code=WINDOW, prose="It fails on Julia 1.10.2.", shown="ERROR: KeyError: key 7 not found"):
    return project.write("bug.md", f"# A bug\n\n{prose}\n\n```julia\n{code}\n```\n\n```\n{shown}\n```\n")


def triage(project, *words, status=0, until="reduce"):
    project.last = project.jlrepro(
        "triage", "bug.md", "--json", "--no-sandbox", "--until", until, *words, status=status
    )
    project.said = (project.path / "results" / "triage.md").read_text("utf-8")
    return json.loads(project.last.stdout)


def test_from_a_report_to_an_entry_for_the_nightly(project):
    report(project)
    found = triage(project)
    assert (found["status"], found["outcome"], found["missing"]) == ("confirmed", "error", [])
    assert changes(found) == [("introduced", "1.10.0", "1.10.1", []), ("fixed", "1.10.2", "1.10.3", [])]
    assert "unused" not in found["script"]
    assert [julia for julia, verdict in verdicts(found["cells"]).items() if verdict != "clean"] == ["1.10.1", "1.10.2"]
    assert project.said.startswith("**Confirmed: the reported error shows with Julia 1.10.2")
    assert "The newest on offer, Julia 1.12.5, does not have it." in project.said
    assert str(project.path.parent) not in project.said
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.affects == ({"julia": ("1.10.1..1.10.2",)},)
    assert len(project.run(status=0)) == 5
    assert "5 cells" in project.jlrepro("report", "results").stdout


@pytest.mark.parametrize(
    ("prose", "tried", "said"),
    [
        (
            "It fails on Julia 1.10.7.",
            ["1.10.4", "1.9.4", "1.12.5", "1.10.0"],
            "The report mentions 1.10.7, which was not tried",
        ),
        (
            "It fails on Julia 1.10.3.",
            ["1.10.3", "1.10.4", "1.9.4", "1.12.5", "1.10.0"],
            "did not show on 1.10.3",
        ),
        ("It fails.", ["1.12.5", "1.10.4", "1.9.4", "1.10.0"], "shows with Julia 1.10.0"),
    ],
)
def test_the_nearest_julia_and_then_the_series(project, prose, tried, said):
    report(project, 'println(VERSION == "1.10.0" and error("KeyError: key 7 not found"))', prose)
    triage(project, until="confirm")
    assert list(dict.fromkeys(project.launcher.ran)) == tried
    assert said in project.said
    assert all(version in project.said.partition("### Runs")[2] for version in tried)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('error("KeyError: key 8 not found")', "ERROR: KeyError: key 7 not found"),
        ('println("KeyError: key 7 not found")\nerror("another")', "ERROR: KeyError: key 7 not found"),
        ('error("no field stop")', "ERROR: no field st"),
        ('error("AssertionError: x == 1 || x == 2")', "ERROR: AssertionError: x == 1"),
        ('error("BoundsError: on the first line")\nprintln(1)', "ERROR: BoundsError: attempt to access ..."),
        ('error("StackOverflowError:")', "ERROR: StackOverflowError:\nStacktrace:\n [1] promote_result(x)"),
        ("crash()", "ERROR: KeyError: key 7 not found"),
        ("crash()", "signal (6): Aborted"),
        ("crash()", "signal (11): Segmentation fault\nsomewhere at a.c:1"),
        ('error("Segmentation fault")', "signal (11): Segmentation fault"),
        ("hang()", "signal (11): Segmentation fault"),
    ],
)
def test_another_failure_confirms_nothing(project, code, shown):
    report(project, code, shown=shown)
    assert triage(project, status=1)["status"] == "unconfirmed"
    assert "### Runs" in project.said
    assert not (project.path / "matrix.yaml").exists()


def test_a_version_that_survives_an_access_out_of_bounds_is_not_called_clean(project):
    is_checked = 'any([one == "--check-bounds=yes" for one in FLAGS])'
    code = f'println(before("1.10.3") and {is_checked} and error("BoundsError: attempt to access"))\n'
    code += 'println(before("1.10.3") and not before("1.10.1") and crash())'
    report(project, code, shown="signal (11): Segmentation fault")
    found = triage(project, until="bisect")
    assert changes(found) == [("changed", "1.10.0", "1.10.1", []), ("fixed", "1.10.2", "1.10.3", [])]
    assert (verdicts(found["cells"])["1.10.0"], verdicts(found["cells"])["1.10.3"]) == ("other", "clean")
    assert "goes out of bounds too" in project.said


def test_a_hang_where_it_is_said_to_work_is_not_the_reported_one(project):
    report(project, "hang()", "It hangs on Julia 1.10.2, but works on 1.9.4.", "")
    triage(project, status=1)
    assert "may not be the reporter's bug" in project.said


def test_a_bare_type_is_not_looked_for_far_from_the_reported_julia(project):
    script = 'println(before("1.10") and error("MethodError: too old"))'
    report(project, script, "A MethodError is thrown on 1.12.5.", "")
    found = triage(project, status=1)
    assert (found["status"], found["changes"], found["entry"]) == ("unconfirmed", [], None)
    assert set(project.launcher.ran) == {"1.12.5"}


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("It fails on Julia 1.10.2.\n```\nERROR: KeyError: key 7 not found\n```", "script"),
        ("What does this do on Julia 1.10.2?\n```julia\nprintln(1)\n```", "symptom"),
        ("On Julia 1.10.2:\n```julia\nprintln(secret_data)\n```\nERROR: KeyError: key 7 not found", "script"),
        ("```julia\nusing Mine\n```\nERROR: no luck here\n  [12345678] Mine v0.1.0 `/home/them/Mine`", "Mine"),
    ],
)
def test_what_a_report_lacks_is_asked_for(project, text, missing):
    project.write("bug.md", text)
    found = triage(project, status=3)
    assert (found["status"], found["missing"]) == ("incomplete", [missing])
    assert "### To ask the reporter for" in project.said


def test_a_later_block_is_tried_when_the_first_fails_otherwise(project):
    text = 'It fails on Julia 1.10.2.\n```\nERROR: KeyError: key 7 not found\n```\nFirst\n```julia\nerror("no")\n```\n'
    project.write("bug.md", text + 'and then\n```julia\nerror("KeyError: key 7 not found")\n```')
    assert triage(project, until="confirm")["script"].endswith('error("KeyError: key 7 not found")\n')


def test_another_julia_s_wording_is_the_same_bug(project):
    code = """error('DimensionMismatch("a has 2")' if before("1.10") else "DimensionMismatch: a has 2")"""
    report(project, code, shown="ERROR: DimensionMismatch: a has 2")
    assert set(verdicts(triage(project, until="bisect")["cells"]).values()) == {"reproduced"}


def test_it_goes_on_where_it_stopped_and_replaces_only_its_own_entry(project):
    report(project)
    triage(project, until="confirm")
    assert "before it could find the releases, or find the commits, or reduce" in project.said
    triage(project, until="bisect")
    assert "Resuming" in project.last.stderr
    runs = len(project.launcher.ran)
    triage(project, until="bisect")
    assert (len(project.launcher.ran), list(load(project.path / "matrix.yaml").reproducers)) == (runs, ["bug"])
    matrix = project.path / "matrix.yaml"
    matrix.write_text(matrix.read_text().replace("os: linux", "os: linux  # mine now"))
    triage(project, until="bisect")
    assert list(load(project.path / "matrix.yaml").reproducers) == ["bug", "bug-2"]
    assert "# mine now" in matrix.read_text()


def test_when_time_runs_out_it_keeps_what_it_has(project):
    report(project, f'println(VERSION == "1.12.5" and wait_for_an_interrupt())\n{WINDOW}')
    found = triage(project, "--time-budget", "3s")
    assert (found["status"], found["changes"]) == ("confirmed", [])
    assert "The time budget of 3 s ran out before the triage could find the releases" in project.said
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.affects == ({"julia": ("1.10.2",)},)


def test_a_range_keeps_it_from_other_julias(project):
    report(project)
    assert changes(triage(project, "--julia", "1.10.2..1.10.4")) == [("fixed", "1.10.2", "1.10.3", [])]
    assert set(project.launcher.ran) == {"1.10.2", "1.10.3", "1.10.4"}
    assert (
        "holds no version of Julia"
        in project.jlrepro("triage", "bug.md", "--julia=1.7..1.8", "--no-sandbox", status=2).stderr
    )


def test_a_slowdown_is_measured_against_the_julia_that_works(project):
    code = 'costs(1e6 if before("1.10.2") else 9e6)'
    project.write("bug.md", f"# It got slower\nIt is slower on Julia 1.10.4 than on 1.9.4.\n```julia\n{code}\n```")
    found = triage(project, until="bisect")
    assert (found["outcome"], changes(found)) == ("slow", [("introduced", "1.10.1", "1.10.2", [])])
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.9.4"


def test_a_slowdown_that_the_newest_has_in_part_is_called_that(project):
    code = 'costs(1e6 if before("1.10.2") else 9e7 if before("1.12") else 5e6)'
    project.write("bug.md", f"# It got slower\nIt is slower on Julia 1.10.4 than on 1.9.4.\n```julia\n{code}\n```")
    assert triage(project, until="bisect")["answer"][1] == (
        "The newest on offer, Julia 1.12.5, is better, but still takes 5 times as much as the baseline. "
        "Julia 1.10.4 takes 90 times as much."
    )


def test_an_error_without_a_message_is_the_one_that_the_script_throws(project):
    report(
        project,
        'println(before("1.12") and error("not on this one" if before("1.10") else "KeyError: key 7 not found"))',
        "It throws on 1.10.2, and not on 1.12.5.",
        "",
    )
    found = verdicts(triage(project, until="bisect")["cells"])
    assert (found["1.9.4"], found["1.10.2"]) == ("other", "reproduced")
    assert "quotes no message" in project.said


def test_code_that_is_shown_for_contrast_confirms_nothing(project):
    contrast = 'That is only right for this:\n```julia\nerror("KeyError: key 7 not found")\n```'
    project.write("bug.md", report(project, "println(1)").read_text() + contrast)
    found = triage(project, status=1)
    assert (found["status"], found["entry"]) == ("unconfirmed", None)
    assert not any("KeyError" in run.script for run in project.launcher.launched)


def test_a_stage_that_fails_loses_nothing(project, monkeypatch):
    def fail(*_):
        raise Untestable("the server is down")

    monkeypatch.setattr("harness.triage.refine.explain", fail)
    report(project)
    found = triage(project, "--julia", "1.10.0..1.10.4", until="explain")
    assert (len(found["changes"]), found["entry"]) == (2, "bug")
    assert "It could not find the commits to the end, since the server is down." in found["untried"]
    assert "The newest in the range, Julia 1.10.4," in project.said


def test_a_slowdown_with_no_good_julia_named_is_measured_against_a_neighbouring_series(project):
    code = 'costs(1e6 if before("1.10") else 9e6)'
    project.write("bug.md", f"# It got slower\nIt is slower on Julia 1.10.4.\n```julia\n{code}\n```")
    assert "names no quicker version" in triage(project, status=1)["answer"][0]
    project.write(
        "bug.md", f"# It got slower\nIt is slower on Julia 1.10.4.\n```julia\n{code}  # @time\n9.0 seconds\n```"
    )
    assert triage(project, until="confirm")["outcome"] == "slow"
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.9.4"


def test_a_matrix_that_cannot_take_the_entry_stays_as_it_is_and_the_answer_stands(project):
    report(project)
    project.write("own.jl", "println(1)")
    text = "reproducers: {own: {script: own.jl, julia: 1.10.4}}\n"
    matrix = project.write("matrix.yaml", text)
    found = triage(project, until="confirm")
    assert (found["status"], found["entry"], matrix.read_text()) == ("confirmed", None, text)
    assert "Add this by hand" in project.last.stderr
    assert not (project.path / "reproducers" / "bug.jl").exists()


def test_a_slowdown_that_only_the_newest_julia_mends_is_measured_against_that(project):
    code = 'costs(9e6 if before("1.12.5") else 1e6)'
    project.write("bug.md", f"# It is slow\nIt is slow on Julia 1.9.4.\n```julia\n{code}  # @time\n9.0 seconds\n```")
    assert triage(project, until="confirm")["outcome"] == "slow"
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.12.5"


@pytest.mark.parametrize(
    "prose",
    [
        "It fails on 1.10.2 and works on 1.9.4.",
        "Downgrading from 1.10.2 to 1.9.4 makes the error go away.",
        "I am unhappy with 1.10.2, unlike 1.9.4.",
        "| Julia | |\n| - | - |\n| 1.9.4 | \U0001f389 |\n| 1.10.2 | \U0001f41b |",
    ],
)
def test_runs_decide_which_version_has_a_bare_failure(project, prose):
    report(project, prose=prose, shown="")
    found = triage(project, until="bisect")
    assert changes(found) == [("introduced", "1.10.0", "1.10.1", []), ("fixed", "1.10.2", "1.10.3", [])]
    assert [line.split()[0] for line in found["answer"]] == ["Confirmed:", "The", "Fixed", "Introduced"]


@pytest.mark.parametrize(
    ("prose", "code"),
    [
        ("On Julia 1.10.4 the following throws an error:", 'error("cannot parse that")'),
        ("On Julia 1.10.4 `error` throws:", 'error("<paste the attached file here>")'),
        ("On Julia 1.10.4 this hangs at `close`:", "hang()\nclose(1)"),
        ("On Julia 1.10.4 this throws:", 'println(before("1.12") and error("MethodError: too old"))'),
        ("It throws on 1.10.4, but works on 1.9.4.", 'println(before("1.10") and error("MethodError: too old"))'),
    ],
)
def test_a_bare_claim_that_nothing_bears_out_is_only_told(project, prose, code):
    report(project, code, prose, "")
    found = triage(project, status=1)
    assert "may not be the reporter's bug" in found["answer"][0]
    assert "symptom" in found["missing"]
    assert "### Evidence" in project.said
    assert "has the bug" not in project.said


def test_a_bare_crash_in_the_accused_call_is_confirmed(project):
    report(project, 'spin = lambda: crash(11, "spin")\nspin()', "On Julia 1.10.4 `spin` crashes.", "")
    assert triage(project, until="confirm")["outcome"] == "crash"


def test_only_the_sides_of_a_change_wait_for_a_whole_timeout(project):
    report(project, 'println(before("1.10.4") and hang())', "It hangs on Julia 1.9.4.", "")
    assert changes(triage(project, until="bisect")) == [("fixed", "1.10.3", "1.10.4", [])]
    assert {run.version for run in project.launcher.launched if run.has_hung and run.timeout == 60} == {
        "1.9.4",
        "1.10.3",
    }


def transcript(project, typed, shown, title="The displayed total is off"):
    project.write("bug.md", f"# {title}\n\nOn Julia 1.10.2:\n```julia\njulia> {typed}\n{shown}\n```\n")


def test_a_new_display_of_the_same_value_is_no_fix(project):
    transcript(project, "list([1, 2])", "[1, 2]")
    found = triage(project, until="bisect")
    assert [change[:3] for change in changes(found)] == [("changed", "1.10.4", "1.12.5")]
    assert "gives the same value, and displays it in another way" in found["answer"][1]
    assert "ixed" not in project.said
    assert set(verdicts(project.run(status=0)).values()) == {"reproduced"}


def test_a_new_display_is_the_fix_of_a_report_about_the_display(project):
    transcript(project, "list([1, 2])", "[1, 2]", "Printing a list gives the wrong brackets")
    assert [change[:3] for change in changes(triage(project, until="bisect"))] == [("fixed", "1.10.4", "1.12.5")]


def test_a_transcript_is_searched_as_a_plain_script(project):
    transcript(project, 'list([1, 2 + before("1.10.3")])', "[1, 3]")
    found = triage(project, until="bisect")
    assert (found["host"], changes(found)) == ("julia", [("fixed", "1.10.2", "1.10.3", [])])
    assert sum(any(word.endswith("repl.jl") for word in one.argv) for one in project.launcher.commands) == 1


def test_a_version_on_which_only_another_value_differs_still_has_it(project):
    typed = 'int(before("1.10"))\n0\n\njulia> int(before("1.10.3"))\n1\n\njulia> abs(2)'
    transcript(project, typed, "2")
    found = triage(project, until="bisect")
    assert changes(found) == [("fixed", "1.10.2", "1.10.3", [])]
    assert found["script"].endswith('\ndisplay(int(before("1.10.3")))\n')
    assert 'only about `int(before("1.10.3"))`' in project.said


def test_a_value_on_the_way_to_a_bare_failure_confirms_nothing(project):
    project.write("bug.md", "This crashes on Julia 1.10.2:\n```julia\njulia> abs(2)\n2\n\njulia> abs(3)\n```")
    assert triage(project, status=1)["outcome"] == "error"


def test_a_write_up_only_names_a_variable_that_may_be_private(project):
    report(project)
    values = ["DB=postgres://u:dummypw@db/x", "MY_TOKEN=dummy123456", "DATA=/srv/acme corp/a.csv", "GROUP=gpu"]
    triage(project, *(f"--env={value}" for value in values), until="confirm")
    assert "your own values of DATA, DB, MY_TOKEN\nenv GROUP=gpu julia" in project.said
    assert not re.search("dummy|acme", project.said)


def test_values_that_may_be_the_right_ones_confirm_nothing_where_it_works(project):
    text = 'It fails on 1.10.4, but on 1.9.4 it works:\n```julia\njulia> int(before("1.10"))\n1\n```'
    project.write("bug.md", text)
    found = triage(project, status=1)
    assert (found["status"], found["changes"], found["entry"]) == ("unconfirmed", [], None)
    assert set(project.launcher.ran) == {"1.10.4"}


@pytest.mark.parametrize("stop_after", range(5, 36, 3))
def test_a_spent_budget_tells_every_run_and_what_is_left(project, stop_after):
    report(project)
    project.launcher.stop_after = stop_after
    found = triage(project, "-j1", until="bisect")
    table = "".join(line for line in project.said.split("\n") if line.startswith("|"))
    assert [version for version in set(project.launcher.ran) if version not in table] == []
    is_open = len(found["changes"]) < 2
    assert any(line.startswith("Left to search") for line in found["untried"]) == is_open
    assert "No version that was tried" not in project.said


def test_a_fix_of_the_report_s_own_day_hides_nothing(project, dated):
    code = 'println(PACKAGES["Leaf"] in ("1.2.0", "1.3.0") and error("KeyError: key 7 not found"))'
    report(project, f'"""\nusing Leaf\n"""\n{code}', "Date: 2024-04-15")
    found = triage(project, "--registry", dated.path, until="bisect")
    assert "with Leaf 1.3.0" in found["answer"][0]
    assert changes(found) == [("introduced", "1.1.0", "1.2.0", []), ("fixed", "1.3.0", "1.4.0", [])]


def test_a_registry_that_is_none_stops_it_at_once(project):
    project.write("elsewhere/notes.txt", "")
    report(project, "using Leaf")
    found = triage(project, "--registry", "elsewhere", status=3)
    assert (found["status"], found["missing"], project.launcher.ran) == ("incomplete", [], [])
    assert "elsewhere" in project.last.stderr
    assert "reporter" not in project.said


def test_a_package_in_a_reply_needs_no_registry(project):
    reply = "\ntwo commented on Mar 5, 2024\n\nA smaller example:\n```julia\nusing Leaf\nonly([])\n```"
    project.write("bug.md", report(project).read_text() + reply)
    assert triage(project, "--registry", project.write("none/notes.txt", "").parent, until="confirm")["cells"]


def test_an_installer_that_gives_nothing_stops_it_at_once(project):
    report(project)
    project.installer.failing = set(project.installer.channels)
    assert triage(project, status=3)["missing"] == []
    assert len(list(project.path.glob("results/triage-bug/runs/*/result.json"))) == 1


def test_the_flags_that_hide_it_are_a_workaround(project):
    report(
        project,
        'println(before("1.10.3") and all([one != "-O0" for one in FLAGS]) and error("KeyError: key 7 not found"))',
    )
    found = triage(project, until="explain")
    conditions = {one["flags"][0]: one["verdict"] for one in found["changes"][0]["explanation"]["conditions"]}
    assert conditions.pop("-O0") == "clean"
    assert set(conditions.values()) == {"reproduced"}
    assert not {"--threads=1", "--compiled-modules=no"} & conditions.keys()
    assert "A workaround: start Julia with `-O0`." in project.said


def write_ups(project):
    report(project, 'error("KeyError: key 7 not found" if before("1.10.3") else "another")')
    cell = triage(project)["cells"][0]
    project.jlrepro("bisect", "bug", "--julia", "1.10", "--explain", "--out", "b")
    project.jlrepro(*cell["rerun"][1:], "--out", "r", status=None)
    return [project.said, *((project.path / file).read_text("utf-8") for file in ("b/bisect.md", "r/replay.md"))]


def test_one_write_up_can_be_pasted_as_it_is(project):
    for text in write_ups(project):
        headings = re.findall(r"(?m)^### (\w+)", text)
        assert [word for word in headings if word in ("Script", "Runs", "Evidence", "To")] == [
            "Script",
            "Runs",
            "Evidence",
            "To",
        ]
        assert re.search(r"(?m)^julia \+1\.\d+\.\d --startup-file=no bug\.jl$", text)
        assert not re.search(r"(?m)^###.*\n\n(?:###|\Z)|```\w*\n```", text)
        assert not re.search(r"'match'|'expect'|signature|no-match|\(\?|\\[sw]|--explain|jlrepro", text)
        assert str(project.path.parent) not in text


def test_a_hang_is_borne_out_by_a_release_on_which_the_script_ends(project, dated):
    code = '"""\nusing Leaf\n"""\nprintln(PACKAGES["Leaf"] != "1.4.0" and hang())'
    report(project, code, "Date: 2024-03-25\n\nIt hangs.", "")
    found = triage(project, "--registry", dated.path, until="bisect")
    assert changes(found)[-1] == ("fixed", "1.3.0", "1.4.0", [])


def test_where_its_day_s_registry_does_not_resolve_its_day_s_release_is_still_tried(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", deps={"Late": "1"})
    own_registry.release("Late", "1.0.0", "2024-03-01")
    own_registry.release("Leaf", "2.0.0", "2024-04-01")
    code = '"""\nusing Leaf\n"""\nprintln(PACKAGES["Leaf"] == "1.0.0" and error("no luck"))'
    report(project, code, "Date: 2024-02-01\n\nIt throws an ErrorException.", "")
    found = triage(project, "--registry", own_registry.path, "--match", "no luck", until="confirm")
    assert "with Leaf 1.0.0" in found["answer"][0]
    assert len(set(project.launcher.ran)) == 1
