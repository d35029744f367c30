"""A triage's steps, in the order of a maintainer's questions and within its time budget."""

from collections.abc import Callable
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable, UsageError
from harness.base.parallel import in_parallel
from harness.base.text import duration
from harness.intake.draft import Draft
from harness.triage import refine, testset
from harness.triage.candidates import WayToRun
from harness.triage.confirm import Confirmation
from harness.triage.findings import STAGES, Findings, Stage
from harness.triage.locate import Turn, locate
from harness.triage.places import Places
from harness.triage.trials import Trials


class _Step(NamedTuple):
    stage: Stage
    what: str
    take: Callable[[], None]


class Steps:
    def __init__(
        self, trials: Trials, findings: Findings, until: Stage, explain_budget: int | None, turn: Turn | None
    ) -> None:
        self._turn = turn
        self._trials = trials
        self._findings = findings
        self._stages = STAGES[: STAGES.index(until) + 1]
        self._explain_budget = explain_budget
        self._say = trials.lab.reporter.say
        self._wanted: list[_Step] = []
        self._pending: list[_Step] = []

    def take_all(self, draft: Draft, places: Places, candidates: list[WayToRun], seconds: float) -> bool:
        """Tells whether nothing is left to do."""
        trials, findings = self._trials, self._findings
        assert draft.symptom
        confirmation = Confirmation(trials, draft, draft.symptom, places, findings)
        finding = [
            _Step("confirm", "confirm it", lambda: confirmation.run(candidates)),
            _Step(
                "bisect",
                "find the releases",
                lambda: locate(trials, draft, places, findings, self._turn, self._explain),
            ),
        ]
        explaining = [_Step("explain", "find the commits", self._explain)]
        reducing = [_Step("reduce", "reduce the script", lambda: refine.reduce(trials, findings))]
        if draft.checkout:
            reducing.append(_Step("confirm", "write a testset", lambda: testset.offer(trials, findings, trials.name)))
        reducing.append(_Step("explain", "try other flags", lambda: refine.try_conditions(trials, findings)))
        if self._turn:  # a sweep spends its time on the next report
            reducing = []
            if self._turn.depth == "newest" or "explain" not in self._stages:
                explaining = []
        self._pending = [*finding, *explaining, *reducing]
        self._wanted = [step for step in self._pending if step.stage in self._stages]

        try:
            with interrupt.after(seconds) as is_late:
                self._take(finding)
                if findings.shown is None:
                    return True
                self._take_side_by_side([explaining, reducing])
        except KeyboardInterrupt:
            for left in filter(None, findings.left.values()):
                self._say(left)
            raise
        refine.add_conditions_to_explanations(findings)
        findings.untried += filter(None, findings.left.values())
        left_out = ", or ".join(step.what for step in self._pending)
        if left_out and is_late.is_set():
            budget = duration(seconds)
            findings.untried.append(f"The time budget of {budget} ran out before the triage could {left_out}.")
            self._say("The same command goes on from there.")
        elif left_out:
            findings.untried.append(f"The triage was told to stop before it could {left_out}.")
            self._say("With a later --until, the same command goes on from there.")
        return not self._pending

    def _explain(self) -> None:
        if "explain" in self._stages:
            refine.explain(self._trials, self._findings, self._explain_budget)

    def _take_side_by_side(self, strands: list[list[_Step]]) -> None:
        """Each mostly runs one Julia at a time. A measure or a race would be disturbed by the other."""
        lab = self._trials.lab

        def take(steps: list[_Step]) -> None:
            lab.count_apart()
            self._take(steps)

        is_delicate = self._findings.outcome == "slow" or self._findings.is_flaky
        in_parallel(take, strands, 1 if is_delicate else lab.engine.cores.count)

    def _take(self, steps: list[_Step]) -> None:
        findings = self._findings
        for step in steps:
            if step not in self._wanted:
                continue
            self._say(f"Step {self._wanted.index(step) + 1} of {len(self._wanted)}: {step.what}")
            try:
                step.take()
            except (Untestable, UsageError) as problem:
                if findings.shown is None:
                    raise
                findings.untried.append(f"It could not {step.what} to the end, since {problem.cause}.")
            self._pending.remove(step)
            if findings.shown is None:
                return
