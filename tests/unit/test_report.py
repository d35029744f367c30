import itertools
import json
import re
from xml.etree import ElementTree

import junit_xml
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.base.settings import Terminal
from harness.report import changes, github, junit, markdown, pattern, terminal
from harness.report.digest import digest
from harness.results.machine import Machine, cpu_in
from support.jenkins import assert_jenkins_accepts
from support.results import result, save

HOSTILE = "</script><img src=x onerror=alert(1)>\n::error::x\n  ::stop-commands::y\r"
HOSTILE += "::add-mask::z ##[error]\n````\n@octocat |\x1b[2J"
ANY_TEXT = st.text(st.characters() | st.sampled_from("\x00\x1b\ud800\ufffe<&]>\n"), max_size=30) | st.just(HOSTILE)
VERDICTS = ["reproduced", "clean", "other", "untestable", "skipped"]


@given(st.sampled_from(VERDICTS), ANY_TEXT, ANY_TEXT, st.floats(0, 1e6))
def test_junit_is_well_formed_and_never_loses_a_failure(verdict, reason, evidence, seconds):
    surprise = verdict in ("reproduced", "other")
    cell = result(verdict, name=reason, reason=reason, evidence=evidence, seconds=seconds, surprise=surprise)
    root = ElementTree.fromstring(junit.render([cell]))
    assert_jenkins_accepts(root)
    (suite,) = root
    ((child,),) = (case,) = suite
    assert child.tag == (
        "failure" if surprise else {"untestable": "error", "skipped": "skipped"}.get(verdict, "system-out")
    )
    assert root.get("failures") == str(int(surprise))
    assert set(suite.attrib) == {"name", "tests", "failures", "errors", "skipped", "time"}
    assert set(case.attrib) == {"name", "classname", "time"}
    assert re.fullmatch(r"\d+\.\d{3}", suite.get("time"))


def every_verdict(name):
    return [
        result(verdict, f"1.{minor}.0", name=name, surprise=surprise, seconds=1234.56789)
        for minor, (verdict, surprise) in enumerate(itertools.product(VERDICTS, [False, True]))
    ]


@pytest.mark.parametrize(
    ("cells", "problems", "suites"),
    [
        pytest.param(every_verdict("a"), [], ["a"], id="every verdict"),
        pytest.param(every_verdict("a") + every_verdict("b"), [], ["a", "b"], id="several suites"),
        pytest.param([result()], ["cut short", HOSTILE], ["bug", "unreadable"], id="unreadable files"),
        pytest.param([], ["cut short"], ["unreadable"], id="only unreadable files"),
        pytest.param([], [], [], id="empty run"),
    ],
)
def test_jenkins_accepts_the_junit(cells, problems, suites):
    root = ElementTree.fromstring(junit.render(cells, problems))
    assert_jenkins_accepts(root)
    assert [suite.get("name") for suite in root] == suites
    assert int(root.get("tests")) == len(root.findall("*/testcase")) == len(cells) + len(problems)
    assert int(root.get("failures")) == len(root.findall("*/*/failure"))
    assert int(root.get("errors")) == len(root.findall("*/*/error"))


def test_jenkins_rejects_what_junit_xml_writes_by_itself():
    suite = junit_xml.TestSuite("bug", [junit_xml.TestCase("cell", elapsed_sec=1.23456)])
    root = ElementTree.fromstring(junit_xml.to_xml_report_string([suite]))
    with pytest.raises(AssertionError, match="may not have disabled"):
        assert_jenkins_accepts(root)
    for element in root.iter():
        element.attrib.pop("disabled", None)
    with pytest.raises(AssertionError, match=r"has the time '1\.23456'"):
        assert_jenkins_accepts(root)


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        ("<report/>", "<report> is unknown"),
        ('<testsuites><testcase name="a"/></testsuites>', "may not hold <testcase>"),
        ("<testsuites>words</testsuites>", "may not hold text"),
        ('<testsuite name="a" tests="0" failures="0"/>', "lacks errors"),
        ('<testsuites time="1e-05"/>', "has the time"),
        ('<testsuites time="-1.000"/>', "has the time"),
        ('<testcase name="a"><failure output="x"/></testcase>', "may not have output"),
        ('<flakyError type="a"><system-out/><stackTrace/></flakyError>', "out of order"),
    ],
)
def test_jenkins_rejects_other_shapes(document, complaint):
    with pytest.raises(AssertionError, match=complaint):
        assert_jenkins_accepts(ElementTree.fromstring(document))


def grid(is_broken):
    axes = itertools.product(["linux", "win"], ["1.9.4", "1.10.0", "1.10.1"], ["0.11.12", "0.11.19", "0.11.20"])
    return [result(is_broken(*cell) or "clean", cell[1], cell[0], Enzyme=cell[2]) for cell in axes]


@pytest.mark.parametrize(
    ("is_broken", "sentence"),
    [
        (
            lambda os, julia, enzyme: os == "win" and julia != "1.9.4" and enzyme != "0.11.20" and "reproduced",
            "hangs only on win with Julia 1.10.0 to 1.10.1 and Enzyme 0.11.12 to 0.11.19, of the 18 cells judged",
        ),
        (
            lambda os, julia, _: "untestable" if os == "linux" else julia == "1.9.4" and "reproduced",
            "hangs only with Julia 1.9.4, of the 9 cells judged; 9 other cells could not tell",
        ),
        (
            lambda os, julia, _: {"1.10.0": "other"}.get(julia, os == "win" and "reproduced"),
            "hangs only on win, of the 12 cells judged; 6 other cells could not tell",
        ),
        (
            lambda os, julia, _: (os, julia) in [("win", "1.9.4"), ("linux", "1.10.1")] and "reproduced",
            "hangs only on linux with Julia 1.10.1, or on win with Julia 1.9.4, of the 18 cells judged",
        ),
        (lambda *_: "reproduced", "hangs on all 18 cells judged"),
        (lambda *_: None, "does not reproduce on any of the 18 cells judged"),
        (lambda *_: "untestable", "no cell showed whether it has the bug"),
    ],
)
def test_the_sentence(is_broken, sentence):
    assert pattern.sentence(grid(is_broken)) == sentence


def test_a_range_does_not_span_a_version_that_was_not_judged():
    cells = [result(v, f"1.10.{n}") for n, v in enumerate(["reproduced", "untestable", "reproduced", "clean"])]
    assert "only with Julia 1.10.0 or 1.10.2," in pattern.sentence(cells)


def test_failures_are_grouped_by_signature():
    signatures = ["crash: SIGSEGV @ a < b", "crash: SIGSEGV @ x", "crash: SIGSEGV @ b < c", "error: boom"]
    cells = [result("reproduced", f"1.{n}.0", signature=sign) for n, sign in enumerate(signatures)]
    assert [len(group) for group in pattern.failures(cells)] == [2, 1, 1]


@pytest.mark.parametrize(
    ("before", "now", "next_step"),
    [
        ({"version": "1.10.4"}, {"version": "1.10.7"}, "bisect bug --julia 1.10.4..1.10.7"),
        (
            {"packages": {"A": "1.0.0"}},
            {"packages": {"A": "1.2.0"}},
            "bisect bug --julia 1.10.0 --package A=1.0.0..1.2.0",
        ),
        (
            {"packages": {"A": "1.0.0", "B": "1.0.0"}, "started": "2026-03-01T03:00:00Z"},
            {"packages": {"A": "2.0.0"}},
            "bisect bug --julia 1.10.0 --as-of 2026-02-28..2026-03-02",
        ),
        ({"revisions": {"A": "abc"}}, {"revisions": {"A": "def"}}, "bisect bug --julia 1.10.0 --commits A=abc..def"),
        ({}, {}, "run bug --cell bug-linux-julia_1.10.0 --repeat 10"),
    ],
)
def test_a_change_comes_with_the_next_command(before, now, next_step):
    (change,) = changes.since([result(**before)], [result("reproduced", **now), result(julia="1.6.5")])
    assert (change.kind, change.next_step) == ("newly broken", f"jlrepro {next_step}")


def test_a_flipped_verdict_names_a_change_of_cpu():
    def summary(before, now):
        return changes.since([result(machine=before)], [result("reproduced", machine=now)])[0].summary

    old = Machine("Xeon", "Linux 6.1")
    assert summary(old, Machine("EPYC", "Linux 6.1")).endswith("no version moved; the CPU changed from Xeon to EPYC")
    assert "CPU" not in summary(old, Machine("Xeon", "Linux 6.8")) + summary(None, old)


@pytest.mark.parametrize(
    ("cpuinfo", "said"),
    [
        ("cpu family\t: 6\nmodel\t\t: 143\nmodel name\t: Xeon\n\nmodel name\t: Other\n", "Xeon (family 6, model 143)"),
        ("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n", "(implementer 0x41, part 0xd0c)"),
    ],
)
def test_cpus_of_one_name_are_told_apart(cpuinfo, said):
    assert cpu_in(cpuinfo).endswith(said)


def test_an_untestable_night_is_neither_a_break_nor_a_fix():
    assert changes.since([result("reproduced")], [result("untestable")])[0].kind == "changed"
    assert changes.since([result("reproduced")], [result("clean")])[0].kind == "newly fixed"


@given(ANY_TEXT)
def test_text_from_scripts_stays_text(text):
    cell = result(
        "other", name=f"n{text}", variant=text, reason=text, evidence=text, signature=text, issue=f"https://{text}"
    )
    report = digest([cell], None, [text])
    html = MarkdownIt().enable("table").render(markdown.render(report))
    assert "<img" not in html
    assert "@octocat" not in re.sub(r"(?s)<code.*?</code>|href=\S+", "", html)
    shown = terminal.inert(terminal.summary([cell], Terminal()))
    assert not re.search(r"(?m)^\s*::|##\[|[\x1b\r]", shown)


def annotations(text):
    """Of a surprise, an unreadable file and an untestable cell, each with `text` wherever it can be."""
    cells = [result("other", id=f"a{text}", reason=text), result("untestable", id=f"b{text}", reason=text)]
    return github.annotations(digest(cells, None, [text]))


def test_the_annotations():
    assert annotations("-x") == [
        "::error title=a-x::failed, but not with this bug: -x",
        "::warning title=unreadable file::-x",
        "::warning title=1 untestable%2C such as b-x::-x",
    ]


@given(ANY_TEXT)
@example(HOSTILE)
@example("x,file=y::%0A::error::z\u2028\x85")
def test_text_from_scripts_makes_no_workflow_command(text):
    lines = "\n".join(annotations(text)).splitlines()
    title = r"(?:[^%:,]|%25|%3A|%2C)+"
    message = r"(?:[^%]|%25)*"
    for level, line in zip(["error", "warning", "warning"], lines, strict=True):
        assert re.fullmatch(f"::{level} title={title}::{message}", line)
        assert not re.search(r"##\[|[\x00-\x1f]", line)  # the older kind of command may start anywhere in a line


@pytest.mark.parametrize(
    ("text", "in_title", "in_message"),
    [
        ("100%", "100%25", "100%25"),
        ("x%0Ay", "x%250Ay", "x%250Ay"),
        ("x,file=y::z", "x%2Cfile=y%3A%3Az", "x,file=y::z"),
        ("x\r\n::error::y", "x %3A%3Aerror%3A%3Ay", "x ::error::y"),
        ("##[error]x", "## [error]x", "## [error]x"),
        ("\x1b[2Jx", "x", "x"),
    ],
)
def test_annotations_are_escaped(text, in_title, in_message):
    surprise, unreadable, _ = annotations(text)
    assert surprise == f"::error title=a{in_title}::failed, but not with this bug: {in_message}"
    assert unreadable == f"::warning title=unreadable file::{in_message}"


def test_limits_of_summary_and_annotations():
    cells = [result("other", f"1.{n}.0", evidence="\u03bb" * 5000) for n in range(300)]
    report = digest(cells, None, [])
    for limit in (65_000, 3000, 10):
        assert len(markdown.render(report, limit).encode()) <= limit
    assert markdown.render(report).count("<details>") == markdown.render(report).count("</details>") > 0
    assert len(github.annotations(report)) == 10
    assert "291 more" in github.annotations(report)[-1]


def test_report_takes_the_newest_and_names_what_it_cannot_read(project):
    save(project.path / "a", [result("reproduced", surprise=True), result(julia="1.9.4", budget=10, run_seconds=5)])
    save(project.path / "b" / "inner", [result(started="2026-03-02T03:00:00.5Z")])
    project.jlrepro("report", "a", "--out", "out", status=1)
    project.jlrepro("report", "b", "a", "--out", "out", "--previous", "no-such-night", status=0)
    assert "\u2588" * 12 in (project.path / "out" / "summary.md").read_text("utf-8")
    project.write("a/cut/result.json", '{"id": ')
    project.write("a/new/result.json", '{"format": 2}')
    said = project.jlrepro("report", "a", "b", "--out", "out", status=3).stderr
    assert "damaged" in said
    assert "has format 2" in said
    assert len(project.cells("out")) == 2
    assert project.junit("out").get("errors") == "2"


def test_the_smallest_record_of_format_1_opens(project):
    cell = {"id": "x", "run": "r", "started": "2026-12-25T08:00:00Z", "reproducer": "x", "os": "win", "variant": None}
    cell |= {
        "julia": {"requested": "1.10"},
        "packages": {},
        "verdict": "reproduced",
        "outcome": "hang",
        "surprise": False,
    }
    project.write("old/results.json", json.dumps({"format": 1, "cells": [cell | {"from_the_future": 1}]}))
    assert "hangs on the one cell judged" in project.jlrepro("report", "old").stdout
