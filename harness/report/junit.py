"""JUnit XML that Jenkins' schema accepts, whatever a script printed. It is written together with results.json."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from harness.base.text import one_line, printable, shorten
from harness.check.answers import Checked, CheckFinding, blocks_the_release
from harness.report import check, wording
from harness.results import folder, own_files
from harness.results.record import Result
from harness.verdict.testsets import Testset

_ALL_EVIDENCE = 20_000_000  # GitLab drops a file over 30 MB


def render(results: list[Result], problems: Sequence[str] = (), checked: Checked | None = None) -> bytes:
    """`problems` are result files that could not be read. Each is an error, since it may have held a failure."""
    count = len(results) + sum(bool(testset.failures) for result in results for testset in result.tests)
    room = max(200, _ALL_EVIDENCE // 5 // max(1, count))  # escaping can take five bytes for a character
    root = ElementTree.Element("testsuites", name="jlrepro")
    for name, group in wording.by_reproducer(results).items():
        root.append(_suite(name, [_case(result, room) for result in group], [result.seconds for result in group]))
    for result in results:
        if cases := [_testset(testset, result, room) for testset in result.tests]:
            root.append(_suite(result.id, cases, [0] * len(cases)))
    if checked:
        root.extend(_of_a_check(checked))
    if problems:
        root.append(_unreadable_suite(problems))
    for attribute in ("tests", "failures", "errors"):
        total = sum(int(suite.get(attribute, 0)) for suite in root)
        root.set(attribute, str(total))
    root.set("time", f"{sum(result.seconds for result in results):.3f}")
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _suite(name: str, cases: list[TestCase], seconds: list[float]) -> ElementTree.Element:
    suite: ElementTree.Element = TestSuite(one_line(name), cases).build_xml_doc()
    # junit-xml writes an attribute and times that the schema rejects, and leaves out a time of zero.
    del suite.attrib["disabled"]
    suite.set("time", f"{sum(seconds):.3f}")
    for case, taken in zip(suite.iter("testcase"), seconds, strict=True):
        case.set("time", f"{taken:.3f}")
    return suite


def _of_a_check(checked: Checked) -> Iterator[ElementTree.Element]:
    for part, findings in checked.by_part.items():
        name = one_line(f"{checked.package}.{part}")
        if cases := [_finding(finding, name) for finding in findings]:
            yield _suite(name, cases, [0] * len(cases))
    if checked.status == 3 and not any(finding.unanswered for finding in checked.findings):
        case = TestCase("complete", classname=one_line(checked.package))
        case.add_error_info("the check is incomplete", "\n".join(check.told(checked).notes))
        yield _suite(checked.package, [case], [0])


def _finding(finding: CheckFinding, suite: str) -> TestCase:
    case = TestCase(one_line(check.name_of(finding)), classname=suite)
    said = one_line(f"{finding.status}: {finding.reason}", 3000)
    if blocks_the_release(finding):
        why = one_line(check.why_it_blocks(finding), 3000)
        case.add_failure_info(why, why, finding.status)
    elif finding.unanswered:
        case.add_error_info(said, said, finding.status)
    elif finding.status != "ok":
        case.add_skipped_info(said)
    return case


def _unreadable_suite(problems: Sequence[str]) -> ElementTree.Element:
    count = str(len(problems))
    suite = ElementTree.Element("testsuite", name="unreadable", tests=count, failures="0", errors=count)
    for number, problem in enumerate(problems, 1):
        case = ElementTree.SubElement(suite, "testcase", name=f"file {number}", classname="unreadable", time="0.000")
        ElementTree.SubElement(case, "error", message=one_line(problem))
    return suite


def _case(result: Result, room: int) -> TestCase:
    case = TestCase(one_line(result.id), classname=f"{one_line(result.reproducer)}.{result.os}")
    # The message is never empty: junit-xml would turn such a failure into a pass.
    message = one_line(f"{wording.status(result)}: {result.reason}", 700)
    parts = (message, wording.julia(result), shorten(result.evidence, room), wording.rerun(result))
    body = printable("\n\n".join(part for part in parts if part))
    if result.surprise:
        case.add_failure_info(message, body, result.verdict)
    elif result.verdict == "untestable":
        case.add_error_info(message, body, result.verdict)
    elif result.verdict == "skipped":
        case.add_skipped_info(message)
    else:
        case.stdout = body
    return case


def _testset(testset: Testset, result: Result, room: int) -> TestCase:
    case = TestCase(one_line(testset.name, 1000), classname=one_line(result.id))
    evidence = printable(shorten(wording.failures_of(testset), room))
    message = one_line(testset.failures[0].signature if testset.failures else "a testset inside it failed")
    if testset.status == "broken":
        case.add_skipped_info("broken: it has a test that is marked as broken or skipped")
    elif testset.status == "pass" and testset.cut_short:
        case.add_skipped_info("a failed testset ended the suite, so the tests after it did not run")
    elif testset.status != "pass" and not wording.needs_attention(result):  # a known bug keeps a run green
        case.add_skipped_info(f"{testset.status}, as declared: {message}", evidence)
    elif testset.status == "fail":
        case.add_failure_info(message, evidence, testset.status)
    elif testset.status == "error":
        case.add_error_info(message, evidence, testset.status)
    return case


def write_merged(
    out: Path, results: list[Result], problems: Sequence[str] = (), checked: Checked | None = None
) -> None:
    own_files.write(out, {folder.JUNIT: render(results, problems, checked), folder.MERGED: folder.encode(results)})
