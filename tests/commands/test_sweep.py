"""Sweeps through the fake runner, whose default branches are their newest releases. All reports are model-written."""

import json
import re

import pytest
from msgspec.structs import replace

from harness.base.errors import NetworkFault, RuledOut
from harness.matrix.load import load
from harness.matrix.model import PackageSpec
from harness.packages.resolver import Resolver
from harness.process import sandbox
from harness.sweep import turns
from support.project import verdicts
from support.trackers import Issues

pytestmark = pytest.mark.slow

ERROR = "KeyError: key 7 not found"
ALWAYS, NEVER, UNTIL_1_10_3 = "True", "False", 'before("1.10.3")'
REPOSITORY = "https://github.com/o/Old"


def text(when, error=ERROR, title="It throws", prose="On Julia 1.10.2:", otherwise="None"):
    code = f'println(error("{error}") if {when} else {otherwise})'
    return f"# {title}\n\n{prose}\n\n```julia\n{code}\n```\n\n```\nERROR: {error}\n```\n"


def file(project, name, *words, **keys):
    return project.write(f"reports/{name}.md", text(*words, **keys))


def sweep(project, *words, source="reports", until="bisect", status=0, **env):
    """Each report's JSON, by the last part of its source."""
    project.launcher.ran.clear()
    project.launcher.launched.clear()
    words = [source, "--json", "--no-sandbox", "-j1", "--until", until, *words]
    project.last = project.jlrepro("triage", *words, status=status, **env)
    printed = json.loads(project.last.stdout)
    assert printed["format"] == 1
    return {re.split(r"[/\\]", one["source"])[-1].removesuffix(".md"): one for one in printed["reports"]}


def states(found):
    return {name: one["state"] for name, one in found.items()}


def entries(project):
    return load(project.path / "matrix.yaml").reproducers


def test_each_report_gets_its_state_and_only_the_open_ones_are_watched(project):
    file(project, "9", UNTIL_1_10_3)
    file(project, "10", ALWAYS)
    file(project, "11", NEVER)
    project.write("reports/12.md", "It crashes all the time.")
    found = sweep(project)
    assert list(states(found).items()) == [("9", "fixed"), ("10", "open"), ("11", "unconfirmed"), ("12", "incomplete")]
    assert (found["9"]["release"], found["12"]["missing"]) == ("Julia 1.10.3", ["script"])
    single = project.jlrepro("triage", "reports/9.md", "--json", "--no-sandbox", "--until=bisect", "-m", "other.yaml")
    single = json.loads(single.stdout)
    assert single.keys() < found["9"].keys()
    assert (single["changes"], single["answer"]) == (found["9"]["changes"], found["9"]["answer"])
    assert [(name, entry.sandbox) for name, entry in entries(project).items()] == [("10", True)]
    page = (project.path / "results" / "sweep.md").read_text("utf-8")
    assert "**4 reports: 1 fixed, 1 open, 1 unconfirmed, 1 incomplete.**" in page
    assert page.index("## Fixed") < page.index("## Still open") < page.index("Ask for a script that shows it")
    assert (project.path / found["9"]["write_up"]).read_text("utf-8") in page


@pytest.mark.parametrize(
    ("otherwise", "state", "said"),
    [
        ("renamed_function()", "incomplete", "Its script no longer runs on Julia 1.12.5"),
        ('error("MethodError: no method matching f()")', "open", "It fails in another way on Julia 1.12.5"),
        ("crash()", "open", "It fails in another way"),
        ("hang()", "open", "It fails in another way"),
    ],
)
def test_a_script_that_fails_otherwise_is_not_fixed(project, otherwise, state, said):
    file(project, "1", UNTIL_1_10_3, otherwise=otherwise)
    (found,) = sweep(project).values()
    assert (found["state"], found["release"]) == (state, None)
    assert found["summary"].startswith(said)
    assert found["missing"] == ([] if state == "open" else ["script"])
    if state == "open":
        assert [cell["verdict"] for cell in project.run("--no-sandbox", "--julia", "1.12.5", status=0)] == [
            "reproduced"
        ]


def test_a_newest_julia_that_cannot_be_had_fixes_nothing_and_is_tried_again(project):
    file(project, "1", UNTIL_1_10_3)
    project.installer.failing.add("1.12.5")
    assert states(sweep(project)) == {"1": "incomplete"}
    project.installer.failing.clear()
    assert states(sweep(project)) == {"1": "fixed"}


def test_a_bug_that_only_became_rarer_is_open(project):
    file(project, "1", f"{UNTIL_1_10_3} or TIMES % 3 == 0")
    assert states(sweep(project, until="confirm")) == {"1": "open"}


def test_an_access_out_of_bounds_that_is_survived_is_not_fixed(project):
    code = 'println("--check-bounds=yes" in FLAGS and error("BoundsError: attempt to access"))\n'
    code += f"println({UNTIL_1_10_3} and crash())"
    project.write("reports/1.md", f"On Julia 1.10.2:\n```julia\n{code}\n```\nsignal (11): Segmentation fault")
    assert states(sweep(project, until="confirm")) == {"1": "open"}


@pytest.mark.parametrize(
    ("first", "last", "state"),
    [("1", f"2 if {UNTIL_1_10_3} else 3", "fixed"), (f"1 if {UNTIL_1_10_3} else 5", "2", "open")],
)
def test_of_several_values_only_a_change_of_the_last_is_a_fix(project, first, last, state):
    session = f"julia> abs({first})\n1\n\njulia> abs({last})\n2"
    project.write("reports/1.md", f"# Wrong result\nOn Julia 1.10.2:\n```julia\n{session}\n```")
    assert states(sweep(project)) == {"1": state}
    page = (project.path / "results" / "sweep.md").read_text("utf-8")
    assert ("No right value was found in the report" in page) == (state == "fixed")
    if state == "open":
        assert "Of its values, only abs(2) was followed" in page
        assert [cell["verdict"] for cell in project.run("--no-sandbox", status=0)] == ["reproduced"]


def test_a_value_that_the_title_is_not_about_fixes_nothing(project):
    session = f"julia> abs(1)\n1\n\njulia> round(2 if {UNTIL_1_10_3} else 3)\n2"
    project.write("reports/1.md", f"# Wrong result of `abs`\nOn Julia 1.10.2:\n```julia\n{session}\n```")
    (found,) = sweep(project, until="confirm").values()
    assert (found["state"], found["script"]) == ("open", "display(abs(1))\n")


@pytest.mark.parametrize("words", ["I expected 5.", "It should be 5.", "The correct result is 5.", "Expected: 5"])
@pytest.mark.parametrize(("later", "state"), [(3, "open"), (5, "fixed")])
def test_a_wrong_value_must_become_the_right_one_if_the_report_gives_that(project, words, later, state):
    session = f"julia> abs(2 if {UNTIL_1_10_3} else {later})\n2"
    project.write("reports/1.md", f"# Wrong result\nOn Julia 1.10.2:\n```julia\n{session}\n```\n{words}")
    assert states(sweep(project, until="confirm")) == {"1": state}


def test_another_script_of_the_thread_keeps_it_open(project):
    reply = f'@someone wrote:\nHere is a smaller example:\n```julia\nprintln(error("{ERROR}"))\n```'
    project.write("reports/1.md", f"{text(UNTIL_1_10_3)}\n{reply}")
    (found,) = sweep(project).values()
    assert (found["state"], found["release"]) == ("open", None)
    assert any(line.startswith("But another script of the report still shows it") for line in found["answer"])
    assert [cell["verdict"] for cell in project.run("--no-sandbox", status=0)] == ["reproduced"]


def about_leaf(project, when, otherwise="None"):
    """The fake runner's Python takes the `using` line for a text."""
    project.write("reports/1.md", text(when, otherwise=otherwise).replace("println", '"""\nusing Leaf\n"""\nprintln'))


def test_a_pass_on_the_newest_julia_does_not_make_up_for_the_report_s_own(project, dated):
    about_leaf(project, 'before("1.11")')
    project.installer.failing.add("1.10.4")
    assert states(sweep(project, "--registry", dated.path, until="confirm")) == {"1": "incomplete"}
    project.installer.failing.clear()
    (found,) = sweep(project, "--registry", dated.path, until="confirm").values()
    assert (found["state"], "on Julia 1.10.4, still has it" in found["summary"]) == ("open", True)
    assert entries(project)["1"].julia[0].name == "1.10"

    about_leaf(project, UNTIL_1_10_3, otherwise='before("1.11") and crash()')
    (found,) = sweep(project, "--registry", dated.path, until="confirm").values()
    assert (found["state"], found["summary"][:40]) == ("open", "It fails in another way on Julia 1.10.4 ")


@pytest.mark.parametrize(("fault", "state"), [(NetworkFault, "open"), (RuledOut, "fixed")])
def test_a_branch_that_cannot_be_resolved_on_the_report_s_julia(project, dated, monkeypatch, fault, state):
    resolve = Resolver.resolve

    def with_a_mended_branch(resolver, request, *rest):
        if request.packages["Leaf"].url:
            if request.julia.version == "1.10.4":
                raise fault("it cannot be had")
            request = replace(request, packages={"Leaf": PackageSpec("1.1.0", "1.1.0")})
        return resolve(resolver, request, *rest)

    monkeypatch.setattr(Resolver, "resolve", with_a_mended_branch)
    about_leaf(project, 'PACKAGES["Leaf"] != "1.1.0"')
    assert states(sweep(project, "--registry", dated.path, until="confirm")) == {"1": state}


def test_a_release_that_could_not_be_had_is_searched_later(project):
    file(project, "1", UNTIL_1_10_3)
    project.installer.failing.add("1.10.3")
    assert sweep(project)["1"]["summary"] == "Fixed no later than Julia 1.10.4."
    project.installer.failing.clear()
    assert sweep(project)["1"]["summary"] == "Fixed in Julia 1.10.3."


def test_errors_that_say_little_are_duplicates_only_with_the_same_code(project):
    for name, when in enumerate([ALWAYS, "1 + 1", ALWAYS]):
        file(project, name, when, error="StackOverflowError: here")
    assert [bool(one["same_as"]) for one in sweep(project).values()] == [False, False, True]


def test_a_sweep_knows_its_entries_without_its_results(project):
    file(project, "1", ALWAYS)
    sweep(project, "--out", "reports")
    before = (project.path / "matrix.yaml").read_bytes()
    assert list(sweep(project, "--out", "reports")) == ["1"]
    for name in ("sweep.md", "sweep.html", "sweep.json"):
        (project.path / "reports" / name).unlink()
    sweep(project, source=project.path / "reports")
    assert (project.path / "matrix.yaml").read_bytes() == before
    file(project, "1", UNTIL_1_10_3)
    sweep(project, "--out", "elsewhere")
    assert [(name, entry.bug.affects) for name, entry in entries(project).items()] == [("1", ())]


def test_a_registry_that_is_gone_stops_only_the_reports_that_need_it(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01")
    about_leaf(project, ALWAYS)
    sweep(project, "--registry", own_registry.path, until="confirm")
    file(project, "2", UNTIL_1_10_3)
    (own_registry.path / ".git" / "HEAD").write_text("damaged")
    found = sweep(project, "--registry", own_registry.path, until="confirm", status=3)
    assert states(found) == {"1": "incomplete", "2": "fixed"}


def test_no_path_of_this_machine_is_on_the_page(project):
    file(project, "1", UNTIL_1_10_3, otherwise='error("cannot use " + str(WORK))')
    sweep(project, until="confirm")
    page = (project.path / "results" / "sweep.md").read_text("utf-8")
    assert ("cannot use" in page, str(project.store) in page) == (True, False)


def test_a_bug_in_nightly_alone_is_not_fixed_by_an_older_release(project):
    project.installer.channels["nightly"] = "1.13.0"
    file(project, "1", 'not before("1.13")', prose="On Julia 1.13.0-DEV.5:")
    file(project, "2", 'before("1.13")')
    found = sweep(project)
    assert states(found) == {"1": "open", "2": "fixed"}
    assert (found["2"]["summary"], found["2"]["release"]) == (
        "Fixed in Julia's nightly build, but not yet released.",
        None,
    )
    assert states(sweep(project, "--julia", "1.10.0..1.10.4"))["1"] == "open"


def test_duplicates_share_their_failure_and_their_boundaries(project):
    window = f'{UNTIL_1_10_3} and not before("1.10.1")'
    file(project, "1", window)
    file(project, "2", UNTIL_1_10_3)
    file(project, "3", window, error="DomainError with -1")
    file(project, "4", window, error="KeyError: key 8 not found", prose="On Julia 1.10.1:")
    file(project, "5", ALWAYS)
    file(project, "6", "1 + 1")
    file(project, "7", window)
    pairs = {name: one["same_as"] for name, one in sweep(project).items() if one["same_as"]}
    assert {name: source[-4:] for name, source in pairs.items()} == {"4": "1.md", "6": "5.md", "7": "1.md"}
    assert "This looks like a duplicate of `5.md`" in (project.path / "results" / "sweep.md").read_text("utf-8")
    unsearched = sweep(project, "--out", "other", until="confirm")
    assert [one["same_as"] for one in unsearched.values()] == [None] * 7


@pytest.mark.parametrize(
    ("keys", "purpose"),
    [
        ({"title": "[Feature] keys for everything"}, "request"),
        ({"title": "Support symbols as keys"}, "request"),
        ({"title": "How do I look up a key?"}, "question"),
        ({"prose": "Labels: enhancement"}, "request"),
    ],
)
def test_requests_and_questions_cost_no_run(project, keys, purpose):
    file(project, "1", ALWAYS, **keys)
    project.installer.offer = None
    (found,) = sweep(project).values()
    assert (found["state"], found["purpose"], found["missing"], project.launcher.ran) == ("incomplete", purpose, [], [])


def test_all_get_the_cheap_pass_before_any_search_and_the_fixed_are_searched_first(project):
    file(project, "1", 'not before("1.10.1")', error="DomainError with 1")
    file(project, "2", UNTIL_1_10_3, error="DomainError with 2")
    file(project, "3", ALWAYS, error="DomainError with 3")
    sweep(project)
    runs = [(re.search(r"with (\d)", one.script)[1], one.version) for one in project.launcher.launched]
    searched = [place for place, (_, version) in enumerate(runs) if version not in ("1.10.2", "1.12.5")]
    assert {number for number, version in runs[: searched[0]] if version == "1.12.5"} == {"1", "2", "3"}
    assert runs[searched[0]][0] == "2"


def test_one_report_s_trouble_stops_no_other(project, monkeypatch):
    project.write("reports/1.md", "It hangs on Julia 1.10.2.\n```julia\nhang()\n```")
    (project.path / "reports" / "2.md").write_bytes(bytes(range(256)) * 40)
    project.write("reports/3.md", "x" * 10_000_001)
    project.write("reports/4.md", "")
    file(project, "5", UNTIL_1_10_3)
    found = sweep(project)
    assert states(found) == {"1": "unconfirmed", "2": "incomplete", "3": "incomplete", "4": "incomplete", "5": "fixed"}
    assert "larger than 10 MB" in found["3"]["summary"]

    file(project, "0", ALWAYS)
    real = turns.findings_on
    monkeypatch.setattr(turns, "findings_on", lambda *given: 1 / 0 if given[1].name == "0" else real(*given))
    file(project, "6", ALWAYS)
    found = sweep(project, status=3)
    assert (found["0"]["is_pending"], found["6"]["state"]) == (True, "open")
    assert "internal error in jlrepro: ZeroDivisionError" in found["0"]["summary"]


def test_a_second_sweep_runs_only_what_has_changed(project):
    file(project, "1", 'before("1.13")')
    file(project, "2", UNTIL_1_10_3, error="DomainError with 2")
    file(project, "3", NEVER, error="DomainError with 3")
    first = sweep(project)
    assert (sweep(project), project.launcher.ran) == (first, [])
    sweep(project, "-m", "other/matrix.yaml")
    assert (list(load(project.path / "other" / "matrix.yaml").reproducers), project.launcher.ran) == (["1"], [])

    file(project, "3", ALWAYS, error="DomainError with 3")
    assert states(sweep(project)) == {"1": "open", "2": "fixed", "3": "open"}
    assert all("with 3" in one.script for one in project.launcher.launched)

    project.installer.channels |= {"release": "1.12.5"}
    assert [cell["verdict"] for cell in project.run("--no-sandbox", status=0)] == ["reproduced"] * 2
    project.installer.channels |= {"1.13.0": "1.13.0", "release": "1.13.0"}
    assert [cell["reproducer"] for cell in project.run("--no-sandbox", status=1) if cell["surprise"]] == ["1"]
    found = sweep(project)
    assert (states(found), found["1"]["release"]) == ({"1": "fixed", "2": "fixed", "3": "open"}, "Julia 1.13.0")
    assert {one.version for one in project.launcher.launched if "with" in one.script} == {"1.13.0"}
    after = verdicts(project.run("--no-sandbox", status=0), lambda cell: cell["reproducer"])
    assert list(after.items()) == [("3", "reproduced"), ("1", "clean")]  # only the entry that changed has moved


def test_an_entry_follows_its_report_unless_the_user_has_edited_it(project):
    file(project, "1", ALWAYS)
    sweep(project)
    file(project, "1", "1 + 1")
    sweep(project)
    script = project.path / "reproducers" / "1.jl"
    assert (list(entries(project)), "1 + 1" in script.read_text()) == (["1"], True)
    script.write_text("mine")
    file(project, "1", "2 + 2")
    assert (sweep(project)["1"]["entry"], script.read_text()) == ("1-2", "mine")


@pytest.mark.parametrize("share", [0.1, 0.4, 0.7, 0.95])
def test_it_resumes_after_an_interrupt_and_repeats_no_run(project, share):
    for number, when in enumerate([UNTIL_1_10_3, ALWAYS, 'not before("1.10.1")']):
        file(project, number, when, error=f"DomainError with {number}")
    whole = sweep(project, "--out", "whole", "-m", "whole/matrix.yaml")
    needed = len(project.launcher.ran)
    project.launcher.ran.clear()
    project.launcher.stop_after, project.launcher.is_interrupted = int(share * needed), True
    project.jlrepro("triage", "reports", "--no-sandbox", "-j1", "--until=bisect", status=130)
    assert "3 reports" in (project.path / "results" / "sweep.md").read_text("utf-8")
    project.launcher.stop_after = None
    resumed = sweep(project)
    assert int(share * needed) + len(project.launcher.ran) == needed
    assert [one["answer"] for one in resumed.values()] == [one["answer"] for one in whole.values()]


@pytest.mark.parametrize("runs", [0, 3, 6, 7, 10])
def test_a_turn_that_runs_out_of_time_claims_no_more_than_it_knows(project, runs):
    file(project, "1", UNTIL_1_10_3)
    project.launcher.stop_after = runs
    (found,) = sweep(project, status=None).values()
    is_settled = project.launcher.ran.count("1.12.5") >= 4
    assert (found["state"], found["release"]) == ("fixed" if is_settled else "incomplete", None)
    assert (project.last.returncode, "goes on with them" in project.last.stderr) == (0 if is_settled else 3, True)
    project.launcher.stop_after = None
    assert sweep(project)["1"]["release"] == "Julia 1.10.3"


def test_shards_are_merged_into_one_page(project):
    for number in range(5):
        file(project, number, ALWAYS if number < 2 else NEVER)
    shards = [sweep(project, "--shard", f"{number}/2") for number in (1, 2)]
    assert [list(shard) for shard in shards] == [["0", "2", "4"], ["1", "3"]]
    assert (
        "have 3 reports, and the tracker 5"
        in project.jlrepro("report", "results/shard-1", "--out", "part", status=3).stderr
    )
    for _ in range(2):
        said = project.jlrepro("report", "results").stdout
        assert "5 reports: 0 fixed, 2 open, 3 unconfirmed" in said
        assert "1.md: Likely the same as 0.md." in said
    file(project, "0", UNTIL_1_10_3)
    sweep(project)
    project.jlrepro("report", "results", status=3)
    assert "5 reports: 1 fixed" in (project.path / "results" / "sweep.md").read_text("utf-8")
    assert sorted(entries(project)) == ["0", "1"]


def test_labels_and_a_limit_in_a_folder(project):
    file(project, "1", NEVER, prose="**Labels:** `bug`, GPU")
    project.write("reports/2.md", "title:\tNo luck\nstate:\tOPEN\nlabels:\tbug\n--\nIt fails.")
    project.write("reports/3.md", "title:\tNo luck\nstate:\tCLOSED\nlabels:\tbug\n--\nIt fails.")
    file(project, "4", NEVER)
    assert list(sweep(project, "--label", "BUG")) == ["1", "2"]
    assert list(sweep(project, "--label", "bug", "--label", "gpu")) == list(sweep(project, "--limit", "1")) == ["1"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["reports", "--label", "bug"], "no report in reports has the label 'bug'"),
        (["reports", "--limit", "0"], "--limit"),
        (["reports", "--shard", "3/2"], "is not a share"),
        (["reports", "--name", "x"], "--name is for a single report"),
        (["reports/1.md", "--limit", "1"], "--limit is for a folder"),
        (["empty"], "holds no files"),
        (["https://github.com/o/r/issues?q=is:open+author:x"], "choose with --label"),
        (["reports", "--out", "mine"], "is in the way"),
    ],
)
def test_what_is_refused_before_any_run(project, words, said):
    file(project, "1", ALWAYS)
    project.write("empty/.hidden", "")
    project.write("mine/sweep.md", "My notes")
    assert said in project.jlrepro("triage", *words, "--no-sandbox", status=2).stderr
    assert project.launcher.ran == []


def test_without_a_sandbox_nothing_is_run(project, monkeypatch):
    file(project, "1", ALWAYS)
    monkeypatch.setattr(sandbox, "what_is_lacking", lambda: sandbox.SandboxLack("this is a test"))
    assert "nothing was run: there is no sandbox" in project.jlrepro("triage", "reports", status=2).stderr
    assert project.launcher.ran == []


@pytest.fixture
def issues(project):
    server = Issues()
    project.env |= {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": "hush-hush-token"}
    yield server
    server.close()


def test_a_repository_through_its_pages_redirects_and_limits(project, issues):
    issues.add(1, text(UNTIL_1_10_3), ["bug"])
    issues.add(2, text(ALWAYS), pull_request={"url": ""})
    issues.add(3, text(ALWAYS), state="closed")
    issues.add(4, "No luck\nIt fails.", ["Bug"], comments=["+1", "+1", "+1", text(ALWAYS)])
    issues.add(5, text(ALWAYS), ["question"], comments=["+1"])
    issues.add(6, "Odd \ud800", body=["no text"], user=None)
    issues.add(7, text(NEVER))
    issues.limits = ["primary", None, None, "last", None, "secondary"]
    issues.faults["/comments"] = [502]
    found = sweep(project, source=REPOSITORY)
    assert states(found) == {"1": "fixed", "4": "open", "5": "incomplete", "6": "incomplete", "7": "unconfirmed"}
    assert (found["4"]["source"], entries(project)["old-4"].issue) == (f"{REPOSITORY}/issues/4",) * 2
    assert (issues.too_early, issues.limits) == ([], [])
    assert {path.split("/")[-2] for path in issues.requests if "/comments" in path} == {"4"}
    assert {headers["Authorization"] for headers in issues.headers} == {"Bearer hush-hush-token"}
    assert not any(b"hush-hush" in path.read_bytes() for path in project.path.rglob("*") if path.is_file())

    issues.requests.clear()
    assert sweep(project, source=REPOSITORY) == found
    assert (issues.count("/comments"), project.launcher.ran) == (0, [])
    issues.add(7, text(NEVER), comments=["Thanks for looking."])
    assert states(sweep(project, source=REPOSITORY)) == states(found)
    assert (issues.count("/comments"), project.launcher.ran) == (1, [])
    assert list(sweep(project, "--label", "bug", source=f"{REPOSITORY}.git")) == ["1", "4"]
    issues.requests.clear()
    assert list(sweep(project, "--limit", "2", source=f"{REPOSITORY}/issues")) == ["6", "7"]
    assert issues.count("page=2") == 0


def test_a_rate_limit_that_outlasts_the_budget(project, issues):
    for number in (1, 2):
        issues.add(number, text(ALWAYS), comments=["+1"])
    issues.add(3, text(UNTIL_1_10_3))
    issues.wait, issues.limits = 100_000, [None, None, "primary"]
    found = sweep(project, source=REPOSITORY, status=3)
    assert [one["is_pending"] for one in found.values()] == [True, True, False]
    assert ("rate limit" in found["2"]["summary"], found["3"]["state"], issues.too_early) == (True, "fixed", [])
    issues.limits = ["primary"]
    assert "rate limit is used up" in project.jlrepro("triage", REPOSITORY, "--no-sandbox", status=3).stderr


def test_a_repository_that_is_not_there_and_one_without_issues(project, issues):
    assert "was not found" in project.jlrepro("triage", "https://github.com/o/No.jl", status=2).stderr
    assert sweep(project, source=REPOSITORY) == {}
