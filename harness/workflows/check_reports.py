"""Checks' answers in result folders: finding those of all shards, and writing the files of one."""

from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.text import slug
from harness.check.answers import Checked, are_of_one_check, merged
from harness.report import junit, markdown, page
from harness.report.digest import Digest, digest
from harness.results import collect, own_files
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
    runs = []
    for cell_id in ids:
        runs += read_if_sound(folder / CHECK_RUNS / slug(cell_id, len(cell_id)) / RECORD)
    return [run for run in runs if run.run == checked.run]


def found_in(roots: list[Path], problems: list[str]) -> FoundCheck | None:
    shards: list[Checked] = []
    runs = []
    for file in collect.files_named(CHECK, roots):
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
