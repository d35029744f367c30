"""Running a report's candidates until one shows the report's own symptom."""

from collections.abc import Iterator

from harness.base.errors import CannotStart, NetworkFault, Untestable
from harness.intake import draft as drafting
from harness.intake import keys
from harness.intake.draft import Draft
from harness.intake.mentions import NIGHTLY
from harness.intake.symptom import COMMAND_LINE, Symptom
from harness.intake.wrong import RANDOM
from harness.lab.oracle import CONFIRMATIONS, FLAKY_RUNS
from harness.matrix import versions
from harness.results.record import Result
from harness.triage import bare, candidates, hosts, julias
from harness.triage.candidates import WayToRun
from harness.triage.findings import Findings, Subject, Trial
from harness.triage.packages import usable_releases
from harness.triage.places import Place, Places
from harness.triage.trials import Trials

_MAX_MENDS = 6
_ELSEWHERE = 3
"""So many candidates go on from the first place to the others."""


class Confirmation:
    def __init__(self, trials: Trials, draft: Draft, symptom: Symptom, places: Places, findings: Findings) -> None:
        self._trials = trials
        self._draft = draft
        self._symptom = symptom
        self._places = places
        self._findings = findings

    def run(self, found: list[WayToRun]) -> None:
        findings = self._findings
        mentioned = self._places.mentioned()
        for place in self._to_try(found[0].subject):
            tried = self._at(place, found, is_mentioned=place in mentioned)
            if findings.shown or self._has_seen_a_hang():
                return
            if tried and all(result.verdict == "untestable" and result.phase == "run" for result, _ in tried):
                return  # no other version would be let do more
            if tried is not None:
                tried.sort(key=lambda pair: (pair[0].verdict == "untestable", pair[0].rule == "broken-script"))
                found = [candidate for _, candidate in tried[:_ELSEWHERE]]

    def _has_seen_a_hang(self) -> bool:
        """Each further one would cost a whole timeout, and be no better borne out."""
        return self._findings.seen is not None and self._symptom.outcome == "hang"

    def _to_try(self, likeliest: Subject) -> Iterator[Place]:
        """A failure that is known only by its kind may be any other on a version far from the reporter's."""
        symptom, places = self._symptom, self._places
        is_only_a_type = symptom.outcome == "error" and not symptom.is_exact
        if symptom.may_be_right:  # where they are right, those values show too
            yield from (place for place in places.mentioned() if not places.is_called_good(place))
        elif symptom.is_bare or (is_only_a_type and (self._draft.julias or self._draft.date)):
            yield from places.mentioned()
        else:
            mentioned = places.mentioned(in_replies_too=True)
            yield from mentioned
            main = next(iter(drafting.needed_by(likeliest.script, symptom)), None)
            ran = self._first_version_tried(main or "")
            yield from (place for place in dict.fromkeys(places.others(main, ran)) if place not in mentioned)

    def _first_version_tried(self, package: str) -> str | None:
        for trial in self._findings.tries:
            if version := trial.result.packages.get(package):
                return version
        return None

    def _at(self, place: Place, found: list[WayToRun], *, is_mentioned: bool) -> list[tuple[Result, WayToRun]] | None:
        """Gives those that may show it elsewhere, or None if nothing can be run here."""
        tried: list[tuple[Result, WayToRun]] = []
        for candidate in found:
            if candidate.is_a_guess and any(result.had_its_chance for result, one in tried if not one.is_a_guess):
                continue
            result = self._with_mending(candidate, place, FLAKY_RUNS if self._draft.is_flaky else 1).result
            if result.phase == "install":
                self._trials.install(self._places.offered[-1])  # if that fails too, the fault is this machine's
            if self._findings.shown or self._has_seen_a_hang() or result.phase == "install":
                return None
            if result.rule != "not-compared":  # it would be no easier to measure elsewhere
                tried.append((result, candidate))
        likeliest = next((candidate for result, candidate in tried if result.verdict == "clean"), None)
        is_a_value = self._symptom.outcome == "wrong-output"
        if likeliest and is_mentioned and not is_a_value:  # a bug may be flaky without the reporter knowing
            self._with_mending(likeliest, place, CONFIRMATIONS + 1)
        return tried

    def _with_mending(self, candidate: WayToRun, place: Place, tries: int) -> Trial:
        findings = self._findings
        pending = [candidate.subject]
        tried: list[Subject] = []
        while True:
            tried.append(pending.pop(0))
            trial = self._look(self._placed(tried[-1], place), tries)._replace(origin=candidate.origin)
            findings.note_a_try(trial)
            if candidates.shows(self._symptom, trial):
                if self._is_borne_out(trial, tried[-1], place):
                    self._adopt(trial, candidate, is_mended=tried[-1].script != candidate.subject.script)
                else:
                    findings.seen = findings.seen or trial
                return trial
            pending[:0] = [other for other in self._mended(tried[-1], trial.result) if other not in tried + pending]
            if not pending or len(tried) > _MAX_MENDS:
                return trial

    def _placed(self, subject: Subject, place: Place) -> Subject:
        """With those of the report's packages that the script loads or depends on. The others cannot matter."""
        needed = drafting.needed_by(subject.script, self._symptom)
        moved = place.of(subject)
        declared = subject.keys["packages"]
        own = {name: declared[name] for name in needed if name in declared}
        if place.package and declared:  # the script's own stay at their versions, unless they rule that one out
            moved = moved.with_keys(packages=own | moved.keys["packages"])
        wanted = moved.keys["packages"]
        if not wanted:
            return moved
        try:
            built = self._trials.environment(moved.with_keys(packages={name: wanted[name] for name in own}))
        except (NetworkFault, CannotStart):
            if self._places.registered and not self._draft.sources:  # else it may be an address of the reporter's
                raise
            return moved
        except Untestable:  # the run records why
            return moved
        matters = set(own)
        if built:
            matters.update(built.versions)
        kept = {name: value for name, value in wanted.items() if name in matters or isinstance(value, dict)}
        return moved.with_keys(packages=kept)

    def _is_borne_out(self, trial: Trial, unplaced: Subject, failing: Place) -> bool:
        """For a bare claim, by the call that it accuses, or by a version on which the same script passes."""
        symptom, places = self._symptom, self._places
        if not symptom.is_bare or symptom.outcome == "slow":
            return True
        if places.is_called_good(failing) and places.has_a_suspect:  # the runs and the report then disagree
            return False
        if bare.is_in_an_accused_call(symptom, trial):
            return True
        controls = [place for place in places.mentioned() if place.julia != NIGHTLY]
        if symptom.outcome == "hang":  # a script that ends anywhere is not waiting for its user
            loaded = drafting.needed_by(unplaced.script, symptom)
            newest = [Place(places.offered[-1], name, "latest") for name in loaded]
            likeliest = [*filter(places.is_called_good, controls), *newest[:1], Place(places.offered[-1])]
            controls = [*likeliest, *controls, Place(places.offered[0])]
        for place in dict.fromkeys(controls):
            subject = self._placed(unplaced, place)
            if subject != trial.subject:
                control = self._trials.verdict(subject)._replace(origin=trial.origin)
                self._findings.note_a_try(control)
                if control.result.verdict == "clean":
                    return True
        return False

    def _adopt(self, trial: Trial, candidate: WayToRun, *, is_mended: bool) -> None:
        findings = self._findings
        symptom = self._symptom
        origin = trial.origin
        findings.confirm(trial)
        findings.is_flaky = symptom.outcome != "slow" and (self._draft.is_flaky or trial.is_flaky)
        findings.notes += [*self._notes_on(trial, is_mended=is_mended), *candidate.notes]
        trial = self._on_the_cheapest_host(trial)
        if not symptom.is_exact and trial.result.outcome in ("error", "crash", "internal-error"):
            trial = trial._replace(subject=trial.subject.with_bug(outcome=trial.result.outcome))
        if trial.result.outcome == "error" and not symptom.is_exact and not RANDOM.search(trial.subject.script):
            trial = candidates.keeping_its_message(trial)
        if symptom.origin != COMMAND_LINE:  # the user's own pattern may allow for several errors
            pinned = self._trials.look(candidates.with_its_signature(trial), trial.result.runs)
            if pinned.result.verdict == "reproduced":
                trial = pinned
        findings.confirm(trial._replace(origin=origin))
        if symptom.outcome != "hang":  # that is cheap to repeat only once a version is known to pass
            settled = self._trials.settle(trial.subject)
            if settled.result.verdict == "reproduced":
                findings.confirm(settled._replace(origin=origin))
                findings.is_flaky |= settled.is_flaky

    def _notes_on(self, trial: Trial, *, is_mended: bool) -> Iterator[str]:
        if self._symptom.is_bare and trial.result.outcome == "error":
            yield "The report quotes no message, so this is the error that its script gave here."
        if is_mended:
            yield "The script failed on an undefined name, so a `using` was added."
        for name, (wanted, *_) in self._draft.packages.items():
            is_free = trial.subject.keys["packages"].get(name) != wanted.value and wanted.value != "latest"
            ran = trial.result.packages.get(name)
            if ran and is_free and wanted.value not in (ran, *self._draft.sources):
                yield f"It was confirmed with {name} {ran}, and not with the report's {wanted.value}."

    def _on_the_cheapest_host(self, trial: Trial) -> Trial:
        """A hang would cost another timeout, and a measure has its own driver."""
        if trial.subject.keys["host"] != "repl" or trial.result.outcome in ("hang", "slow") or self._findings.is_flaky:
            return trial
        for subject in hosts.plain_forms(trial.subject):
            plain = self._trials.look(subject)
            if candidates.shows(self._symptom, plain) and plain.result.signature == trial.result.signature:
                return plain
        return trial

    def _look(self, subject: Subject, tries: int) -> Trial:
        if self._symptom.outcome != "slow":
            return self._trials.look(subject, tries)
        trial = None
        for baseline in self._baselines(subject):
            for measure in self._symptom.measures:
                factor = self._symptom.factor if measure == self._symptom.measure else None
                slow = subject.with_bug(outcome="slow", measure=measure, baseline=baseline, factor=factor)
                trial = self._trials.look(slow)
                if trial.result.verdict != "clean":
                    return trial
        return trial or self._trials.look(subject)

    def _baselines(self, subject: Subject) -> list[dict[str, str]]:
        """The versions against which to measure a slowdown, each as `{axis: value}`."""
        named = self._mentioned_baselines(subject)
        if named or self._symptom.is_bare or keys.baseline_of(self._draft):
            return named[:3]
        offered = self._places.offered
        julia = subject.keys["julia"]
        other_series = [one for one in julias.across(offered, julia) if versions.series(one) != versions.series(julia)]
        later = [one for one in offered[-1:] if versions.order(one) > versions.order(julia)]  # it may be mended
        return [{"julia": one} for one in dict.fromkeys([*other_series[:2], *later])]

    def _mentioned_baselines(self, subject: Subject) -> list[dict[str, str]]:
        """Any two versions differ in speed. So a later one is a baseline only if the report may call it quick."""
        draft = self._draft
        own_values = subject.keys["packages"] | {"julia": subject.keys["julia"]}
        other_julias = [julia for julia in self._places.offered if julia != own_values["julia"]]
        called_quick = []
        earlier = []
        for axis, mentions in [*draft.packages.items(), ("julia", draft.julias)]:
            own = own_values.get(axis)
            if not isinstance(own, str):
                continue
            for mention in mentions:
                value = mention.value
                if axis == "julia":
                    value = next(iter(versions.nearest(value, other_julias)), "")
                if mention.value in (own, versions.series(own)) or value in ("", "latest", *draft.sources):
                    continue
                if mention.guess == "works":
                    called_quick.append((axis, value))
                elif versions.order(value) < versions.order(own):
                    earlier.append((axis, value))
        return [{axis: value} for axis, value in dict.fromkeys(called_quick + earlier)]

    def _mended(self, subject: Subject, result: Result) -> Iterator[Subject]:
        if result.phase == "resolve" and result.verdict in ("untestable", "skipped"):
            yield from self._with_other_versions(subject)
        elif reworded := candidates.reworded(subject, self._symptom.message, [result]):
            yield reworded
        else:
            yield from candidates.mended(subject, result, self._draft)

    def _with_other_versions(self, subject: Subject) -> Iterator[Subject]:
        """With today's registry: the releases nearest to those of the report, and failing that the newest."""
        own = {name: subject.keys["packages"].get(name) for name in drafting.needed_by(subject.script, self._symptom)}
        pinned = {name: value for name, value in own.items() if isinstance(value, str) and value != "latest"}
        free = subject.with_keys(
            packages={name: value or "latest" for name, value in own.items()}, as_of=None, project=None
        )
        nearest = self._of_its_day(subject, [name for name, value in own.items() if value == "latest"])
        for name, wanted in pinned.items():
            usable = self._places.registered.get(name)
            nearest[name] = versions.nearest(wanted, usable)[0] if usable else wanted
        yield free.with_keys(packages=free.keys["packages"] | nearest)
        yield free.with_keys(packages=free.keys["packages"] | dict.fromkeys(pinned, "latest"))

    def _of_its_day(self, subject: Subject, names: list[str]) -> dict[str, str]:
        """The newest release that each had on the report's day."""
        if not (names and subject.keys["as_of"]):
            return {}
        trials = self._trials
        try:
            releases = usable_releases(trials.lab.engine, trials.cell(subject), names, trials.progress)
        except Untestable:
            return {}
        return {name: known[-1] for name, known in releases.items()}
