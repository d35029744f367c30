"""Merging result folders into results.json, junit.xml, summary.md and report.html."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import Untestable, UsageError
from harness.base.text import decode
from harness.matrix import plan
from harness.matrix.load import load
from harness.report import changes, markdown, page, reruns
from harness.report.digest import Digest, digest
from harness.report.junit import write_merged
from harness.results import answer, bundle, folder, own_files
from harness.results.collect import collect
from harness.results.record import Result, unfinished
from harness.workflows import check_reports

Warn = Callable[[str], None]


class NoResults(Untestable):
    """The folders hold neither a cell nor a check."""


class Planned(NamedTuple):
    """The cells that the folders should hold."""

    file: Path
    matrix: Path | None
    run: str | None
    """Only this run's records count, so that what an earlier one left cannot stand in for a lost cell."""


def report(folders: list[Path], out: Path, planned: Planned | None, previous: Path | None, warn: Warn) -> Digest:
    for path in folders:
        if not path.exists() and not planned:  # with a plan, the cells that it should hold are reported as lost
            raise UsageError(f"there is no {path}", "Give the folders that 'run' or 'nox' wrote.")
    own_files.check(out, [folder.MERGED, folder.JUNIT, folder.SUMMARY, folder.PAGE])
    results, problems, cell_folders = collect(folders)
    if planned:
        results = [result for result in results if planned.run in (None, result.run)]
        results += _lost(planned, results)
    checked = None
    check_runs: list[Result] = []
    if not planned and (found := check_reports.found_in(folders, problems)):
        checked, check_runs = found
    for problem in problems:
        warn(problem)
    if not (results or checked):
        raise NoResults(f"no results were found in {', '.join(map(str, folders))}", "Run some cells first.")
    answers = []
    for path in folders:
        if path.is_dir() and (saved := answer.load(path)):
            answers.append(saved)
    shown = reruns.on_the_same_axes(reruns.by_value(results, answers))
    content = digest(shown, _changes(previous, shown, warn) if previous else None, problems, answers)
    content = content._replace(scripts={name: bundle.script_in(path) or "" for name, path in cell_folders.items()})
    content = content._replace(check=checked, check_runs=check_runs)
    write_merged(out, results, problems, checked)
    own_files.write(out, {folder.SUMMARY: markdown.render(content), folder.PAGE: page.render(content)})
    if checked and not any(out.resolve().is_relative_to(path.resolve()) for path in folders):  # or it would be an input
        own_files.write(out, {folder.CHECK: files.to_json(checked)})
    return content


def _lost(planned: Planned, results: list[Result]) -> list[Result]:
    try:
        jobs = plan.read(decode(planned.file.read_bytes()), plan.Plan, str(planned.file)).include
    except OSError as error:
        raise UsageError(f"cannot read the plan {planned.file}: {error.strerror}", "Check --plan.") from error
    if not jobs:
        return []
    have = {result.id for result in results}
    lost = []
    for cell in plan.cells_of(jobs, load(planned.matrix or Path(jobs[0].only.matrix))):
        if cell.id not in have:
            lost.append(unfinished(cell, rerun=["jlrepro", "run", cell.reproducer.name, "--cell", cell.id]))
    return lost


def _changes(previous: Path, results: list[Result], warn: Warn) -> list[changes.VerdictChange] | None:
    earlier, problems, _ = collect([previous])
    for problem in problems:
        warn(problem)
    if earlier:
        return changes.since(earlier, results)
    if not problems:
        warn(f"{previous} holds no results, so there is nothing to compare with")
    return None
