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
from harness.intake.mentions import NIGHTLY
from harness.lab.recording import Reporter
from harness.report import triage as words
from harness.report import write_up
from harness.results import own_files
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.sweep import sorting, watching
from harness.sweep.answers import ReportAnswer
from harness.sweep.newest import Newest, VersionsUsed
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


def without_a_triage(answer: ReportAnswer, stamp: str = "") -> Record:
    triage = words.as_json(Findings()) | {"answer": [answer.summary], "entry": None, "write_up": None}
    return Record(answer=answer, triage=msgspec.Raw(msgspec.json.encode(triage)), stamp=stamp)


def _lacked_something(findings: Findings) -> bool:
    """A Julia or a package could not be had, and the network may be back next time."""
    every = [*(trial.result for trial in (*findings.tries, *findings.trials)), *findings.unsettled]
    releases = [result for result in every if result.julia.requested != NIGHTLY]  # the basis tells when that is back
    if any(result.verdict == "untestable" and result.phase == "install" for result in releases):
        return True
    # Old releases often cannot be resolved at all, so that counts only where the state rests on it.
    needed = [findings.newest, findings.on_its_own_julia, findings.branch]
    if not any(trial.result.had_its_chance for trial in findings.tries):
        needed += findings.tries
    return any(trial and trial.result.verdict == "untestable" and trial.result.phase == "resolve" for trial in needed)


def _adds_to(earlier: ReportAnswer, answer: ReportAnswer, findings: Findings) -> bool:
    """Whether the answer of a turn that was cut short is to replace the earlier one."""
    if answer.is_pending:
        # If the bug has only now proved flaky, too few runs had shown it to be gone.
        return findings.is_flaky and earlier.state == "fixed"
    if answer.state != earlier.state:
        return True
    return bool((answer.commit and not earlier.commit) or (answer.release and not earlier.release))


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
                return drafted._replace(identity=digest(report.identity))
        assert kind
        answer = ReportAnswer(source=report.source, title=report.title, purpose=kind, summary=_NOT_RUN[kind])
        return without_a_triage(answer, self.stamp(report))

    def failed(self, report: Listed, error: Exception) -> Record:
        problem = explain(error)
        summary = one_line(self._engine.secrets.mask(f"It could not be triaged: {problem}"), 600)
        is_pending = not isinstance(problem, UsageError)
        answer = ReportAnswer(source=report.source, title=report.title, summary=summary, is_pending=is_pending)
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
        answer = sorting.answer_of(ReportAnswer(source=report.source, title=report.title, summary=""), findings, draft)
        if earlier and not findings.is_finished and not _adds_to(earlier.answer, answer, findings):
            return None
        comment = write_up.for_pasting(words.write_up(findings), engine, options.out)
        own_files.write(folder.path, {WRITE_UP: comment})
        entry, is_written = self._watch(drafted, findings, answer)
        answer = replace(
            answer,
            summary=write_up.sentence_for_pasting(answer.summary, engine, options.out),
            caution=answer.caution and write_up.sentence_for_pasting(answer.caution, engine, options.out),
            entry=entry,
        )
        triage = words.as_json(findings) | {"entry": entry, "write_up": str(folder.path / WRITE_UP)}
        record = Record(answer=answer, triage=msgspec.Raw(msgspec.json.encode(triage)))
        if answer.is_pending:
            return record
        basis = VersionsUsed.of(findings, draft) if is_runnable else None
        return replace(
            record,
            answer=replace(answer, comment=comment),
            stamp="" if _lacked_something(findings) or not is_written else self.stamp(report),
            basis=basis,
            versions=self._newest.stamp(basis) if basis else "",
            depth=earlier.depth if earlier and not findings.is_finished else depth,
        )

    def _watch(self, drafted: Drafted, findings: Findings, answer: ReportAnswer) -> tuple[str | None, bool]:
        """The name of its entry, if it gets one, and whether that could be written."""
        if answer.state not in ("open", "fixed") or sorting.may_hide_a_wrong_value(findings, drafted.draft):
            return None, True
        try:
            return watching.watch(drafted, findings, self._options.matrix, is_open=answer.state == "open"), True
        except UsageError as problem:  # the answer stands
            self._reporter.notice(f"{drafted.name}: {problem.cause}.")
            return None, False
