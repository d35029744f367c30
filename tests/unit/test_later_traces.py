"""Traces as Julia 1.13 and its nightly print them, by their sources and public logs, and in forms yet to come."""

import pytest

from harness.base.secrets import Secrets
from harness.intake import draft, thread
from harness.matrix.model import Bug
from harness.process.model import Ended
from harness.process.output import Frames
from harness.verdict import reports
from harness.verdict.observation import OutputContext, observe
from harness.verdict.rules import judge
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource
from support.results import same_signature

UNDEFINED = "ERROR: LoadError: UndefVarError: `leaf` not defined in `Pkgy`\nStacktrace:\n"
TOP = "   [12] top-level scope\n      @ /w/a.jl:2\nin expression starting at /w/a.jl:2\n"
REPEATED = """\
 ┌  [1] walk(n::Int64)
 │    @ Pkgy /d/packages/Pkgy/abcde/src/Pkgy.jl:3
 ╰───── repeated 11 times
"""
CYCLES = """\
 ┌┌ [1] walk(n::Int64)
 ││   @ Pkgy /d/packages/Pkgy/abcde/src/Pkgy.jl:3 [inlined]
 │╰──── repeated 2 times
 ├  [3] step(n::Int64)
 │    @ Pkgy /d/packages/Pkgy/abcde/src/Pkgy.jl:5
 ╰───── repeated 4 times
"""
UNKNOWN_PLACE = " [1] walk(n::Int64) in Pkgy, at line 3\n"


def finding(output, ended=None, **bug):
    source = ScriptSource("a.jl", "using Pkgy\nPkgy.walk(10)\n", folders=("/w/",))
    scanner = Scanner(source, bug.get("match"))
    scanner.feed(output.encode())
    return judge(Bug(**bug), observe("run", ended or Ended(1), scanner, OutputContext(source, Secrets({}))))


def crash(*frames):
    lines = ["", "[7] signal 11 (1): Segmentation fault", "in expression starting at /w/a.jl:4", *frames]
    return finding("\n".join([*lines, "Allocations: 1 (Pool: 1; Big: 0); GC: 0\n"]), Ended(-11))


def hang(*lines):
    frames = Frames()
    for line in ["", "signal (10): User defined signal 1", *lines]:
        frames.write(f"{line}\n".encode())
    return finding("", Ended(None, limit="timeout", activity="spinning", backtrace=frames.text()))


@pytest.mark.parametrize("frames", [REPEATED, CYCLES, UNKNOWN_PLACE])
def test_a_packages_bug_is_not_blamed_on_the_script(frames):
    assert finding(UNDEFINED + frames + TOP).verdict == "reproduced"


def test_a_typo_in_the_scripts_own_recursion_still_is():
    own = REPEATED.replace("Pkgy /d/packages/Pkgy/abcde/src/Pkgy.jl", "Main /w/a.jl")
    assert finding(UNDEFINED.replace("Pkgy", "Main") + own + TOP).rule == "broken-script"


def test_every_frame_of_a_cycle_is_read():
    (thrown,) = reports.thrown_in(UNDEFINED + CYCLES + TOP)
    assert [(frame.function, frame.line) for frame in thrown.frames] == [
        ("walk", 3),
        ("step", 5),
        ("top-level scope", 2),
    ]


def test_a_tests_evidence_keeps_its_repeated_frames():
    test = "Error During Test at /w/a.jl:2\n  Got exception outside of a @test\n  boom\n  Stacktrace:\n"
    told = finding(f"{test}{REPEATED}{TOP}ERROR: LoadError: Some tests did not pass: 0 passed\n")
    assert "Pkgy.jl:3" in told.evidence


def test_a_pasted_report_gives_its_repeated_frames_and_no_code_from_them():
    found = draft.read(thread.split(f"It fails.\n\n```julia\njulia> Pkgy.walk(10)\n{UNDEFINED}{CYCLES}{TOP}```\n"))
    assert found.symptom.functions == ("walk", "step")
    assert "repeated" not in found.script.text


def test_native_frames_with_columns_name_the_same_crash():
    old = crash("unsafe_load at ./pointer.jl:111 [inlined]", "peek at /w/a.jl:2", "do_call at /src/interpreter.c:126")
    new = crash(
        "unsafe_load at ./pointer.jl:111:0 (pc: 4) [inlined]",
        "peek at /w/a.jl:2:0 (pc: 2)",
        "do_call at /src/interpreter.c:126:18",
    )
    assert old.signature == new.signature == "crash: SIGSEGV @ unsafe_load < peek"


def test_native_frames_with_columns_place_a_hang():
    found = hang("spin at /w/a.jl:3:0 (pc: 2)", "jl_toplevel_eval_flex at /src/toplevel.c:773:18")
    assert found.signature == "hang: spinning @ spin"
    assert found.reason.endswith("at a.jl:3")


@pytest.mark.parametrize(
    "form", ["<0x7f12> {} in /w/a.jl, line 2", "frame {}", "0x7f12 /w/src/{}.jl:2", "\n{} in a.jl"]
)
@pytest.mark.parametrize("known", [[], ["do_call at /src/interpreter.c:126"]])
def test_a_crash_that_cannot_be_read_is_only_itself(form, known):
    one, other = (crash(form.format(name), *known) for name in ("peek", "poke"))
    assert form.format("peek").strip() in one.evidence
    assert same_signature(one.signature, crash(form.format("peek").replace("7f12", "5e00"), *known).signature)
    for another in (other.signature, "crash: SIGSEGV", "crash: SIGSEGV @ peek"):
        assert not same_signature(one.signature, another)


def test_a_few_frames_that_can_be_read_do_not_make_two_crashes_one():
    one, other = (crash("ijl_gc_collect at /src/gc.c:1", f"{name} in /w/a.jl, line 2") for name in ("peek", "poke"))
    assert not same_signature(one.signature, other.signature)


def test_a_crash_report_that_was_cut_short_is_only_itself():
    banner = "\n[7] signal 11 (1): Segmentation fault\n"
    one, other = (finding(f"{banner}frame {name}\n", Ended(-11)) for name in ("peek", "poke"))
    assert not same_signature(one.signature, other.signature)


@pytest.mark.parametrize("stray", ["\u2514 @ Main /w/a.jl:9", "progress: 3", "f" * 400 + " at /d/Enzyme.jl/a.jl:1"])
def test_a_stray_line_does_not_cost_a_crash_its_name(stray):
    assert crash("peek at /w/a.jl:2", stray).signature == "crash: SIGSEGV @ peek"


def test_a_crash_without_a_backtrace_is_not_one_with():
    assert not same_signature(finding("", Ended(-11)).signature, crash("peek at /w/a.jl:2").signature)


@pytest.mark.parametrize("form", ["{} in /w/a.jl, line 2\ndo_call at /src/a.c:1", "frame {}"])
def test_a_hang_that_cannot_be_read_is_only_itself(form):
    one, other = (hang(form.format(name)).signature for name in ("spin", "turn"))
    assert same_signature(one, one)
    for another in (other, "hang: spinning", "hang: spinning @ spin"):
        assert not same_signature(one, another)


def test_a_profile_below_a_backtrace_is_no_unread_frame():
    assert hang("wait at ./task.jl:1", "", "  ╎12 @Base/client.jl:552; _start").signature == "hang: spinning"
