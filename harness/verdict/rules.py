"""The one place where a verdict is decided. The first rule of `RULES` that applies gives it.

A rule gives its reason if it applies, and None if not. docs/results.md has the same table.
"""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.text import duration, one_line, shorten
from harness.compare.runs import Measured
from harness.matrix.model import Bug
from harness.verdict import denials, failure
from harness.verdict.finding import Finding, Verdict, most_telling
from harness.verdict.observation import Observation


def ruled_out(bug: Bug, seen: Observation) -> str | None:
    if seen.setup_error and seen.setup_error.is_a_bound:
        return seen.setup_error.reason
    return None


def not_set_up(bug: Bug, seen: Observation) -> str | None:
    return seen.setup_error.reason if seen.setup_error else None


def denied(bug: Bug, seen: Observation) -> str | None:
    if seen.withheld:
        return f"it reads your {', '.join(seen.withheld)}, which a cell does not see: {denials.to_pass(seen.withheld)}"
    if not seen.denial:
        return None
    return f"the sandbox refused it something ({seen.denial}). {denials.REMEDY}"


def unseen_files(bug: Bug, seen: Observation) -> str | None:
    if not seen.unseen_files:
        return None
    names = ", ".join(seen.unseen_files)
    if seen.ran_above_its_folder:
        return (
            f"the script behaves differently in its own folder, among files such as {names}. It runs in the folder "
            "that holds all its files, so begin it with cd(@__DIR__). List those that it needs in 'files' or --file."
        )
    return (
        f"the script behaves differently among the files around it, which were not copied, such as {names}. "
        "Add those that it needs to 'files', or give --file. If it needs none, move it to a folder of its own."
    )


def broken_host(bug: Bug, seen: Observation) -> str | None:
    if not seen.broken_host:
        return None
    return f"{seen.broken_host} does not precompile: {seen.summary}"


def no_time_to_start(bug: Bug, seen: Observation) -> str | None:
    if seen.bare_start != "too-slow":
        return None
    return f"Julia needs more than the timeout of {duration(seen.timeout)} just to start"


def unstarted_host(bug: Bug, seen: Observation) -> str | None:
    if seen.unstarted_host is None or seen.bare_start == "fails" or _is_matched_symptom(bug, seen):
        return None
    last_line = seen.account.evidence.strip().rpartition("\n")[2]
    said = last_line if "exit status" in seen.summary else seen.summary
    return f"{seen.unstarted_host} did not start: {said}"


def failed_build(bug: Bug, seen: Observation) -> str | None:
    if seen.failed_build is None or _is_matched_symptom(bug, seen):
        return None
    return f"{seen.summary}; see precompile.log, and if this is the bug, name it in 'match'"


def no_registry(bug: Bug, seen: Observation) -> str | None:
    if seen.no_registry is None or _is_matched_symptom(bug, seen):
        return None
    return f"the script's own Pkg had no registry: {seen.no_registry}"


def swapped_package(bug: Bug, seen: Observation) -> str | None:
    if seen.swapped_package is None:
        return None
    return f"the script replaced {seen.swapped_package} by another version. Remove its Pkg calls, or declare that one."


def not_compared(bug: Bug, seen: Observation) -> str | None:
    is_judged_by_patterns = _is_judged_by_its_output(bug, seen) or (bug.expect and not seen.as_expected)
    if is_judged_by_patterns and seen.match_gave_up and not seen.matched:
        return "'match' or 'expect' took too long on this output: simplify it, as by dropping a leading .*"
    return seen.incomparable


def wrong_output(bug: Bug, seen: Observation) -> str | None:
    if not _is_judged_by_its_output(bug, seen):
        return None
    if bug.match is None and bug.expect and not seen.as_expected:
        return f"wrong output: it {seen.printed.headline}, and nothing matches '{shorten(bug.expect, 60)}'"
    return f"wrong output: it {seen.printed.headline}" if seen.matched else None


def unknown_output(bug: Bug, seen: Observation) -> str | None:
    if seen.outcome != "pass" or bug.expect is None or seen.as_expected:
        return None
    if _is_judged_by_its_output(bug, seen):
        return f"it {seen.printed.headline}; neither 'match' nor 'expect' hits its output"
    return f"it passed and {seen.printed.headline}; 'expect' does not hit its output"


def passed(bug: Bug, seen: Observation) -> str | None:
    if seen.outcome != "pass":
        return None
    if "wrong-output" in bug.outcome:  # what is not the wrong output need not be the right one
        return f"{seen.summary}, and {seen.printed.headline}"
    if seen.matched:
        return f"{seen.summary}, although 'match' hit its output"
    return seen.summary


def expected_failure(bug: Bug, seen: Observation) -> str | None:
    is_the_bug = _is_matched_symptom(bug, seen) or (_has_its_signature(bug, seen) and _fits(bug, seen))
    if bug.expect and seen.threw_as_expected and not is_the_bug:
        return f"{seen.summary}, which is what 'expect' asks for"
    return None


def machine_limit(bug: Bug, seen: Observation) -> str | None:
    if seen.memory_ran_out and "out-of-memory" not in bug.outcome:
        return "this machine's memory ran out. If that is the bug, declare 'outcome: out-of-memory' or a 'memory' cap."
    if seen.flaw and seen.flaw.kind == "limit":
        return seen.limit_reached or f"{seen.summary}; {seen.flaw.remedy}"
    return seen.limit_reached


def lacked_by_the_copy(name: str) -> str:
    return (
        f"the package needs {name}, and its copy has no .git and nothing around it. "
        "Move that into the package, or test a commit as Pkg.add would have it, with --package NAME=URL#REV."
    )


def uncopied_file(bug: Bug, seen: Observation) -> str | None:
    if not (seen.uncopied_file or seen.outside_file) or _is_matched_symptom(bug, seen):
        return None
    if seen.outside_file:
        return lacked_by_the_copy(seen.outside_file)
    return f"the script reads {seen.uncopied_file}, which was not copied. Add it to 'files'. --file does that too."


def rejected_flags(bug: Bug, seen: Observation) -> str | None:
    # A Julia that crashes or hangs as it starts may well be the bug. A plain error there needs `match`.
    is_the_bug = _fits(bug, seen) and (seen.matched or seen.outcome != "error")
    if seen.bare_start != "fails" or is_the_bug:
        return None
    return f"Julia does not start with these flags and env ({seen.summary})"


def precompile_timeout(bug: Bug, seen: Observation) -> str | None:
    if seen.outcome == "hang" and seen.phase == "precompile" and bug.phase != "precompile":
        return f"{seen.summary}; raise 'setup_timeout', or declare 'phase: precompile' if this is the bug"
    return None


def failed_download(bug: Bug, seen: Observation) -> str | None:
    if seen.flaw and seen.flaw.kind == "download":
        return f"{seen.summary}; {seen.flaw.remedy}"
    return None


def broken_script(bug: Bug, seen: Observation) -> str | None:
    # A real bug can look like this too. Bisect and reduce learn its signature once another version runs cleanly.
    if seen.flaw is None or _has_its_signature(bug, seen):
        return None
    return f"{seen.summary}; {seen.flaw.remedy}"


def other_outcome(bug: Bug, seen: Observation) -> str | None:
    if bug.outcome and seen.outcome not in bug.outcome:
        return f"{seen.summary}; the bug's outcome is {' or '.join(bug.outcome)}"
    return None


def other_phase(bug: Bug, seen: Observation) -> str | None:
    if bug.phase not in (None, seen.phase):
        return f"{seen.summary}; the bug's phase is {bug.phase}"
    return None


def match_too_slow(bug: Bug, seen: Observation) -> str | None:
    if seen.match_gave_up and not seen.matched:
        return f"{seen.summary}; 'match' took too long on this output: simplify it, as by dropping a leading .*"
    return None


def no_match(bug: Bug, seen: Observation) -> str | None:
    if bug.match is not None and not seen.matched:
        return f"{seen.summary}; the output does not match '{shorten(bug.match, 60)}'"
    return None


def vanished_worker(bug: Bug, seen: Observation) -> str | None:
    if seen.worker_vanished and seen.outcome == "error" and not seen.matched:
        return f"{seen.summary}; its precompile worker ended without a word, as when it is killed"
    return None


def other_signature(bug: Bug, seen: Observation) -> str | None:
    if bug.signature and not _has_its_signature(bug, seen):
        return f"{seen.summary}; the bug's signature is '{shorten(bug.signature, 80)}'"
    return None


def killed_from_outside(bug: Bug, seen: Observation) -> str | None:
    if seen.killed_by and not seen.matched:
        return f"{seen.summary}; {seen.killed_by} is sent by another program, and is no fault in Julia"
    return None


def the_bug(bug: Bug, seen: Observation) -> str | None:
    return seen.summary


def _is_judged_by_its_output(bug: Bug, seen: Observation) -> bool:
    return "wrong-output" in bug.outcome and seen.outcome == "pass"


def _has_its_signature(bug: Bug, seen: Observation) -> bool:
    return bool(bug.signature and seen.failure and failure.same(failure.named(bug.signature), seen.failure))


def _fits(bug: Bug, seen: Observation) -> bool:
    """It failed as the bug is declared to."""
    misfits = (passed, precompile_timeout, other_outcome, other_phase, no_match, other_signature)
    return not any(misfit(bug, seen) for misfit in misfits)


def _is_matched_symptom(bug: Bug, seen: Observation) -> bool:
    """Whoever wrote `match` knows best, even about a failure that looks like a mishap."""
    return seen.matched and seen.flaw is None and _fits(bug, seen)


class Rule(NamedTuple):
    reason: Callable[[Bug, Observation], str | None]
    verdict: Verdict
    voids_the_run: bool = False
    """The script never had its chance, so the record has no outcome, and the run is not counted."""
    shows_the_output: bool = False

    @property
    def name(self) -> str:
        return self.reason.__name__.replace("_", "-")


RULES = (
    # Was the script run as declared?
    Rule(ruled_out, "skipped", voids_the_run=True),
    Rule(not_set_up, "untestable", voids_the_run=True),
    Rule(denied, "untestable", voids_the_run=True),
    Rule(unseen_files, "untestable", voids_the_run=True),
    Rule(broken_host, "untestable", voids_the_run=True),
    Rule(no_time_to_start, "untestable", voids_the_run=True),
    Rule(unstarted_host, "untestable", voids_the_run=True),
    Rule(failed_build, "untestable", voids_the_run=True),
    Rule(no_registry, "untestable", voids_the_run=True),
    Rule(swapped_package, "untestable", voids_the_run=True),
    Rule(not_compared, "untestable", voids_the_run=True),
    Rule(wrong_output, "reproduced", shows_the_output=True),
    Rule(unknown_output, "other", shows_the_output=True),
    Rule(passed, "clean"),
    Rule(expected_failure, "clean"),
    Rule(machine_limit, "untestable", voids_the_run=True),
    Rule(uncopied_file, "untestable", voids_the_run=True),
    Rule(rejected_flags, "other"),
    Rule(precompile_timeout, "untestable"),
    Rule(failed_download, "untestable"),
    # Is its failure the bug?
    Rule(broken_script, "other"),
    Rule(other_outcome, "other"),
    Rule(other_phase, "other"),
    Rule(match_too_slow, "untestable"),
    Rule(no_match, "other"),
    Rule(vanished_worker, "other"),
    Rule(other_signature, "other"),
    Rule(killed_from_outside, "other"),
    Rule(the_bug, "reproduced"),
)


def judge(bug: Bug, seen: Observation) -> Finding:
    for rule in RULES:
        if reason := rule.reason(bug, seen):
            finding = _finding(rule, reason, bug, seen)
            if not seen.earlier:
                return finding
            return most_telling([finding, judge(bug, seen.earlier)])
    raise AssertionError("the last rule always applies")


def _finding(rule: Rule, reason: str, bug: Bug, seen: Observation) -> Finding:
    shows_the_output = rule.shows_the_output or _is_judged_by_its_output(bug, seen)
    account = seen.printed if rule.shows_the_output else seen.account
    outcome = "wrong-output" if rule.reason is wrong_output else seen.outcome
    finding = Finding(
        rule=rule.name,
        verdict=rule.verdict,
        phase=seen.phase,
        reason=one_line("; ".join([reason, *seen.remarks]), 600),
        evidence=seen.printed.evidence if shows_the_output else account.evidence,
        seconds=seen.seconds,
        sample=seen.measured if _is_a_sample(rule, seen.measured) else None,
    )
    if rule.voids_the_run:
        return finding
    summary = one_line(_printed(seen) if shows_the_output else seen.summary)
    return replace(
        finding, summary=summary, outcome=outcome, signature=account.signature, output=seen.output, tests=seen.tests
    )


def _printed(seen: Observation) -> str:
    if not seen.printed.evidence:
        return "printed nothing"
    return f"printed {seen.printed.evidence}"


def _is_a_sample(rule: Rule, measured: Measured | None) -> bool:
    if measured is None or rule.verdict == "untestable":
        return False
    # A script may hang because a task of its own died of a typo.
    return measured.value is not None or (measured.timed_out and rule.reason is not broken_script)
