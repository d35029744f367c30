"""Checks' answers in result folders: finding those of all shards, and writing the files of one."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.text import slug
from harness.check.answers import Checked, are_of_one_check, merged
from harness.report import junit, markdown, page
from harness.report.digest import Digest, digest
from harness.results import own_files
from harness.results.cell_files import RECORD
from harness.results.folder import CHECK, CHECK_RUNS, JUNIT, PAGE, SUMMARY, read_if_sound
from harness.results.record import Result

FILES = (CHECK, JUNIT, SUMMARY, PAGE)


class FoundCheck(NamedTuple):
    checked: Checked
    runs: list[Result]
    """Those that its findings name."""


def _runs_of(checked: Checked, folder: Path) -> list[Result]:
    ids = dict.fromkeys(finding.cell for finding in checked.findings if finding.cell)
    records = [record for one in ids for record in read_if_sound(folder / CHECK_RUNS / slug(one, len(one)) / RECORD)]
    return [record for record in records if record.run == checked.run]


def _answers_under(root: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(root):
        folders[:] = [] if RECORD in names else [name for name in folders if name != CHECK_RUNS]
        if CHECK in names and RECORD not in names:
            yield Path(place, CHECK)


def found_in(roots: list[Path], problems: list[str]) -> FoundCheck | None:
    shards: list[Checked] = []
    runs = []
    for file in sorted((file for root in roots for file in _answers_under(root)), key=files.age):
        checked = files.recall(file, Checked)
        if checked is None:
            problems.append(f"{file} is damaged. Run that check again.")
        elif shards and not are_of_one_check(checked, shards[0]):
            problems.append(
                f"{file} is of an earlier check, with other files or options. Delete it, or report it alone."
            )
        else:
            shards.append(checked)
            runs += _runs_of(checked, file.parent)
    return FoundCheck(merged(shards), runs) if shards else None


def save(checked: Checked, out: Path) -> Digest:
    content = digest([], None, [])._replace(check=checked, check_runs=_runs_of(checked, out))
    texts = files.to_json(checked), junit.render([], checked=checked), markdown.render(content), page.render(content)
    own_files.write(out, dict(zip(FILES, texts, strict=True)))
    return content
