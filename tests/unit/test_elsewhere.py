"""Output of Windows, of macOS and of other locales, none of which the tests can run."""

import pytest
import yaml

from harness.base.secrets import Secrets
from harness.matrix.load import load
from harness.matrix.model import Bug
from harness.process.model import Ended
from harness.verdict.observation import OutputContext, observe
from harness.verdict.rules import judge
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource
from support.project import ROOT

SAMPLES = yaml.safe_load((ROOT / "tests" / "elsewhere" / "outputs.yaml").read_bytes())
SHIPPED = {name: entry.bug for name, entry in load(ROOT / "matrix.yaml").reproducers.items()}


def finding(sample, bug, newline="\n"):
    source = ScriptSource("bug.jl", "x", folders=("C:\\work\\", "/work/"))
    scanner = Scanner(source, bug.match)
    scanner.feed(sample["text"].replace("\n", newline).encode())
    reading = OutputContext(source, Secrets({}), is_a_crash=sample.get("is_declared_a_crash", False))
    seen = observe(sample.get("phase", "run"), Ended(sample["status"]), scanner, reading)
    return judge(bug, seen)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", SAMPLES)
def test_outcome_and_signature(name, newline):
    sample = SAMPLES[name]
    found = finding(sample, Bug(), newline)
    assert (found.outcome, found.signature) == (sample["signature"].partition(":")[0], sample["signature"])
    if "shipped" in sample:
        assert finding(sample, SHIPPED[sample["shipped"]], newline).verdict == "reproduced"


@pytest.mark.parametrize("name", [name for name, bug in SHIPPED.items() if bug.match and not bug.expect])
def test_a_shipped_match_has_a_sample_and_takes_no_other_bug_for_its_own(name):
    hit = [key for key, sample in SAMPLES.items() if finding(sample, SHIPPED[name]).verdict == "reproduced"]
    assert any(key.startswith("windows") for key in hit)
    assert {SHIPPED[SAMPLES[key]["shipped"]].match for key in hit} == {SHIPPED[name].match}


def test_the_shipped_wrong_output_with_windows_line_ends():
    assert finding({"text": "0.25\n", "status": 0}, SHIPPED["pow-typemin"], "\r\n").outcome == "wrong-output"
