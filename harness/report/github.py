"""The step summary and annotations of GitHub Actions."""

import sys
from collections.abc import Callable

from harness.base.settings import GitHub
from harness.base.text import one_line
from harness.report import check, markdown, wording
from harness.report.digest import Digest

SUMMARY_LIMIT = 1024 * 1024
MAX_ANNOTATIONS = 10


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _annotation(level: str, title: str, message: str) -> str:
    title = _escape(one_line(title)).replace(":", "%3A").replace(",", "%2C")
    return f"::{level} title={title}::{_escape(one_line(message, 700))}"


def annotations(report: Digest) -> list[str]:
    surprises = []
    for result in report.attention:
        if result.surprise:
            surprises.append((result.id, f"{wording.status(result)}: {result.reason}"))
    if report.check:
        surprises += [("check", blocker) for blocker in check.told(report.check).blockers]
    untestable = wording.by_reason(result for result in report.attention if not result.surprise)
    warnings = [("unreadable file", problem) for problem in report.problems]
    warnings += [(f"{len(group)} untestable, such as {group[0].id}", group[0].reason) for group in untestable]
    lines = []
    for level, found in (("error", surprises), ("warning", warnings)):
        if len(found) > MAX_ANNOTATIONS:
            kept = found[: MAX_ANNOTATIONS - 1]
            found = [*kept, ("jlrepro", f"{len(found) - len(kept)} more; see the summary")]
        lines += [_annotation(level, title, message) for title, message in found]
    return lines


def add_to_summary(github: GitHub, render: Callable[[int], str]) -> None:
    """`render` is told how many bytes are left."""
    if github.step_summary:
        with github.step_summary.open("ab") as file:
            file.write(render(SUMMARY_LIMIT - file.tell()).encode())


def add_if_it_fits(github: GitHub, text: str) -> None:
    add_to_summary(github, lambda room: text if len(text.encode()) <= room else "")


def publish(github: GitHub, report: Digest, *, annotates: bool = True) -> None:
    """Does nothing elsewhere than on GitHub."""
    add_to_summary(github, lambda room: markdown.render(report, room))
    if github.is_actions and annotates:
        sys.stdout.flush()
        sys.stdout.buffer.write("".join(f"{line}\n" for line in annotations(report)).encode())
