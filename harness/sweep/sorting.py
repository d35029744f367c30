"""From a triage's findings to a report's state, its fix and its fingerprint."""

from collections.abc import Iterator

from msgspec.structs import replace

from harness.base.text import digest, one_line
from harness.bisect.answers import Answers, Change
from harness.intake.draft import Draft
from harness.report import triage as words
from harness.sweep.answers import Fingerprint, ReportAnswer, ReportState
from harness.triage import displays
from harness.triage.findings import HEAD, Findings, Trial
from harness.verdict import failure

_WORDS_OF_A_MESSAGE = 4


def may_hide_a_wrong_value(findings: Findings, draft: Draft) -> bool:
    """The report's several values could only be compared as a whole. Any of them may change, bug or no bug."""
    assert findings.shown
    shows_several = findings.outcome == "wrong-output" and draft.symptom and len(draft.symptom.values) > 1
    knows_the_right_one = findings.shown.subject.keys["bug"].get("expect")
    is_clean = findings.deciding and findings.deciding.result.verdict == "clean"
    return bool(shows_several and is_clean and not knows_the_right_one and not findings.followed)


def state_of(findings: Findings, draft: Draft) -> ReportState:
    if findings.shown is None:
        if findings.status == "unconfirmed" and findings.is_finished:
            return "unconfirmed"
        return "incomplete"
    if not findings.has_tried_the_newest:
        return "incomplete"
    if findings.deciding is None:
        fails_otherwise = findings.release is not None and findings.release.result.had_its_chance
        return "open" if fails_otherwise else "incomplete"
    if findings.deciding.result.verdict == "reproduced" or may_hide_a_wrong_value(findings, draft):
        return "open"
    return "fixed"


def _changes(findings: Findings) -> Iterator[tuple[Answers, Change]]:
    for _, answers, _ in findings.bisects:
        for change in answers.changes:
            if change.confirmed:
                yield answers, change


def _is_unreleased(findings: Findings) -> bool:
    return findings.release is None or findings.release.result.verdict != "clean"


def _commit_of(change: Change) -> tuple[str | None, str | None]:
    """And its link, if runs have confirmed one."""
    found = change.explanation
    if found is None or not found.confirmed or len(found.commits) != 1:
        return None, None
    return found.commits[0].hash, found.commits[0].link


def _release_of(answers: Answers, change: Change) -> str | None:
    if len(change.guilty) == 1:
        (name,) = change.guilty
        return f"{name} {change.packages[name][1]}"
    if change.guilty or answers.axis == "as-of" or change.after == HEAD:
        return None
    return f"{answers.subject} {change.after}"


def _as_fixed(answer: ReportAnswer, findings: Findings) -> ReportAnswer:
    assert findings.shown
    is_unreleased = _is_unreleased(findings)
    fix = None
    for answers, change in _changes(findings):
        if change.kind == "fixed" and (change.after == HEAD) == is_unreleased:
            fix = change
            commit, link = _commit_of(change)
            answer = replace(answer, release=_release_of(answers, change), commit=commit, commit_link=link)

    if is_unreleased:
        place = "on the default branch" if findings.branch_of else "in Julia's nightly build"
        summary = f"Fixed {place}."
        if findings.release and findings.release.result.verdict == "reproduced":
            summary = f"Fixed {place}, but not yet released."
    elif fix and answer.release and fix.untested:
        summary = f"Fixed no later than {answer.release}."
    elif answer.release:
        summary = f"Fixed in {answer.release}."
    else:
        assert findings.release
        summary = f"It shows on {words.versions_in(findings.shown)}, and not on {words.versions_in(findings.release)}."
    return replace(answer, summary=summary)


def _caution(findings: Findings, state: ReportState) -> str | None:
    assert findings.shown
    branch, deciding = findings.branch, findings.deciding
    if state == "open" and findings.followed:
        followed = one_line(findings.followed, 100)
        return (
            f"Of its values, only {followed} was followed. Another differs between versions, and may be the wrong one."
        )
    if state != "fixed" or deciding is None:
        return None
    if branch and branch.result.verdict == "other":
        return f"{words.branch_in_words(findings)} fails in another way: {one_line(branch.result.summary, 200)}"
    if findings.outcome == "wrong-output" and not findings.shown.subject.keys["bug"].get("expect"):
        now = one_line(deciding.result.summary, 200)
        which = f" Of its values, only {one_line(findings.followed, 100)} was followed." if findings.followed else ""
        return f"No right value was found in the report, so check the new one.{which} It {now}"
    return None


def _why_it_stays(findings: Findings) -> str:
    """Of a confirmed report that is not fixed."""
    assert findings.shown
    release, deciding = findings.release, findings.deciding
    if not findings.has_tried_the_newest:
        return f"It shows on {words.versions_in(findings.shown)}. The newest versions were not tried."
    if deciding and deciding.result.verdict == "clean":
        return "One of the values that it shows has changed, but that may not be the wrong one."
    if trial := findings.other_script:
        return f"One of its scripts is fixed, but another still shows it on {words.versions_in(trial)}."
    if deciding and deciding is findings.branch:
        return f"{words.branch_in_words(findings)} still has it."
    if deciding:
        return f"{words.versions_in(deciding)} still has it."
    if release is None or release.result.verdict != "other":
        return f"It shows on {words.versions_in(findings.shown)}. The newest versions could not be tested."
    what = "It fails in another way" if release.result.had_its_chance else "Its script no longer runs"
    return f"{what} on {words.versions_in(release)}: {one_line(release.result.summary, 200)}"


def _detail(trial: Trial, *, has_a_boundary: bool, is_the_newest: bool) -> str:
    """What tells two failures with one signature apart."""
    result = trial.result
    # Many bugs give `false`, or overflow the stack. Without a boundary, only the same code makes those the same.
    code = "" if has_a_boundary else displays.last_displayed(trial.subject.script)
    if result.outcome in ("wrong-output", "slow"):
        return digest(result.evidence if result.outcome == "wrong-output" else "", code)
    if not is_the_newest:  # on other versions the lines have moved
        return ""
    script = trial.subject.keys["script"].rpartition("/")[2]
    in_julia = []
    for path, line in failure.read(result.evidence).places:
        file = path.replace("\\", "/")
        if "/src/" in file:  # a package's or a standard library's
            return digest(file.rpartition("/src/")[2], line)
        if not file.endswith(script):
            in_julia.append((file, line))
    says_little = len((result.signature or "").split()) < _WORDS_OF_A_MESSAGE
    return digest(in_julia, code if says_little else "")


def _fingerprint(findings: Findings, state: ReportState) -> Fingerprint | None:
    trial = findings.deciding if state == "open" else findings.shown
    if trial is None or trial.result.verdict != "reproduced":
        return None
    ends: list[str] = []
    starts: list[str] = []
    for answers, change in _changes(findings):
        if change.kind != "changed":  # where a script starts to work says nothing of the bug
            boundary = f"{answers.subject} {change.before}..{change.after} {_commit_of(change)[0] or ''}"
            if change.ends_the_bug:
                ends.append(boundary)
            else:
                starts.append(boundary)
    if state == "fixed" and not ends:
        return None
    detail = _detail(trial, has_a_boundary=bool(ends or starts), is_the_newest=state == "open")
    signature = trial.result.signature or trial.result.outcome or ""
    return Fingerprint(signature, detail, ends, starts if findings.is_located and findings.is_finished else None)


def answer_of(blank: ReportAnswer, findings: Findings, draft: Draft) -> ReportAnswer:
    """`blank` has the report's source and title."""
    state = state_of(findings, draft)
    is_sorted = findings.has_tried_the_newest if findings.shown else findings.is_finished
    answer = replace(blank, state=state, is_pending=not is_sorted, questions=list(findings.missing.values()))
    if state in ("open", "fixed"):
        answer = replace(answer, fingerprint=_fingerprint(findings, state), caution=_caution(findings, state))
    if state == "fixed":
        return _as_fixed(answer, findings)
    if findings.shown:
        return replace(answer, summary=_why_it_stays(findings))
    if findings.fault:
        return replace(answer, summary=one_line(f"It could not be run: {findings.fault}", 600))
    if not findings.tries and is_sorted:
        return replace(answer, summary="It lacks something that a run needs.")
    if not is_sorted:
        return replace(answer, summary="Its time ran out before it was confirmed.")
    return replace(answer, summary=one_line(" ".join([words.answer(findings)[0], *words.obstacles(findings)]), 600))
