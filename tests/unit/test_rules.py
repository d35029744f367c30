"""The table of rules, without a process."""

import re

import pytest

from harness.matrix.model import Bug
from harness.verdict.evidence import Account
from harness.verdict.flaws import Flaw
from harness.verdict.observation import Observation, SetupError
from harness.verdict.rules import RULES, judge
from support.project import ROOT

MATCHED = Bug(match="boom")
WRONG = Bug(("wrong-output",), "^NaN$", expect="^Inf$")


def seen(outcome="error", headline="boom", phase="run", **facts):
    return Observation(phase=phase, outcome=outcome, account=Account(headline, "lines", f"error: {headline}"), **facts)


EXAMPLES = {
    "ruled-out": (Bug(), seen(None, setup_error=SetupError("needs 1.12", is_a_bound=True))),
    "not-set-up": (Bug(), seen(None, setup_error=SetupError("no network"))),
    "denied": (MATCHED, seen(matched=True, denial="opening file: Permission denied")),
    "unseen-files": (Bug(), seen("pass", unseen_files=("a.csv",))),
    "broken-host": (MATCHED, seen(matched=True, broken_host="juliacall's PythonCall")),
    "no-time-to-start": (Bug(outcome=("hang",)), seen("hang", bare_start="too-slow")),
    "unstarted-host": (Bug(), seen("pass", unstarted_host="juliacall")),
    "not-compared": (Bug(), seen("pass", incomparable="the script has no expression to measure")),
    "wrong-output": (WRONG, seen("pass", matched=True)),
    "unknown-output": (WRONG, seen("pass")),
    "passed": (MATCHED, seen("pass")),
    "expected-failure": (Bug(("crash",), expect="boom"), seen(threw_as_expected=True)),
    "uncopied-file": (Bug(), seen(uncopied_file="data.txt")),
    "machine-limit": (MATCHED, seen("crash", matched=True, limit_reached="the disk is full")),
    "failed-build": (Bug(), seen("error", failed_build="Stem")),
    "no-registry": (Bug(), seen("error", no_registry="the package server cannot be reached")),
    "swapped-package": (Bug(), seen("pass", swapped_package="Stem 1.3.0")),
    "rejected-flags": (Bug(outcome=("error",)), seen(bare_start="fails")),
    "precompile-timeout": (Bug(outcome=("hang",)), seen("hang", phase="precompile")),
    "other-outcome": (Bug(outcome=("crash",), match="boom"), seen(matched=True)),
    "other-phase": (Bug(phase="precompile"), seen()),
    "match-too-slow": (MATCHED, seen(match_gave_up=True)),
    "no-match": (MATCHED, seen()),
    "failed-download": (MATCHED, seen(matched=True, flaw=Flaw("download", "a download failed"))),
    "broken-script": (MATCHED, seen(matched=True, flaw=Flaw("typo", "nothing defines x"))),
    "vanished-worker": (Bug(), seen(worker_vanished=True)),
    "other-signature": (Bug(signature="error: bang"), seen()),
    "killed-from-outside": (Bug(), seen("crash", killed_by="SIGKILL")),
    "the-bug": (Bug(), seen()),
}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_decides_its_example(rule):
    finding = judge(*EXAMPLES[rule.name])
    assert (finding.rule, finding.verdict) == (rule.name, rule.verdict)
    assert (finding.outcome is None) == rule.voids_the_run


@pytest.mark.parametrize(
    "facts",
    [{"uncopied_file": "a"}, {"unstarted_host": "juliacall"}, {"bare_start": "fails"}, {"worker_vanished": True}],
    ids=str,
)
def test_match_overrules_a_mishap_unless_the_outcome_is_another(facts):
    assert judge(MATCHED, seen(matched=True, **facts)).verdict == "reproduced"
    assert judge(Bug(("crash",), "boom"), seen(matched=True, **facts)).verdict != "reproduced"


def test_a_crash_as_julia_starts_can_be_the_bug():
    assert judge(Bug(), seen("crash", bare_start="fails")).verdict == "reproduced"


def test_a_learned_signature_overrules_a_broken_script():
    broken = seen(flaw=Flaw("typo", "nothing defines x"))
    assert judge(Bug(signature="error: boom"), broken).verdict == "reproduced"
    assert judge(Bug(signature="error: bang"), broken).rule == "broken-script"


def test_the_machines_memory_is_the_bug_only_if_that_is_declared():
    killed = seen("out-of-memory", memory_ran_out=True)
    assert judge(Bug(), killed).verdict == "untestable"
    assert judge(Bug(("out-of-memory",)), killed).verdict == "reproduced"


def test_an_internal_error_while_precompiling_is_not_forgotten():
    early = seen("internal-error", phase="precompile")
    assert judge(Bug(("crash",)), seen("pass", earlier=early)).verdict == "other"
    assert judge(Bug(("crash",)), seen("crash", earlier=early)).verdict == "reproduced"


def test_the_manual_has_the_same_table():
    manual = (ROOT / "docs" / "results.md").read_text("utf-8").partition("## The rules")[2].partition("\n## ")[0]
    assert re.findall(r"(?m)^\| `([\w-]+)` \| `(\w+)` \|", manual) == [(rule.name, rule.verdict) for rule in RULES]
