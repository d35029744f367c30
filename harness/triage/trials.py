"""Putting a triage's subjects to the lab. All its stages share one memory, and one oracle for each script and bug."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import digest
from harness.bisect.axes import Span
from harness.bisect.question import Method
from harness.bisect.search import Bisected, bisect
from harness.bisect.session import as_searched
from harness.lab.failure_oracle import FailureOracle
from harness.lab.lab import Lab
from harness.lab.run import record_of
from harness.matrix import load
from harness.matrix.cells import expand
from harness.matrix.model import Cell
from harness.matrix.variations import as_a_probe, with_keys
from harness.triage.findings import Subject, Trial
from harness.triage.folder import TriageFolder


def cell_of(subject: Subject, name: str, folder: TriageFolder) -> Cell:
    """It is what the subject's entry will give in the matrix."""
    (cell,) = expand([load.entry(name, subject.keys, folder.with_script(subject.script))])
    return as_a_probe(cell)


class Trials:
    def __init__(self, lab: Lab, name: str, folder: TriageFolder, progress: Progress) -> None:
        self.lab = lab
        self.folder = folder
        self.progress = progress
        self._name = name
        self._cells: dict[str, Cell] = {}
        self._oracles: dict[str, FailureOracle] = {}

    def cell(self, subject: Subject) -> Cell:
        key = digest(subject)
        if key not in self._cells:
            self._cells[key] = cell_of(subject, self._name, self.folder)
        return self._cells[key]

    def look(self, subject: Subject, tries: int = 1) -> Trial:
        """Until the bug shows, or for so many runs. That it did not show is not yet an answer."""
        oracle, cell = self._oracle(subject), self.cell(subject)
        oracle.run_in_full(cell)
        oracle.telling_run(cell, tries)
        oracle.confirm_its_hang(cell)
        return self.so_far(subject)

    def settle(self, subject: Subject) -> Trial:
        """With enough runs to rule out chance, and to tell whether the bug shows on each."""
        oracle, cell = self._oracle(subject), self.cell(subject)
        oracle.run_in_full(cell)
        if oracle.settle(cell) is None and not cell.reproducer.bug.baseline:
            oracle.steady_other_failure(cell)
        return self.so_far(subject)

    def verdict(self, subject: Subject) -> Trial:
        """One run shows that a version has the bug. Anything else is settled."""
        trial = self.look(subject)
        return trial if trial.result.verdict == "reproduced" else self.settle(subject)

    def side_by_side(self, ask: Callable[[Subject], Trial], subjects: Sequence[Subject]) -> list[Trial]:
        distinct = {digest(subject): subject for subject in subjects}
        is_timed = any(self._oracle(subject).bug.baseline for subject in subjects)
        trials = in_parallel(ask, list(distinct.values()), 1 if is_timed else self.lab.engine.cores.count)
        by_subject = dict(zip(distinct, trials, strict=True))
        return [by_subject[digest(subject)] for subject in subjects]

    def so_far(self, subject: Subject) -> Trial:
        cell = self.cell(subject)
        record = record_of(cell, self._oracle(subject).runs(cell))
        return Trial(subject, replace(record, id=cell.id, axes=cell.axes))

    def has_run(self, subject: Subject) -> bool:
        cell = self.cell(subject)
        self.lab.key(cell)  # a search may have spelled it in another way
        return bool(self._oracle(subject).runs(cell))

    def take_as_flaky(self, affected: Subject) -> None:
        """From here on, its script is judged by how often the bug shows there."""
        oracle, cell = self._oracle(affected), self.cell(affected)
        oracle.run_in_full(cell)
        self._oracles[_question(affected)] = oracle.between(cell, None, is_flaky=True)

    def bisect(self, subject: Subject, span: Span, method: Method) -> Bisected:
        cell, oracle = self.cell(subject), self._oracle(subject)
        if cell.reproducer.bug.baseline:
            cell = as_searched(with_keys(cell, by=cell.reproducer.bug.measure))
        axis = span.axis(self.lab.engine, cell, self.progress)
        method = method._replace(first=tuple(value for value in method.first if value in axis.values), learns=False)
        return bisect(self.lab, axis, method, self.progress, oracle)

    def _oracle(self, subject: Subject) -> FailureOracle:
        return self._oracles.setdefault(_question(subject), FailureOracle(self.lab, self.cell(subject).reproducer.bug))


def _question(subject: Subject) -> str:
    return digest(subject.script, [subject.keys[key] for key in ("bug", "host", "flags")])
