"""The ways to run a report, the likeliest first, and what to change after a run that could not show it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import patterns as regexes
from harness.intake import draft as drafting
from harness.intake import imports, keys, names, patterns, wrong
from harness.intake.draft import Draft
from harness.intake.script import Script
from harness.intake.symptom import Symptom
from harness.matrix.editing import Keys
from harness.process.output import MARGIN
from harness.results.record import Result
from harness.triage.bare import is_at_the_end
from harness.triage.findings import Subject, Trial
from harness.verdict import failure, signature

MAX_CANDIDATES = 16
_SIGNAL_NAMES = {4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV"}
_ON_WINDOWS = {4: "EXCEPTION_ILLEGAL_INSTRUCTION", 11: "EXCEPTION_ACCESS_VIOLATION"}
_NUMBER_IN_A_PATTERN = re.compile(r"(?<![\w\\])-?\d+(?:\\\.\d+)?(?:e-?\d+)?")
_UNDEFINED = re.compile(r"UndefVarError: `?([^\s`]+?)`? not defined")


class WayToRun(NamedTuple):
    subject: Subject
    origin: str
    notes: list[str]
    is_a_guess: bool


def keeping_its_message(run: Trial) -> Trial:
    """From here on, an error that the report only names must be the very one that showed."""
    message = signature.message_of(_its_own_error(run.result))
    pattern = patterns.of_a_message(
        re.sub(r"^(?:Test Failed|Error During Test): (?:Test threw exception )?", "", message)
    )
    if not pattern or not regexes.compiled(pattern).search(run.result.evidence, timeout=10):
        return run
    return run._replace(subject=run.subject.with_bug(match=pattern))


def with_its_signature(trial: Trial) -> Subject:
    """`match` may hit anything that a run prints. With the signature, it must be the run's own failure."""
    subject, result = trial.subject, trial.result
    if result.outcome == "crash":
        signal = failure.named(result.signature or "").what.partition(" (")[0]
        return subject.with_bug(signature=f"crash: {signal} {failure.AND_MORE}")
    message = signature.message_of(_its_own_error(result))
    match = subject.keys["bug"].get("match")
    hit = result.outcome == "error" and match and regexes.compiled(match).search(message, timeout=10)
    if not hit:
        return subject
    has_chance = bool(wrong.RANDOM.search(subject.script))
    return subject.with_bug(signature=failure.starting_with(message, message[: hit.end()], with_numbers=not has_chance))


def is_told_apart_wrongly(symptom: Symptom, trial: Trial) -> bool:
    """The reported message is its own error's, and only the signature calls that another."""
    if (trial.result.rule, trial.result.outcome) != ("other-signature", "error"):
        return False
    result = replace(trial.result, verdict="reproduced", reason="")  # the reason quotes the signature
    return shows(symptom, trial._replace(result=result))


def bug_of(symptom: Symptom) -> Keys:
    """A crash is known by its signal's number and any of its innermost functions, whatever the locale and the build."""
    bug = keys.of_the_symptom(symptom, {})
    if symptom.outcome == "error" and symptom.match and symptom.is_exact:
        bug["match"] = symptom.match + patterns.end_of(symptom.message)
    if symptom.signal and symptom.match:
        bug["match"] = None
        if symptom.functions:
            banner = "|".join(filter(None, [rf"signal \(?{symptom.signal}\b", _ON_WINDOWS.get(symptom.signal)]))
            bug["match"] = rf"(?:{banner})[\s\S]*(?:{'|'.join(symptom.functions)})"
    return bug


def _with_packages(subject: Subject, draft: Draft) -> Subject:
    """The report's, and the newest of any other that the script loads."""
    pinned = {name: keys.package_value(mentions[0].value, draft) for name, mentions in draft.packages.items()}
    needed = drafting.needed_by(subject.script, draft.symptom)
    if draft.attached:
        needed = [name for name in needed if name not in draft.attached.packages]
    elif not needed:
        pinned = {}
    chosen = dict.fromkeys(needed, "latest") | pinned
    return subject.with_keys(packages=chosen, as_of=draft.date if chosen and not draft.attached else None)


def _ways(script: Script, draft: Draft) -> list[Keys]:
    flags = draft.flags[0]
    ways: list[Keys] = [{"host": script.host, "flags": flags}]
    if draft.symptom and draft.symptom.outcome == "slow":  # each way would cost a whole comparison
        return ways
    has_threads = any(flag.startswith(("-t", "--threads")) for flag in flags)
    if not has_threads and re.search(r"[Tt]hread|@spawn\b", script.text):
        ways.append({"host": script.host, "flags": [*flags, "-t4"]})
    is_displayed = draft.symptom and draft.symptom.outcome == "wrong-output" and not wrong.PRINTS.search(script.text)
    if not is_displayed:
        ways.append({"host": "julia" if script.host == "repl" else "repl", "flags": flags})
    if flags:
        ways.append({"host": script.host, "flags": []})
    elif draft.has_threads and not any(way["flags"] for way in ways):
        ways.append({"host": script.host, "flags": ["-t4"]})
    return ways


def of(draft: Draft, common: Keys) -> list[WayToRun]:
    """`common` are the keys that all of them have."""
    common = common | {"bug": {}}
    if draft.symptom:
        common["bug"] = bug_of(draft.symptom)
    ranked = []
    for place, script in enumerate(draft.scripts):
        notes = script._replace(undefined=()).notes
        for rank, way in enumerate(_ways(script, draft)):
            subject = _with_packages(Subject(script.text, common | way), draft)
            ranked.append((place + rank, WayToRun(subject, script.origin, notes, script.is_a_guess)))
    ranked.sort(key=lambda pair: (pair[1].is_a_guess, pair[0]))
    return [candidate for _, candidate in ranked[:MAX_CANDIDATES]]


def _its_own_error(result: Result) -> str:
    """The evidence starts with whatever `match` hit, which the script may merely have printed."""
    found = re.search(
        r"(?m)^\W*ERROR: |^.*(?:Test Failed|Error During Test|UNHANDLED|Unhandled|Error in Timer)", result.evidence
    )
    return result.evidence[found.start() :] if found else result.evidence


def shows(symptom: Symptom, run: Trial) -> bool:
    subject, result = run.subject, run.result
    if result.verdict != "reproduced" or symptom.is_bare:
        return result.verdict == "reproduced" and bool(subject.keys["bug"])
    if result.outcome != symptom.outcome:
        return False
    if symptom.signal:
        causes = (_SIGNAL_NAMES[symptom.signal], _ON_WINDOWS.get(symptom.signal, "none"))
        return any(cause in (result.signature or "") for cause in causes)
    if symptom.outcome != "error":
        return True
    error = _its_own_error(result)
    told = re.sub(rf"(?m)^[{MARGIN}]*(?:\[\d+\] |@ ).*", "", error)
    match = regexes.compiled(subject.keys["bug"].get("match") or "")
    if not match.search(f"{told}\n{result.reason}", timeout=10):
        return False
    return symptom.is_exact or _is_thrown_where_reported(symptom, run, error)


def _is_thrown_where_reported(symptom: Symptom, trial: Trial, error: str) -> bool:
    """Many errors share a type."""
    is_in_its_trace = not symptom.functions or any(f"] {function}" in error for function in symptom.functions)
    return is_in_its_trace and is_at_the_end(trial)


def reworded(subject: Subject, message: str, results: list[Result]) -> Subject | None:
    """With a `match` that also takes the wording which these runs gave the message."""
    has_chance = bool(wrong.RANDOM.search(subject.script))
    wordings = []
    for result in results:
        said = signature.message_of(_its_own_error(result))
        is_another_error = result.rule == "no-match" and result.outcome == "error"
        if is_another_error and message and patterns.is_reworded(message, said, has_chance=has_chance):
            pattern = patterns.of_a_message(said)
            if has_chance:
                pattern = _NUMBER_IN_A_PATTERN.sub(r"[-\\d.e]+", pattern)
            wordings.append(pattern)
    if not wordings:
        return None
    alternatives = dict.fromkeys([subject.keys["bug"]["match"], *wordings])
    return subject.with_bug(match="|".join(alternatives))


def undefined_in(result: Result) -> str | None:
    found = _UNDEFINED.search(result.reason) if result.rule == "broken-script" else None
    return found[1] if found else None


def mended(subject: Subject, result: Result, draft: Draft) -> Iterator[Subject]:
    """With a `using` that may define the name on which it failed."""
    name = undefined_in(result)
    code = subject.script
    if name is None or imports.is_the_symptom(name, draft.symptom):
        return
    if library := names.library_of(name, code):
        modules = [library]
    elif names.is_of_base(name):  # an older Julia has it, and does not export it
        modules = [f"Base: {name}"]
    elif names.is_a_qualifier(name, code):
        modules = [name]
    else:
        modules = [*draft.likely_packages, *draft.packages]
        if draft.attached:
            modules += draft.attached.packages
        modules = modules[:4]
    for text in dict.fromkeys(names.with_using(code, [module]) for module in modules):
        if text != code and text.partition("\n")[0] not in code.split("\n"):
            yield _with_packages(Subject(text, subject.keys), draft)
