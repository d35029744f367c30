"""The words for a result that every kind of report uses."""

from collections import Counter
from collections.abc import Iterable

from harness.base.text import command_line, one_line, plural
from harness.results.record import Result
from harness.verdict.testsets import Testset

_SOURCES = {"juliaup": "official, through juliaup", "conda": "conda-forge's", "ci": "Julia's CI", "path": "local"}


def by_reproducer(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.reproducer, []).append(result)
    return groups


def by_reason(results: Iterable[Result]) -> list[list[Result]]:
    """Cells that are untestable for one reason, such as a dead server, are told of once."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.reason, []).append(result)
    return list(groups.values())


def needs_attention(result: Result) -> bool:
    return result.surprise or result.verdict == "untestable"


def is_unexpected(result: Result) -> bool:
    """A script with no entry fails the run like a surprise, but nobody has said what to expect of it."""
    return result.surprise and result.declared


def status(result: Result) -> str:
    if not result.surprise or (result.verdict == "reproduced" and not result.declared):
        return result.verdict
    if result.verdict == "reproduced":
        return "reproduced outside 'affects'"
    if result.verdict == "clean":
        return "clean, though declared in 'affects'"
    return "failed, but not with this bug"


def mark(result: Result) -> str:
    """A cell of a grid. It needs no colour."""
    text: str = result.verdict
    if result.runs > 1 and result.reproductions:
        text += f" {result.reproductions}/{result.runs}"
    if is_unexpected(result):
        text += " (!)"
    return text


def julia(result: Result) -> str:
    ran = result.julia
    if ran.version is None:
        return one_line(f"Julia {ran.requested}")
    if ran.version == ran.requested:
        return one_line(f"Julia {ran.version} (from {ran.source})")
    return one_line(f"Julia {ran.version} ({ran.requested}, from {ran.source})")


def package(result: Result, name: str) -> str:
    text = f"{name} {result.packages.get(name, 'absent')}"
    if checkout := result.checkouts.get(name):
        about = f"a checkout at {checkout.commit[:10]}" if checkout.commit else "a local folder"
        if checkout.dirty:
            about += ", with uncommitted changes"
        text += f" ({about})"
    elif name in result.revisions:
        text += f" ({result.revisions[name][:10]})"
    return one_line(text)


def build(result: Result) -> str:
    return _SOURCES.get(result.julia.source or "", "")


def statuses(testsets: Iterable[Testset | None]) -> list[str]:
    return [testset.status if testset else "-" for testset in testsets]


def failures_of(testset: Testset) -> str:
    parts = []
    for failure in testset.failures:
        times = f"\n({failure.count} times)" if failure.count > 1 else ""
        parts.append(failure.evidence + times)
    return "\n\n".join(parts)


def rerun(result: Result) -> str:
    return command_line(result.rerun)


def tally(results: list[Result]) -> str:
    counts = Counter[str](result.verdict for result in results)
    kinds = ("reproduced", "clean", "other", "untestable", "skipped")
    parts = ", ".join(f"{counts[kind]} {kind}" for kind in kinds if counts[kind])
    cells = plural(len(results), "cell")
    if not any(result.declared for result in results):
        return f"{cells}: {parts}"
    if surprises := list(filter(is_unexpected, results)):
        ending = plural(len(surprises), "surprise")
    elif counts["untestable"]:
        ending = "no surprise in those that ran"
    else:
        ending = "no surprises"
    return f"{cells}: {parts}; {ending}"
