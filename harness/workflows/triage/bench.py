"""Calling the other workflows for a triage. Each answer is remembered, which is all that resuming takes."""

import contextlib
import itertools
from pathlib import Path

from msgspec import Raw, Struct
from msgspec.structs import replace

from harness.base import files
from harness.base.source_trees import RUNS
from harness.base.text import decode, digest, slug
from harness.bisect.answers import Answers
from harness.bisect.axes import Span
from harness.bisect.journal import RESUMABLE_FOR
from harness.bisect.search import Method
from harness.intake import keys
from harness.matrix import editing
from harness.matrix.model import Cell
from harness.matrix.selection import Overrides, Selection
from harness.report.live import Board
from harness.results import folder, own_files
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.triage.findings import Run, Subject
from harness.workflows.bisect import Wishes, bisect
from harness.workflows.import_report import Drafted
from harness.workflows.reduce import Goal, reduce
from harness.workflows.run import run
from harness.workflows.trials import Control


class Memory(Struct):
    runs: dict[str, Result] = {}
    searches: dict[str, Answers] = {}
    reductions: dict[str, tuple[str, tuple[str, ...]]] = {}
    """Each result, with the settings that it does not need."""
    written: dict[str, str] = {}
    """By name, a digest of the entry that was put in the matrix. While that is unchanged, it is ours to replace."""
    versions_written: int = 0
    """On how many that entry was measured."""
    report: str = ""
    """Which report this is a triage of. Format 1 does not say."""


class _Header(Struct):
    """What every triage.json of ours has."""

    searches: dict[str, Raw]
    reductions: dict[str, Raw]
    report: str = ""


def _claim_a_folder(out: Path, drafted: Drafted) -> Path:
    """`triage-NAME`, or `triage-NAME-2` and so on if that is another report's or the user's."""
    name = f"triage-{slug(drafted.name)}"
    out.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        place = out / (name if number == 1 else f"{name}-{number}")
        with contextlib.suppress(FileExistsError):
            place.mkdir()
            files.write_atomically(place / folder.TRIAGE, files.to_json(Memory(report=drafted.identity)))
        header = files.recall(place / folder.TRIAGE, _Header)
        if header and header.report in ("", drafted.identity):
            break
    return place


class Bench:
    def __init__(self, engine: Engine, drafted: Drafted, out: Path, board: Board) -> None:
        self.engine = engine
        self.board = board
        self.folder = _claim_a_folder(out, drafted)
        self._name = drafted.name
        self._draft = drafted.draft
        self._file = self.folder / folder.TRIAGE
        self.memory = files.recall(self._file, Memory) or Memory()
        self.memory.report = drafted.identity
        if files.age(self._file) > RESUMABLE_FOR:
            self.forget()

    def save(self) -> None:
        files.write_atomically(self._file, files.to_json(self.memory))

    def forget(self) -> None:
        self.memory = replace(self.memory, runs={}, searches={}, reductions={})
        for partial in self.folder.glob(f"{RUNS}/reducing-*.jl"):
            files.remove(partial)
        self.save()

    def _conditions(self, subject: Subject) -> str:
        """What a run depends on, beside its entry."""
        return self.engine.settings.installer + self.engine.digest_of_passed(subject.keys.get("pass_env") or ())

    def _place(self, subject: Subject) -> Path:
        """A folder with a matrix that has this one entry."""
        texts = keys.files_of(self._name, self._draft, subject.script)
        lines = editing.render(self._name, subject.with_bug(may_affect=[{}]).keys)
        place = self.folder / digest(texts, lines, self._conditions(subject), length=8)
        texts["matrix.yaml"] = "\n  ".join(["reproducers:", *lines]) + "\n"
        own_files.write(self.folder, {f"{place.name}/{path}": text for path, text in texts.items()})
        return place

    def cells(self, subject: Subject) -> list[Cell]:
        return Selection(self._place(subject) / "matrix.yaml").cells()

    def run(self, subject: Subject, julias: list[str] | None = None) -> list[Run]:
        """Its one cell, or that on each of these Julias."""
        subject = subject.with_keys(julia=julias or subject.keys["julia"])
        place = self._place(subject)
        cells = Selection(place / "matrix.yaml").cells()
        settings = {key: value for key, value in subject.keys.items() if key not in ("julia", "packages")}
        common = (subject.script, settings, self._draft.attached, self._conditions(subject))
        names = {cell.id: digest(common, cell.julia, cell.packages) for cell in cells}
        known = {cell.id: self.memory.runs[names[cell.id]] for cell in cells if names[cell.id] in self.memory.runs}
        if new := [cell for cell in cells if cell.id not in known]:
            out = place / "cells"
            ran = run(
                self.engine,
                new,
                out,
                self.engine.cores.count,
                lambda cell: ["jlrepro", "replay", str(out / cell.id)],
                self.board,
            )
            known |= {result.id: result for result in ran.results}
            # The network may be back next time.
            self.memory.runs |= {names[one.id]: one for one in ran.results if one.verdict != "untestable"}
            self.save()
        return [Run(subject.with_keys(julia=cell.julia.name), known[cell.id]) for cell in cells]

    def bisect(self, subject: Subject, span: Span, patience: int, explain_budget: int | None = None) -> Answers:
        place, bug = self._place(subject), subject.keys["bug"]
        name = digest(place.name, span, explain_budget, length=8)
        if name not in self.memory.searches:
            by = bug["measure"] if bug.get("outcome") == "slow" else None
            selection = Selection(place / "matrix.yaml", overrides=Overrides(by=by))
            wishes = Wishes(Method(patience=patience), explain_budget, "", "")
            answers = bisect(self.engine, selection, span, wishes, place / f"bisect-{name}", self.board).answers
            if answers.status == 3:
                return answers
            self.memory.searches[name] = answers
            self.save()
        return self.memory.searches[name]

    def reduce(self, subject: Subject, control: Control | None) -> tuple[str, tuple[str, ...]]:
        place = self._place(subject)
        name, partial = digest(place.name, control), self.folder / RUNS / f"reducing-{place.name}.jl"
        if name not in self.memory.reductions:
            start = self._place(subject._replace(script=decode(partial.read_bytes()))) if partial.exists() else place
            selection, jobs = Selection(start / "matrix.yaml"), self.engine.cores.count
            with self.board.task("reduce") as progress:
                reduced = reduce(self.engine, selection, Goal(partial, control, None), jobs, progress)
            self.memory.reductions[name] = (decode(reduced.best), reduced.dropped)
            self.save()
        return self.memory.reductions[name]
