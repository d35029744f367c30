"""A sweep's files in a results folder, and merging those of its shards."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError
from harness.results import own_files
from harness.results.cell_files import RECORD
from harness.results.folder import TRIAGE
from harness.sweep import answers, markdown, page
from harness.sweep.answers import ReportAnswer, Swept
from harness.sweep.tracker import in_order

ANSWERS, MARKDOWN, PAGE = FILES = ("sweep.json", "sweep.md", "sweep.html")


def save(swept: Swept, out: Path) -> None:
    own_files.write(out, {ANSWERS: files.to_json(swept), MARKDOWN: markdown.render(swept), PAGE: page.render(swept)})


def _sweeps_under(root: Path) -> Iterator[Swept]:
    for place, folders, names in os.walk(root):
        if RECORD in names or TRIAGE in names:
            folders.clear()
        elif ANSWERS in names and (swept := files.recall(Path(place, ANSWERS), Swept)):
            yield swept


def merged_shards(roots: list[Path]) -> Swept | None:
    """None if these folders hold no shards, or a whole sweep that came after them."""
    found: list[Swept] = []
    for root in roots:
        found += _sweeps_under(root)
    found.sort(key=lambda swept: (swept.started, swept.shard is not None))  # a merge has the time of its last shard
    if not found or found[-1].shard is None:
        return None
    last = found[-1]
    assert last.shard
    shards = {swept.shard: swept for swept in found if swept.shard}
    if any((shard.tracker, count) != (last.tracker, last.shard[1]) for (_, count), shard in shards.items()):
        raise UsageError("these folders hold the shards of different sweeps", "Give only the folders of one sweep.")
    by_source: dict[str, ReportAnswer] = {}
    for shard in sorted(shards.values(), key=lambda shard: shard.started):
        by_source |= {answer.source: answer for answer in shard.answers}
    every = [by_source[source] for source in sorted(by_source, key=in_order)]
    return replace(last, shard=None, answers=answers.paired(every))
