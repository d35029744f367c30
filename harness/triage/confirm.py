"""Running a report's candidates until one shows the report's own symptom."""

from collections.abc import Iterator

from harness.base.errors import HarnessError
from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.intake.sides import NIGHTLY
from harness.intake.symptom import COMMAND_LINE, Symptom
from harness.intake.wrong import RANDOM
from harness.julia import releases
from harness.lab.oracle import CONFIRMATIONS, FLAKY_RUNS
from harness.matrix import versions
from harness.packages import registry
from harness.results.record import Result
from harness.triage import candidates, julias
from harness.triage.candidates import Candidate, had_its_chance
from harness.triage.findings import Findings, Subject, Trial
from harness.triage.trials import Trials

_MAX_MENDS = 6
_ON_OTHER_JULIAS = 3
"""So many candidates go on from the first Julia to the others."""


class Confirmation:
    def __init__(self, trials: Trials, draft: Draft, symptom: Symptom, offered: list[str], findings: Findings) -> None:
        self._trials = trials
        self._draft = draft
        self._symptom = symptom
        self._offered = offered
        self._findings = findings

    def run(self, found: list[Candidate]) -> None:
        for number, julia in enumerate(self._julias()):
            tried = self._on(julia, found, is_the_reported=number == 0 or julia in self._near_the_reported())
            if self._findings.shown:
                return
            if tried is not None:
                tried.sort(key=lambda pair: (pair[0].verdict == "untestable", pair[0].rule == "broken-script"))
                found = [candidate for _, candidate in tried[:_ON_OTHER_JULIAS]]

    def _on(
        self, julia: str, found: list[Candidate], *, is_the_reported: bool
    ) -> list[tuple[Result, Candidate]] | None:
        """Gives those that may show it on another Julia, or None if this one cannot be installed."""
        tried: list[tuple[Result, Candidate]] = []
        for candidate in found:
            if candidate.is_a_guess and any(had_its_chance(result) for result, one in tried if not one.is_a_guess):
                continue
            result = self._with_mending(candidate, julia, FLAKY_RUNS if self._draft.is_flaky else 1).result
            if self._findings.shown or result.phase == "install":
                return None
            if result.rule != "not-compared":  # it would be no easier to measure elsewhere
                tried.append((result, candidate))
        likeliest = next((candidate for result, candidate in tried if result.verdict == "clean"), None)
        if likeliest and is_the_reported:  # a bug may be flaky without the reporter knowing
            self._with_mending(likeliest, julia, CONFIRMATIONS + 1)
        return tried

    def _near_the_reported(self) -> list[str]:
        named = [one for one in self._draft.julia.failing if one != NIGHTLY]
        return [one for wanted in named for one in versions.nearest(wanted, self._suspects())]

    def _suspects(self) -> list[str]:
        return julias.without(self._offered, self._draft.julia.working) or self._offered

    def _julias(self) -> list[str]:
        """A failure that is known only by its kind may be any other on a Julia far from the reporter's."""
        draft, symptom = self._draft, self._symptom
        suspects, near = self._suspects(), self._near_the_reported()
        named = [one for one in draft.julia.failing if one != NIGHTLY]
        around = named[0] if named else draft.date and releases.current_on(draft.date, self._offered)
        rest = julias.across(suspects, around)
        is_vague = symptom.outcome == "error" and not symptom.is_exact
        if is_vague and around:
            rest = [] if near else versions.nearest(around, suspects)
        nightly = [NIGHTLY] if NIGHTLY in draft.julia.failing else []
        return list(dict.fromkeys([*near, *nightly, *rest]))

    def _with_mending(self, candidate: Candidate, julia: str, tries: int) -> Trial:
        findings, pending, tried = self._findings, [candidate.subject.with_keys(julia=julia)], list[Subject]()
        while True:
            tried.append(pending.pop(0))
            trial = self._look(tried[-1], tries)._replace(origin=candidate.origin)
            earlier = [place for place, one in enumerate(findings.tries) if one.subject == trial.subject]
            if earlier:
                findings.tries[earlier[0]] = trial
            else:
                findings.tries.append(trial)
            if candidates.shows(self._symptom, trial) and self._passes_on_control(trial.subject):
                self._adopt(trial, candidate)
                return trial
            pending[:0] = [other for other in self._mended(tried[-1], trial.result) if other not in tried + pending]
            if not pending or len(tried) > _MAX_MENDS:
                return trial

    def _adopt(self, trial: Trial, candidate: Candidate) -> None:
        findings, symptom = self._findings, self._symptom
        if symptom.outcome == "error" and not symptom.is_exact and not RANDOM.search(trial.subject.script):
            trial = candidates.keeping_its_message(trial)
        if symptom.origin != COMMAND_LINE:  # the user's own pattern may allow for several errors
            pinned = self._trials.look(candidates.with_its_signature(trial), trial.result.runs)
            trial = pinned._replace(origin=trial.origin) if pinned.result.verdict == "reproduced" else trial
        findings.status, findings.shown, findings.trials = "confirmed", trial, [trial]
        findings.is_flaky = symptom.outcome != "slow" and (self._draft.is_flaky or trial.is_flaky)
        findings.original_lines = len(trial.subject.script.splitlines())
        if trial.subject.script != candidate.subject.script:
            findings.notes.append("The script failed on an undefined name, so a `using` was added.")
        for name, verdicts in self._draft.packages.items():
            wanted, ran = next(iter(verdicts.failing)), trial.result.packages.get(name)
            if ran and wanted not in (ran, "latest", *self._draft.sources):
                findings.notes.append(f"{name} {wanted} could not be had here, so {ran} stands in for it.")
        findings.notes += candidate.notes
        if symptom.outcome != "hang":  # that is cheap to repeat only once a version is known to pass
            settled = self._trials.settle(trial.subject)._replace(origin=trial.origin)
            if settled.result.verdict == "reproduced":
                findings.shown, findings.trials = settled, [settled]
                findings.is_flaky |= settled.is_flaky

    def _look(self, subject: Subject, tries: int) -> Trial:
        if self._symptom.outcome != "slow":
            return self._trials.look(subject, tries)
        trial = None
        for baseline in self._baselines(subject):
            for measure in self._symptom.measures:
                factor = self._symptom.factor if measure == self._symptom.measure else None
                trial = self._trials.look(
                    subject.with_bug(outcome="slow", measure=measure, baseline=baseline, factor=factor)
                )
                if trial.result.verdict != "clean":
                    return trial
        return trial or self._trials.look(subject)

    def _baselines(self, subject: Subject) -> list[dict[str, str]]:
        """A package can be one only if the script has it, and the good side is a release."""
        julia, named = subject.keys["julia"], []
        for name, verdicts in self._draft.packages.items():
            good = [one for one in verdicts.working if one not in self._draft.sources]
            if good and name in subject.keys["packages"]:
                named.append({name: good[0]})
        others = [one for one in self._offered if one != julia]
        good = [near for wanted in self._draft.julia.working for near in versions.nearest(wanted, others)[:1]]
        if not good and not named:
            good = [one for one in julias.across(others, julia) if one not in versions.nearest(julia, others)][:2]
            good += [one for one in others[-1:] if versions.order(one) > versions.order(julia)]  # it may be mended
        return [*named, *({"julia": one} for one in dict.fromkeys(good))][:3]

    def _passes_on_control(self, subject: Subject) -> bool:
        """A script may just be slow, or fail for a reason of its own. Then it does so where it is said to work, too."""
        control = [one for one in self._offered if one not in julias.without(self._offered, self._draft.julia.working)]
        is_sure = self._symptom.is_exact and self._symptom.outcome != "wrong-output"  # that may be the right value
        if is_sure or self._symptom.outcome == "slow" or not control:
            return True
        verdict = self._trials.verdict(subject.with_keys(julia=control[-1])).result.verdict
        if verdict == "reproduced":
            self._note(f"A script showed that symptom, but also on Julia {control[-1]}, which is said to work.")
        elif verdict != "clean":
            self._note(f"Julia {control[-1]} is said to work, but did not run the script cleanly here.")
        return verdict != "reproduced"

    def _note(self, note: str) -> None:
        if note not in self._findings.notes:
            self._findings.notes.append(note)

    def _mended(self, subject: Subject, result: Result) -> Iterator[Subject]:
        if result.phase == "resolve" and result.verdict in ("untestable", "skipped"):
            yield from self._with_other_versions(subject)
        elif reworded := candidates.reworded(subject, self._symptom.message, [result]):
            yield reworded
        else:
            yield from candidates.mended(subject, result, self._draft)

    def _with_other_versions(self, subject: Subject) -> Iterator[Subject]:
        """The nearest of the script's own packages that the registry has, and failing that the newest."""
        own = {name: subject.keys["packages"].get(name) for name in drafting.needed_by(subject.script, self._symptom)}
        pinned = {name: value for name, value in own.items() if isinstance(value, str) and value != "latest"}
        free = subject.with_keys(
            packages={name: value or "latest" for name, value in own.items()}, as_of=None, project=None
        )
        try:
            trials = self._trials
            registries = trials.lab.engine.registries_of(trials.cell(free), list(pinned), trials.progress)
        except HarnessError:
            return
        nearest = {}
        for name, wanted in pinned.items():
            usable = registry.usable(registry.releases(registries, name))
            nearest[name] = versions.nearest(wanted, usable)[0] if usable else wanted
        yield free.with_keys(packages=free.keys["packages"] | nearest)
        yield free.with_keys(packages=free.keys["packages"] | dict.fromkeys(pinned, "latest"))
