"""Putting a triage's subjects to the lab. All its stages share one memory, and one oracle for each script and bug."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import digest
from harness.bisect.axes import Span
from harness.bisect.question import Method
from harness.bisect.search import Bisected, bisect
from harness.bisect.session import as_searched
from harness.explain import conditions
from harness.lab.failure_oracle import FailureOracle
from harness.lab.lab import Lab
from harness.lab.run import Run, record_of
from harness.matrix import load
from harness.matrix.cells import expand
from harness.matrix.model import SETUP_TIMEOUT, Cell, JuliaSpec
from harness.matrix.variations import as_a_probe, with_keys
from harness.process.step import Step
from harness.results.explanation import Condition
from harness.results.record import Result
from harness.triage.findings import Subject, Trial
from harness.triage.folder import TriageFolder

if TYPE_CHECKING:
    from harness.packages.environment import Environment

T = TypeVar("T")


def cell_of(subject: Subject, name: str, folder: TriageFolder) -> Cell:
    """It is what the subject's entry will give in the matrix."""
    (cell,) = expand([load.entry(name, subject.keys, folder.with_script(subject.script))])
    return as_a_probe(cell)


class Trials:
    def __init__(self, lab: Lab, name: str, folder: TriageFolder, progress: Progress) -> None:
        self.lab = lab
        self.folder = folder
        self.progress = progress
        self.name = name
        self._cells: dict[str, Cell] = {}
        self._oracles: dict[str, FailureOracle] = {}
        self._asked_about: dict[str, dict[str, Cell]] = {}
        """For each script and bug, the cells that may have run."""

    def cell(self, subject: Subject) -> Cell:
        key = digest(subject)
        if key not in self._cells:
            self._cells[key] = cell_of(subject, self.name, self.folder)
            self._asked_about.setdefault(_question(subject), {})[key] = self._cells[key]
        return self._cells[key]

    def install(self, julia: str) -> None:
        self.lab.engine.julias.get(JuliaSpec(julia), Step("install", SETUP_TIMEOUT), self.progress)

    def environment(self, subject: Subject) -> "Environment | None":
        return self.lab.environment(self.cell(subject), self.progress)

    def run_unrecorded(self, subject: Subject) -> Run:
        """For a script that only serves to find something out, and so is no cell of the results."""
        return self.lab.recording_to(None).run(self.cell(subject))

    def log_of(self, subject: Subject) -> str:
        return self._oracle(subject).run(self.cell(subject)).log

    def finished(self, subject: Subject) -> list[Result]:
        """A record for each version on which its script has run."""
        oracle = self._oracle(subject)
        cells = self._asked_about[_question(subject)].values()
        return [record_of(cell, oracle.runs(cell)) for cell in cells if oracle.runs(cell)]

    def conditions(self, affected: Subject) -> list[Condition]:
        cell = self.cell(affected)
        return conditions.of(self.lab, cell, self._oracle(affected).between(cell, None), self.progress)

    def look(self, subject: Subject, tries: int = 1) -> Trial:
        """Until the bug shows, or for so many runs. That it did not show is not yet an answer."""
        oracle = self._oracle(subject)
        cell = self.cell(subject)
        oracle.run_in_full(cell)
        oracle.telling_run(cell, tries)
        oracle.confirm_its_hang(cell)
        return self.so_far(subject)

    def glance(self, subject: Subject) -> Trial:
        """One run, which may be cut short once it is known how long the script takes."""
        self._oracle(subject).run(self.cell(subject))
        return self.so_far(subject)

    def settle(self, subject: Subject) -> Trial:
        """With enough runs to rule out chance, and to tell whether the bug shows on each."""
        oracle = self._oracle(subject)
        cell = self.cell(subject)
        oracle.run_in_full(cell)
        if oracle.settle(cell) is None and not cell.reproducer.bug.baseline:
            oracle.steady_other_failure(cell)
        return self.so_far(subject)

    def verdict(self, subject: Subject) -> Trial:
        """One run shows that a version has the bug. Anything else is settled."""
        trial = self.look(subject)
        return trial if trial.result.verdict == "reproduced" else self.settle(subject)

    def side_by_side(self, ask: Callable[[Subject], T], subjects: Sequence[Subject]) -> list[T]:
        distinct = {digest(subject): subject for subject in subjects}
        is_timed = any(self._oracle(subject).bug.baseline for subject in subjects)
        trials = in_parallel(ask, list(distinct.values()), 1 if is_timed else self.lab.engine.cores.count)
        by_subject = dict(zip(distinct, trials, strict=True))
        return [by_subject[digest(subject)] for subject in subjects]

    def so_far(self, subject: Subject) -> Trial:
        cell = self.cell(subject)
        record = record_of(cell, self._oracle(subject).runs(cell))
        return Trial(subject, cell, replace(record, id=cell.id, axes=cell.axes))

    def has_run(self, subject: Subject) -> bool:
        cell = self.cell(subject)
        self.lab.key(cell)  # a search may have spelled it in another way
        return bool(self._oracle(subject).runs(cell))

    def take_as_flaky(self, affected: Subject) -> None:
        """From here on, its script is judged by how often the bug shows there."""
        oracle = self._oracle(affected)
        cell = self.cell(affected)
        oracle.run_in_full(cell)
        self._oracles[_question(affected)] = oracle.between(cell, None, is_flaky=True)

    def bisect(self, subject: Subject, span: Span, method: Method) -> Bisected:
        cell = self.cell(subject)
        oracle = self._oracle(subject)
        if cell.reproducer.bug.baseline:
            cell = as_searched(with_keys(cell, by=cell.reproducer.bug.measure))
        axis = span.axis(self.lab.engine, cell, self.progress)
        method = method._replace(first=tuple(value for value in method.first if value in axis.values), learns=False)

        def cell_at(value: str) -> Cell:
            probe = self._asked_about[_question(subject)][digest(subject, value)] = axis.cell_at(value)
            return probe

        noted = axis if cell.reproducer.by else replace(axis, cell_at=cell_at)
        return bisect(self.lab, noted, method, self.progress, oracle)

    def _oracle(self, subject: Subject) -> FailureOracle:
        return self._oracles.setdefault(_question(subject), FailureOracle(self.lab, self.cell(subject).reproducer.bug))


def _question(subject: Subject) -> str:
    return digest(subject.script, [subject.keys[key] for key in ("bug", "host", "flags")])
