"""Scripts that may show one failure of a test suite, and none of its others."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.base.text import decode
from harness.reduce import cuts, flatten
from harness.reduce.shrink import Parse
from harness.reduce.tree import Node, statements
from harness.verdict.testsets import TestFailure

_TESTSETS = (b"testset", b"safetestset", b"testitem")
_PLACE = re.compile(r"(?<!starting) (?:at|@)(?: Main\S*)? ([^\s/\\~][^\n:]*\.jl):(\d+)")
_ITEM = re.compile(rb'(?m)^@testitem +("[^\n]*?") [^\n]*?begin$')
_INNER_USING = re.compile(rb"(?m)^ +(using .*\n)")


def _place(failure: TestFailure, folder: Path) -> tuple[Path, bytes] | None:
    """The test file that the failure names first, and the text of that line."""
    for name, number in _PLACE.findall(failure.evidence):
        if (folder / name).is_file():
            lines = decode((folder / name).read_bytes()).split("\n")
            return folder / name, "".join(lines[int(number) - 1 : int(number)]).strip().encode()
    return None


def _starts_with(node: Node, lines: Sequence[bytes]) -> bool:
    start = cuts.start_of(node)
    return node.source[start : start + 1000].partition(b"\n")[0].strip() in lines


def _isolated(root: Node, own: bytes, others: Sequence[bytes]) -> Iterator[bytes]:
    """Without the other failures: first without any other testset too."""
    apart = [node for node in statements(root) if not (own and own in node.text)]
    failing = [cuts.removal(node) for node in apart if _starts_with(node, others)]
    if own:
        yield cuts.apply(root.source, failing + [cuts.removal(node) for node in apart if node.macro in _TESTSETS])
    yield cuts.apply(root.source, failing)


def scripts(
    package: str, runtests: Path, testset: str, failure: TestFailure, others: Sequence[TestFailure], parse: Parse
) -> Iterator[bytes]:
    """The likeliest to be small first. Each is to run in the place of `runtests`."""
    folder = runtests.parent
    whole = flatten.flattened(runtests, parse)
    place = _place(failure, folder)
    named = cuts.julia_string(testset.rpartition("/")[2]).encode()
    own = b""  # the text by which the failing test is found
    if place:
        own = place[1]
    elif named in whole:
        own = named
    other_lines = []
    for other in others:
        found = _place(other, folder)
        if found and found[1] not in (own, b""):
            other_lines.append(found[1])
    if own in whole:
        yield from _isolated(parse(whole), own, other_lines)
    if place:  # a runner that finds its files by itself
        alone = _ITEM.sub(rb"@testset \1 begin", flatten.flattened(place[0], parse))
        alone = b"".join(
            [f"using Test, {package}\n".encode(), *_INNER_USING.findall(alone), _INNER_USING.sub(b"", alone)]
        )
        yield from _isolated(parse(alone), own, other_lines)
    yield runtests.read_bytes()
