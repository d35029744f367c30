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
from harness.sweep.answers import Swept
from harness.sweep.tracker import in_order

ANSWERS, MARKDOWN, PAGE = FILES = ("sweep.json", "sweep.md", "sweep.html")


def save(swept: Swept, out: Path) -> None:
    own_files.write(out, {ANSWERS: files.to_json(swept), MARKDOWN: markdown.render(swept), PAGE: page.render(swept)})


def _shards_under(root: Path) -> Iterator[Swept]:
    for place, folders, names in os.walk(root):
        if RECORD in names or TRIAGE in names:
            folders.clear()
        elif ANSWERS in names:
            swept = files.recall(Path(place, ANSWERS), Swept)
            if swept and swept.shard:
                yield swept


def merged_shards(roots: list[Path]) -> tuple[Swept, list[int]] | None:
    """With the numbers of the shards that are missing. None if these folders hold no shard of a sweep."""
    shards = sorted((shard for root in roots for shard in _shards_under(root)), key=lambda shard: shard.day)
    by_number = {shard.shard[0]: shard for shard in shards if shard.shard}
    sweeps = {(shard.tracker, shard.shard[1]) for shard in shards if shard.shard}
    if not sweeps:
        return None
    if len(sweeps) > 1:
        raise UsageError("these folders hold the shards of different sweeps", "Give only the folders of one sweep.")
    ((_, count),) = sweeps
    by_source = {answer.source: answer for shard in by_number.values() for answer in shard.answers}
    every = [by_source[source] for source in sorted(by_source, key=in_order)]
    missing = [number for number in range(1, count + 1) if number not in by_number]
    return replace(shards[-1], shard=None, answers=answers.paired(every)), missing
