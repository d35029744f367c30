import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.base.errors import UsageError
from harness.base.secrets import Secrets
from harness.matrix import values
from harness.matrix.model import Bug
from harness.process.model import Ended
from harness.process.output import Frames
from harness.verdict import backtrace, scan
from harness.verdict.finding import is_surprise
from harness.verdict.observation import OutputContext, observe
from harness.verdict.rules import judge
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource
from support.results import same_signature

SOURCE = ScriptSource("bug.jl", "x")
SEGFAULT = "\n[7] signal 11 (1): Segmentation fault\nin expression starting at /a/bug.jl:1\nf at /a/bug.jl:1\n"
INTERNAL = (
    "Internal error: during type inference of\nf(Int64)\nEncountered unexpected error in runtime:\nBoundsError(a)\n"
)


def finding(output, code=1, phase="run", size=1 << 16, ended=None, **bug):
    scanner = Scanner(SOURCE, bug.get("match"))
    data = output if isinstance(output, bytes) else output.encode()
    for start in range(0, len(data), size):
        scanner.feed(data[start : start + size])
    reading = OutputContext(SOURCE, Secrets({}), is_a_crash="crash" in bug.get("outcome", ()))
    return judge(Bug(**bug), observe(phase, ended or Ended(code), scanner, reading))


@pytest.mark.parametrize(
    ("output", "code", "outcome"),
    [
        ("", 0, "pass"),
        ("", 3, "error"),
        ("", 139, "error"),
        ("", 0xFFFFFFFF, "error"),
        ("", -11, "crash"),
        ("", 0xC0000005, "crash"),
        ("", -1073741819, "crash"),
        ("\nsignal (22): SIGABRT\n", 3, "crash"),
        ("\r\nException: EXCEPTION_ACCESS_VIOLATION at 0x7ff -- f at a.jl:1\r\n", 1, "crash"),
        ("\x1b[0K[9] signal 11 (1): Segmentation fault\nERROR: Failed to precompile X", 1, "crash"),
        ("\u2502  [9] signal (11.1): Segmentation fault\n", 1, "crash"),
        (SEGFAULT, 0, "pass"),
        ("\n[9] signal (15): Terminated\n", 1, "error"),
        ("signal 4: 0.25\nERROR: LoadError: boom", 1, "error"),
        (INTERNAL, 0, "internal-error"),
        (INTERNAL + "ERROR: later", 1, "internal-error"),
        (INTERNAL + SEGFAULT, -11, "crash"),
        ("ERROR: LoadError: OutOfMemoryError()", 1, "out-of-memory"),
        ("LLVM ERROR: out of memory\n\nsignal (6): Aborted\n", -6, "out-of-memory"),
        ("ERROR: LoadError: OutOfMemoryError()", 0, "pass"),
    ],
)
def test_outcomes(output, code, outcome):
    assert finding(output, code).outcome == outcome


LATER_ERROR = "ERROR: LoadError: boom\nStacktrace:\n [1] top-level scope\n   @ bug.jl:3\n"
FAILED_CHILD = "ERROR: LoadError: failed process: Process(`julia child.jl`, ProcessSignaled(11)) [0]\n"


@pytest.mark.parametrize(
    ("after", "code", "bug", "outcome"),
    [
        ("", 0, {}, "pass"),
        ("", 0, {"outcome": ("crash",)}, "crash"),
        ("", 0, {"match": "Segmentation"}, "crash"),
        ("done\n", 0, {"match": "done"}, "pass"),
        (LATER_ERROR, 1, {}, "error"),
        (FAILED_CHILD, 1, {}, "crash"),
    ],
)
def test_a_childs_crash_counts_only_if_the_run_fails_on_it_or_the_bug_says_so(after, code, bug, outcome):
    found = finding(SEGFAULT + after, code, **bug)
    assert found.outcome == outcome
    assert ("a child process crashed" in found.reason) == (outcome != "crash")


SUMMARY = """\
Test Summary: | Pass  Fail  Total  Time
all           |    2     1      3  0.1s
  overflow    |    2            2  0.0s
  rounding    |          1      1  0.1s
ERROR: LoadError: Some tests did not pass: 2 passed, 1 failed, 0 errored, 0 broken.
"""


@pytest.mark.parametrize(("match", "verdict"), [("overflow", "other"), ("rounding", "reproduced")])
def test_match_sees_only_the_rows_of_testsets_that_failed(match, verdict):
    assert finding(SUMMARY, match=match).verdict == verdict


@pytest.mark.parametrize(
    ("pattern", "is_hit"),
    [
        ("overflow", False),
        ("underflow", False),
        ("carry", False),
        (r"overflow_cases\.jl:2", True),
        (r"underflow\.csv", True),
        ("bad row in underflow", True),
        ("array", True),
    ],
)
def test_match_sees_a_name_of_the_users_files_only_if_it_asks_for_that_file(pattern, is_hit):
    source = ScriptSource("bug.jl", files=("parts/overflow_cases.jl", "underflow.csv"), checkouts=("3fa9",))
    output = (
        "bad row in underflow.csv\n @ parts/overflow_cases.jl:2\n @ /store/3fa9/src/carry.jl:7\n @ Base ./array.jl:1"
    )
    assert Scanner(source, pattern).hits(output) == is_hit


def from_worker(number, text):
    return "".join(f"      From worker {number}:\t{line}\n" for line in text.split("\n"))


FIRST_FRAME = "boom\nStacktrace:\n [1] error(s::String)\n   @ Base ./error.jl:35"
REMOTE_DO_FRAME = ' [2] (::Distributed.var"#1#2"{Distributed.RemoteDoMsg})()\n   @ Distributed ./task.jl:411'


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        (from_worker(2, "boom\nStacktrace:"), "reproduced"),
        (from_worker(2, "boom\nStacktrace:\n [1] error(s::String)\n   @ "), "reproduced"),
        (from_worker(2, "boom\nStacktrace:") + "Warning: busy workers\n" + from_worker(2, " [1] f()"), "reproduced"),
        (from_worker(2, FIRST_FRAME) + from_worker(3, "done") + from_worker(2, REMOTE_DO_FRAME), "reproduced"),
        (from_worker(2, "boom") + from_worker(3, "bang\nStacktrace:"), "clean"),
        (from_worker(2, FIRST_FRAME), "clean"),
        (from_worker(2, FIRST_FRAME + " [inlined]\nwent on"), "clean"),
        (from_worker(2, "boom\nStacktrace:\nwent on"), "clean"),
        ("boom\nStacktrace:\n", "clean"),
    ],
)
def test_a_workers_error_counts_when_the_exit_cuts_it_short(output, verdict):
    assert finding(output, 0, match="boom").verdict == verdict


WORLD_AGE = """WARNING: Detected access to binding `Main.f` in a world prior to its definition world.
  Julia 1.12 has introduced more strict world age semantics for global bindings.
  !!! This code may malfunction under Revise.
  !!! This code will error in future versions of Julia.
Hint: Add an appropriate `invokelatest` around the access to this binding.
To make this warning an error, and hence obtain a stack trace, use `julia --depwarn=error`.
"""


@pytest.mark.parametrize("interruption", [WORLD_AGE, "step 3 done\nstep 4 done\n"])
def test_a_workers_error_counts_when_other_output_lands_in_its_stack(interruption):
    output = from_worker(2, f"boom\nStacktrace:\n [1] {interruption}f()\n   @ Main bug.jl:1\n{REMOTE_DO_FRAME}")
    assert finding(output, 0, match="boom").verdict == "reproduced"


def test_a_frame_that_julias_own_warning_splits_still_tells_whose_typo_it_is():
    stack = f"Stacktrace:\n [1] {WORLD_AGE}f()\n   @ Main bug.jl:1\n{REMOTE_DO_FRAME}"
    output = from_worker(2, f"UndefVarError: `nope` not defined in `Main`\n{stack}")
    assert "the script uses nope" in finding(output, 0, match="Stacktrace").reason


def test_a_printed_stack_is_not_made_unhandled_by_later_words():
    output = from_worker(2, f"{FIRST_FRAME}\nsent a RemoteDoMsg")
    assert finding(output, 0, match="boom").verdict == "clean"


def test_symptoms():
    hang = Ended(None, limit="timeout", backtrace="spin at /a/bug.jl:2")
    assert finding("boom", 0, match="boom").verdict == "clean"
    assert finding("\x1b[91mbo\x1b[39mom", match="^boom$").verdict == "reproduced"
    assert finding("other", match="boom").verdict == "other"
    assert finding("boom", match="boom", outcome=("crash", "hang")).verdict == "other"
    assert finding("", ended=hang, match="spin at").verdict == "reproduced"
    assert finding("", ended=hang, phase="precompile").verdict == "untestable"
    assert finding("", -9).verdict == "other"
    assert finding("", ended=Ended(-9, oom_killed=True), outcome=("out-of-memory",)).verdict == "reproduced"


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("ArgumentError: Package Foo not found in current path.", "other"),
        ("RequestError: HTTP/1.1 404 Not Found while requesting http://127.0.0.1/x", "untestable"),
        ("Failed to precompile Foo [1234] to /x/jl_1.", "other"),
    ],
)
def test_a_mishap_is_the_bug_only_if_match_says_so(message, verdict):
    assert finding(f"ERROR: LoadError: {message}\n", outcome=("error",)).verdict == verdict
    assert finding(f"ERROR: LoadError: {message}\n", match=message[:12]).verdict == "reproduced"


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        ("Val{d}", "Val{d}", "Value"),
        ("Foo{s<:Real}", "Foo{s<:Real}", "Foo"),
        ("::Tuple{e,i}", "f(::Tuple{e,i})", "::Tuples"),
        ("Tuple{}", "Tuple{}", "Tuple"),
        ("Val{3}", "Val{3}", "Val{4}"),
        ("^Size{3,2}$", "Size{3,2}", "Size"),
        (r"Array\{Int, 2\}", "Array{Int, 2}", "Array{Int,2}"),
        ("bo{2}m x{1,}y{,2}$", "boom xxy", "bo{2}m x"),
        ("^ER{2}OR", "ERROR", "EROR"),
        (r"^\D{2}\p{Lu}\N{DIGIT ONE}[{A]{2}$", "..B1{A", "..b1{A"),
    ],
)
def test_braces_in_match(pattern, hits, misses):
    assert values.pattern(pattern) == pattern
    assert [finding(text, match=pattern).verdict for text in (hits, misses)] == ["reproduced", "other"]


@given(st.text("aV{}<=,1:e()\\[]|", min_size=1, max_size=10))
def test_a_match_that_loads_can_be_run(pattern):
    try:
        values.pattern(pattern)
    except UsageError as error:
        assert error.remedy
    else:
        assert finding("aV{1,e}", match=pattern).verdict in ("reproduced", "other")


def test_a_crash_report_from_a_worker():
    relayed = "".join(f"      From worker 2:\t{line}\n" for line in SEGFAULT.split("\n"))
    found = finding(f"{relayed}ERROR: LoadError: ProcessExitedException(2)\n")
    assert found.signature == finding(SEGFAULT, -11).signature == "crash: SIGSEGV @ f"


def test_surprises():
    verdicts = ("reproduced", "clean", "other", "untestable", "skipped")
    table = {
        expected: [v for v in verdicts if is_surprise(v, expected)] for expected in ("reproduced", "clean", "either")
    }
    assert table == {"reproduced": ["clean", "other"], "clean": ["reproduced", "other"], "either": ["other"]}


@pytest.mark.parametrize("before", [0, scan.SPAN - 3, 2 * scan.SPAN - 3, 3 * scan.SPAN + 70_000])
@pytest.mark.slow
def test_a_long_match_and_a_sign_are_found_wherever_they_lie(before):
    output = f"{'x' * before}{SEGFAULT}{'y' * 4_000_000}the end{'z' * 9_000_000}"
    found = finding(output, match=r"Segmentation[\s\S]*the end")
    assert (found.verdict, found.outcome) == ("reproduced", "crash")
    assert "f at /a/bug.jl:1" in found.evidence


def test_the_edge_of_a_window_is_no_edge_of_a_line():
    assert finding("a" + "x" * 3 * scan.SPAN + "b", match="^x|x$").verdict == "other"


def test_a_match_that_backtracks_without_end_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(scan, "MATCH_SECONDS", 0.2)
    found = finding("a" * 5000 + "!", match=r"^(a|aa)+\1$")
    assert found.verdict == "untestable"
    assert "took too long" in found.reason


PIECES = st.sampled_from(
    [
        SEGFAULT,
        INTERNAL,
        "ERROR: ",
        "LoadError: ",
        "Test Failed at x\n",
        "Stacktrace:\n",
        "\x1b[0K",
        "\r\n",
        "\n",
        "boom",
    ]
)
OUTPUTS = st.lists(PIECES.map(str.encode) | st.binary(max_size=9), max_size=12).map(b"".join)


@given(OUTPUTS, st.sampled_from([0, 1, -11, 0xC0000005]), st.integers(1, 9))
def test_any_output_is_judged_the_same_however_it_arrives(output, code, size):
    whole = finding(output, code, match="bo+m")
    assert whole.reason
    assert whole.verdict != "clean" or code == 0
    assert finding(output, code, size=size, match="bo+m") == whole


@pytest.mark.parametrize(
    "wordings",
    [
        ["UndefVarError: x not defined", "UndefVarError: `x` not defined", "UndefVarError: `x` not defined in `Main`"],
        ["type A has no field b", "FieldError: type A has no field `b`, available fields: `c`"],
        ['DimensionMismatch("sizes 1 and 2")', "DimensionMismatch: sizes 3 and 4"],
        ['opening file "/tmp/jl_a/x.txt" at 0x12', 'opening file "C:\\\\Temp\\\\jl_b\\\\x.txt" at 0xff'],
        ['MethodError: no method matching f(::var"#1#2")', 'MethodError: no method matching f(::Main.var"#13#14")'],
        ["boom", "LoadError: InitError: boom", "TaskFailedException\n\n    nested task error: boom"],
    ],
)
def test_a_signature_survives_rewording(wordings):
    signatures = {finding(f"ERROR: LoadError: {wording}\n").signature for wording in wordings}
    assert len(signatures) == 1
    assert signatures != {finding("ERROR: UndefVarError: y not defined").signature}


def test_crashes_in_different_places_differ():
    inlined = finding(SEGFAULT.replace("f at", "ijl_typeof at a.c:1 [inlined]\nf at"), -11).signature
    assert same_signature(inlined, finding(SEGFAULT, -11).signature)
    assert not same_signature(inlined, finding(SEGFAULT.replace("f at", "g at"), -11).signature)
    assert not same_signature("crash: SIGSEGV @ store < main", "crash: SIGSEGV @ load < main")


def test_a_backtrace_is_folded_and_loses_its_idle_tasks():
    idle = "poptask at ./task.jl:9\nlistener at ./Base.jl:3\nstart_task at /src/task.c:1\n"
    busy = "a at /x/bug.jl:1\nnoise\nb at /x/bug.jl:2\n" * 50 + "eval at ./boot.jl:1\nmain at /x/bug.jl:9\n"
    frames = Frames()
    for byte in (idle + busy).encode():
        frames.write(bytes([byte]))
    (stack,) = backtrace.stacks("\n".join(frames.lines))
    assert backtrace.condense(stack) == [
        "a at /x/bug.jl:1",
        "b at /x/bug.jl:2",
        "... the 2 lines above, 50 times",
        "main at /x/bug.jl:9",
    ]
