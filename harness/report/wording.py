"""The words for a result that every kind of report uses."""

from collections import Counter
from collections.abc import Iterable

from harness.base.text import command_line, one_line
from harness.results.record import Result
from harness.verdict.testsets import Testset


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


def status(result: Result) -> str:
    if not result.surprise:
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
    if result.surprise:
        text += " (!)"
    return text


def julia(result: Result) -> str:
    ran = result.julia
    if ran.version is None:
        return one_line(f"Julia {ran.requested}")
    if ran.version == ran.requested:
        return one_line(f"Julia {ran.version} (from {ran.source})")
    return one_line(f"Julia {ran.version} ({ran.requested}, from {ran.source})")


def failures_of(testset: Testset) -> str:
    told = [one.evidence + (f"\n({one.count} times)" if one.count > 1 else "") for one in testset.failures]
    return "\n\n".join(told)


def rerun(result: Result) -> str:
    return command_line(result.rerun)


def tally(results: list[Result]) -> str:
    counts = Counter[str](result.verdict for result in results)
    kinds = ("reproduced", "clean", "other", "untestable", "skipped")
    parts = ", ".join(f"{counts[kind]} {kind}" for kind in kinds if counts[kind])
    surprises = [result for result in results if result.surprise]
    if surprises:
        ending = "1 surprise" if len(surprises) == 1 else f"{len(surprises)} surprises"
    elif counts["untestable"]:
        ending = "no surprise in those that ran"
    else:
        ending = "no surprises"
    cells = "1 cell" if len(results) == 1 else f"{len(results)} cells"
    return f"{cells}: {parts}; {ending}"
