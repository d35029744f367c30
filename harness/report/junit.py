"""JUnit XML that Jenkins' schema accepts, whatever a script printed."""

from collections.abc import Sequence
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from harness.base.text import one_line, printable, shorten
from harness.report import wording
from harness.results.record import Result

_ALL_EVIDENCE = 20_000_000  # GitLab drops a file over 30 MB


def render(results: list[Result], problems: Sequence[str] = ()) -> bytes:
    """`problems` are result files that could not be read. Each is an error, since it may have held a failure."""
    room = max(200, _ALL_EVIDENCE // 5 // max(1, len(results)))  # escaping can take five bytes for a character
    root = ElementTree.Element("testsuites", name="jlrepro")
    for name, group in wording.by_reproducer(results).items():
        suite = TestSuite(one_line(name), [_case(result, room) for result in group]).build_xml_doc()
        # junit-xml writes an attribute and times that the schema rejects, and leaves out a time of zero.
        del suite.attrib["disabled"]
        suite.set("time", f"{sum(result.seconds for result in group):.3f}")
        for case, result in zip(suite.iter("testcase"), group, strict=True):
            case.set("time", f"{result.seconds:.3f}")
        root.append(suite)
    if problems:
        count = str(len(problems))
        suite = ElementTree.SubElement(root, "testsuite", name="unreadable", tests=count, failures="0", errors=count)
        for number, problem in enumerate(problems, 1):
            case = ElementTree.SubElement(
                suite, "testcase", name=f"file {number}", classname="unreadable", time="0.000"
            )
            ElementTree.SubElement(case, "error", message=one_line(problem))
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.get(count, 0)) for suite in root)))
    root.set("time", f"{sum(result.seconds for result in results):.3f}")
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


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
