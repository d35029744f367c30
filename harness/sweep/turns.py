"""One report's turn in a sweep: a triage to some depth, and the record that it leaves."""

import contextlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from harness.base.errors import UsageError, explain
from harness.base.progress import Progress
from harness.base.text import digest, one_line
from harness.intake import purpose
from harness.intake.draft import Drafted
from harness.lab.recording import Reporter
from harness.report import pasting
from harness.report import triage as words
from harness.results import own_files
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.sweep import sorting, watching
from harness.sweep.answers import Answer
from harness.sweep.newest import Basis, Newest
from harness.sweep.records import Known, Record
from harness.sweep.tracker import Listed
from harness.triage import questions
from harness.triage.findings import Depth, Findings
from harness.triage.folder import WRITE_UP, TriageFolder
from harness.triage.locate import Turn
from harness.triage.stages import TriageOptions, findings_on
from harness.workflows.import_report import Given, draft_of

_NOT_RUN = {"request": "A feature request. It was not run.", "question": "A question. It was not run."}


class _Quiet(NamedTuple):
    """A sweep prints a line for each report, and none for each run."""

    reporter: Reporter
    progress: Progress

    @contextlib.contextmanager
    def task(self, name: str) -> Iterator[Progress]:
        yield self.progress

    def say(self, text: str) -> None:
        pass

    def notice(self, text: str) -> None:
        self.reporter.notice(text)

    def show_result(self, result: Result, counter: str) -> None:
        pass

    def show_probe(self, result: Result, number: int, seconds: float, value: str) -> None:
        pass

    def write_merged(self, out: Path, results: list[Result]) -> None:
        self.reporter.write_merged(out, results)


def without_a_triage(answer: Answer, stamp: str = "") -> Record:
    triage = words.as_json(Findings()) | {"answer": [answer.summary], "entry": None, "write_up": None}
    return Record(answer=answer, triage=msgspec.Raw(msgspec.json.encode(triage)), stamp=stamp)


def _may_go_better(findings: Findings) -> bool:
    """A Julia or a package could not be had. The network may be back next time."""
    trials = findings.tries
    if findings.shown:
        trials = [trial for trial in (findings.release or findings.newest, findings.branch) if trial]
    elif any(trial.result.had_its_chance for trial in trials[:1]):
        return False
    return any(one.result.verdict == "untestable" and one.result.phase in ("install", "resolve") for one in trials)


def _adds_to(earlier: Answer, answer: Answer, findings: Findings) -> bool:
    if answer.is_pending:  # if the bug has only now proved flaky, too few runs had shown it to be gone
        return findings.is_flaky and earlier.state == "fixed"
    gains_a_fix = (answer.commit and not earlier.commit) or (answer.release and not earlier.release)
    return answer.state != earlier.state or bool(gains_a_fix)


class Turns:
    def __init__(
        self, engine: Engine, given: Given, options: TriageOptions, newest: Newest, reporter: Reporter
    ) -> None:
        self._engine = engine
        self._given = given
        # Every turn runs the newest versions, which a single triage counts as part of its bisect.
        self._options = options._replace(until="explain" if options.until == "explain" else "bisect")
        self._newest = newest
        self._reporter = reporter
        settings = self._options._replace(seconds=0, out=Path(), matrix=Path())
        passed = engine.digest_of_passed(options.pass_env)
        self._settings = digest(version("jlrepro"), given, settings, passed, engine.settings.installer)

    def stamp(self, report: Listed) -> str:
        return digest(report.stamp, self._settings)

    def draft(self, report: Listed, progress: Progress) -> Drafted | Record:
        """Its record, if there is nothing to run."""
        kind = purpose.stated(report.title, report.labels)
        if kind in (None, "bug"):
            loaded = report.load()
            drafted = draft_of(loaded, self._given, self._engine.settings, progress)
            kind = kind or purpose.implied(loaded.posts[0], drafted.draft.symptom)
            if kind == "bug":  # an edited file is still the same report
                return drafted._replace(identity=digest(report.source))
        assert kind
        answer = Answer(source=report.source, title=report.title, purpose=kind, summary=_NOT_RUN[kind])
        return without_a_triage(answer, self.stamp(report))

    def failed(self, report: Listed, error: Exception) -> Record:
        problem = explain(error)
        summary = one_line(self._engine.secrets.mask(f"It could not be triaged: {problem}"), 600)
        is_pending = not isinstance(problem, UsageError)
        answer = Answer(source=report.source, title=report.title, summary=summary, is_pending=is_pending)
        return without_a_triage(answer)

    def take(
        self, report: Listed, drafted: Drafted, depth: Depth, seconds: float, earlier: Known | None, progress: Progress
    ) -> Record | None:
        """None if its time ran out before it had anything to add to the `earlier` answer."""
        draft, options = drafted.draft, self._options
        is_runnable = not questions.before_running(draft)
        engine = self._newest.offer()[0] if is_runnable else self._engine
        folder = TriageFolder(options.out, drafted)
        options = options._replace(seconds=seconds, turn=Turn(depth, self._newest.branches))
        findings = findings_on(engine, drafted, options, folder, _Quiet(self._reporter, progress))
        answer = sorting.answer_of(Answer(source=report.source, title=report.title, summary=""), findings, draft)
        if earlier and not findings.is_finished and not _adds_to(earlier.answer, answer, findings):
            return None
        comment = pasting.markdown(words.write_up(findings), engine, options.out)
        own_files.write(folder.path, {WRITE_UP: comment})
        entry = self._watch(drafted, findings, folder, answer)
        answer = replace(answer, summary=engine.secrets.mask(answer.summary), entry=entry)
        triage = words.as_json(findings) | {"entry": entry, "write_up": str(folder.path / WRITE_UP)}
        record = Record(answer=answer, triage=msgspec.Raw(msgspec.json.encode(triage)))
        if answer.is_pending:
            return record
        basis = Basis.of(findings, draft) if is_runnable else None
        return replace(
            record,
            answer=replace(answer, comment=comment),
            stamp="" if _may_go_better(findings) else self.stamp(report),
            basis=basis,
            versions=self._newest.stamp(basis) if basis else "",
            depth=earlier.depth if earlier and not findings.is_finished else depth,
        )

    def _watch(self, drafted: Drafted, findings: Findings, folder: TriageFolder, answer: Answer) -> str | None:
        if answer.state not in ("open", "fixed"):
            return None
        try:
            return watching.watch(drafted, findings, self._options.matrix, folder, is_open=answer.state == "open")
        except UsageError as problem:  # the answer stands
            self._reporter.notice(f"{drafted.name}: {problem.cause}.")
            return None
