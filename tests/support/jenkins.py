"""The shape of JUnit XML that Jenkins' xUnit plugin accepts, by the rules of its schema junit-10.xsd."""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    """Each list of names is separated by spaces."""

    children: str = ""
    required: str = ""
    optional: str = ""
    holds_text: bool = False
    ordered: bool = False
    """Its children come in the order given, each at most once."""


_TEXT = Rule(holds_text=True)
_RESULT = Rule(optional="type message", holds_text=True)
_RERUN = Rule("stackTrace system-out system-err", required="type", optional="message", holds_text=True, ordered=True)
_RULES = {
    "testsuites": Rule("testsuite", optional="name time tests failures errors"),
    "testsuite": Rule(
        "testsuite properties testcase system-out system-err",
        required="name tests failures errors",
        optional="group time skipped timestamp hostname id package file log url version",
    ),
    "testcase": Rule(
        "skipped error failure rerunFailure rerunError flakyFailure flakyError system-out system-err",
        required="name",
        optional="time classname group",
    ),
    "properties": Rule("property"),
    "property": Rule(required="name value"),
    **dict.fromkeys(["failure", "error", "skipped"], _RESULT),
    **dict.fromkeys(["rerunFailure", "rerunError", "flakyFailure", "flakyError"], _RERUN),
    **dict.fromkeys(["system-out", "system-err", "stackTrace"], _TEXT),
}
# At most three decimals, no sign or exponent, and at least three digits after the last comma.
_SUITE_TIME = re.compile(r"(?:[0-9,]*,[0-9]{3})?[0-9]*(?:\.[0-9]{0,3})?")


def assert_jenkins_accepts(root_element):
    for element in root_element.iter():
        assert element.tag in _RULES, f"<{element.tag}> is unknown"
        _check_attributes(element, _RULES[element.tag])
        _check_content(element, _RULES[element.tag])


def _check_attributes(element, rule):
    required = rule.required.split()
    for name in required:
        assert name in element.attrib, f"<{element.tag}> lacks {name}"
    for name in element.attrib:
        assert name in required + rule.optional.split(), f"<{element.tag}> may not have {name}"
    if element.tag in ("testsuites", "testsuite"):  # a case's time may be any text
        time = element.get("time", "")
        assert _SUITE_TIME.fullmatch(time), f"<{element.tag}> has the time {time!r}"


def _check_content(element, rule):
    allowed = rule.children.split()
    tags = [child.tag for child in element]
    for tag in tags:
        assert tag in allowed, f"<{element.tag}> may not hold <{tag}>"
    if rule.ordered:
        assert tags == [tag for tag in allowed if tag in tags], f"<{element.tag}> has children repeated or out of order"
    if not rule.holds_text:
        text = (element.text or "") + "".join(child.tail or "" for child in element)
        if allowed:  # children may be indented
            text = text.strip(" \t\r\n")
        assert not text, f"<{element.tag}> may not hold text"
