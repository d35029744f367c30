"""A check from start to end: what there is to do, this shard's share of it, and the order, within the time budget."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable, UsageError
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import duration, plural, redact
from harness.check import claimed
from harness.check.answers import Checked, CheckPart, OnJulia, exit_status
from harness.check.bounds import BoundsCheck, declared_by
from harness.check.checkout import CheckedPackage, sentence
from harness.check.dependents import DependentCheck
from harness.check.julias import JuliaCheck
from harness.lab.lab import Lab
from harness.lab.memory import Memory
from harness.lab.recording import Recording, Reporter
from harness.matrix.model import JuliaSpec
from harness.matrix.variations import Probed
from harness.matrix.versions import Range
from harness.packages import dependents
from harness.results.folder import CHECK_RUNS
from harness.runner.engine import Engine

CheckJob = tuple[str, Callable[[Progress], None]]


class CheckOptions(NamedTuple):
    parts: tuple[CheckPart, ...]
    julias: tuple[JuliaSpec, ...] | Range
    dependents: tuple[str, ...]
    max_dependents: int
    confines_dependents: bool
    seconds: float
    shard: int
    shard_count: int
    out: Path


def check(
    engine: Engine,
    checkout: CheckedPackage,
    options: CheckOptions,
    reporter: Reporter,
    save: Callable[[Checked], object],
) -> Checked:
    """`save` gets the answer with nothing tested yet, so that an interrupt leaves no earlier answer in its place."""
    with reporter.task("check") as progress:
        if isinstance(options.julias, Range):
            engine, julias = claimed.within(engine, checkout, options.julias, progress)
        else:
            julias = claimed.given(engine, options.julias, progress)
    cell, folder = checkout.cell, options.out / CHECK_RUNS
    # One run serves any check of this content that needs it, so the other options are no part of the journal's name.
    what = (cell, checkout.content, folder.absolute(), options.shard, options.shard_count)
    memory = Memory.of_a_search(engine.store, "check", *what)
    recording = Recording.of_a_search(engine, folder, memory.run_id, reporter, Probed(cell, "julia"))
    if memory.resumed:
        reporter.notice(f"Resuming an unfinished check, with its {plural(memory.resumed, 'run')}.")
    with recording, Lab(engine, reporter, recording, memory) as lab:
        session = _Session(lab, checkout, julias, options)
        session.checked.run = recording.folder.run
        session.plan()
        save(session.checked)
        is_done = session.run()
    if is_done:
        memory.close()
    checked = session.checked
    checked.status = exit_status(checked, is_whole=is_done)
    for finding in checked.findings:  # an error of Pkg's or git's has been in no record, where it would be masked
        finding.reason = redact(engine.secrets.mask(finding.reason))
    return checked


class _Session:
    def __init__(self, lab: Lab, checkout: CheckedPackage, julias: claimed.Claimed, options: CheckOptions) -> None:
        self.checked = Checked(
            package=checkout.name,
            version=checkout.project.version,
            content=checkout.content,
            parts=list(options.parts),
            shards=(options.shard,),
            shard_count=options.shard_count,
        )
        self._lab = lab
        self._checkout = checkout
        self._julias = julias
        self._options = options
        self._shares = 0
        self._lacks_a_part = False
        # All the answers come before any search for a cause.
        self._looks: list[CheckJob] = []
        self._answers: list[CheckJob] = []
        self._causes: list[CheckJob] = []

    def plan(self) -> None:
        options = self._options
        if "julias" in options.parts and self._is_ours():
            self._plan_the_julias()
        if "bounds" in options.parts and self._is_ours():
            self._plan_the_bounds()
        if "dependents" in options.parts:
            self._plan_the_dependents()

    def run(self) -> bool:
        """Tells whether it got to the end."""
        options = self._options
        checked = self.checked
        is_done = False
        try:
            with interrupt.after(options.seconds):
                for jobs in (self._looks, self._answers, self._causes):
                    in_parallel(self._do, jobs, self._lab.engine.cores.count)
                is_done = True
        except KeyboardInterrupt:
            self._lab.reporter.say("The same command goes on from there.")
            raise
        if not is_done:
            checked.notes.append(f"The time budget of {duration(options.seconds)} ran out. The same command goes on.")
        tried = [self._julias.versions[finding.julia] for finding in checked.julias if finding.cell]
        if tried and (note := claimed.not_run(self._checkout, tried)):
            checked.notes.append(note)
        return is_done and not self._lacks_a_part

    def _do(self, job: CheckJob) -> None:
        title, work = job
        with self._lab.reporter.task(title) as progress:
            work(progress)

    def _is_ours(self) -> bool:
        """The shards take turns."""
        self._shares += 1
        return (self._shares - 1) % self._options.shard_count + 1 == self._options.shard

    def _plan_the_julias(self) -> None:
        findings = self.checked.julias
        findings += [OnJulia(julia=name) for name in self._julias.first]
        if "julia" not in self._checkout.project.compat:
            self.checked.notes.append("Its [compat] has no julia, so it claims every Julia.")
        if not self._checkout.has_tests:
            for finding in findings:
                finding.reason = "It has no test/runtests.jl."
            return
        julias = JuliaCheck(self._lab, self._checkout, self._julias, findings)
        for finding in findings:
            self._looks.append((f"Julia {finding.julia}", partial(julias.look, finding)))
        self._answers.append(("Julias", julias.follow_the_failures))

    def _plan_the_bounds(self) -> None:
        findings = self.checked.bounds = declared_by(self._checkout)
        if not self._checkout.has_tests:
            for finding in findings:
                finding.reason = "It has no test/runtests.jl."
            return

        def work(progress: Progress) -> None:
            BoundsCheck(self._lab, self._checkout, findings, progress).check(self._julias)

        self._answers.append(("lower bounds", work))

    def _plan_the_dependents(self) -> None:
        """They run on the newest Julia."""
        options = self._options
        checkout = self._checkout
        checked = self.checked
        newest = list(self._julias.specs.values())[-1]
        with self._lab.reporter.task("dependents") as progress:
            try:
                registries = self._lab.engine.registries_of(checkout.on(newest), None, progress)
            except Untestable as problem:
                problem_text = self._lab.engine.secrets.mask(f"its dependents cannot be looked up: {problem}")
                checked.notes.append(sentence(redact(problem_text)))
                self._lacks_a_part = True
                return
        found = dependents.of(registries, checkout.project, self._julias.versions[newest.name])
        if found is None and options.dependents:
            raise UsageError(f"{checkout.name} is not registered, so it has no dependents", "Check --registry.")
        if found is None:
            checked.notes.append(f"{checkout.name} is not registered, so no registered package can depend on it.")
            return
        if not found:
            checked.notes.append(f"No registered package depends on {checkout.name}.")
        chosen = dependents.named(found, options.dependents, checkout.name) or found[: options.max_dependents]
        checked.dependents_left_out = len(found) - len(chosen)
        for user in chosen:
            if self._is_ours():
                one = DependentCheck(self._lab, checkout, user, newest, is_confined=options.confines_dependents)
                checked.dependents.append(one.finding)
                self._answers.append((user.name, one.run))
                self._causes.append((user.name, one.find_the_commits))
