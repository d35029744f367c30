"""Making Julia's native backtraces short enough to read."""

from collections.abc import Iterable

from harness.base import lazy
from harness.process.output import FRAME, LAST_FRAME, Frames, is_users

_PLUMBING = lazy.pattern(
    r"(?:_?i?jl_(?:apply|invoke|f__|interpret_toplevel|toplevel_eval|eval_|load|repl_entry|fptr|call_toplevel)\w*"
    r"|do_call|do_apply|eval_(?:value|stmt_value|body)|true_main|main|repl_entrypoint|_+start\w*|_+libc_start\w*"
    r"|start_task|start_thread|_*clone3?|\?\?|jfptr\S*|japi\d_\S*"
    r"|\w*CRTStartup|BaseThreadInitThunk|RtlUserThreadStart|jl_sysimg_fvars_base)$"
)
_LOADING = lazy.pattern(r"(?:eval|include_string|_include|include|exec_options|#invokelatest#\d+|invokelatest)$")
_COMPILER = lazy.pattern(
    r"[/\\][Cc]ompiler[/\\]|libLLVM|libjulia-codegen|[/\\](?:codegen|cgutils|jitlayers|aotcompile)\.cpp"
    r"|^i?jl_(?:type_infer|compile_method_internal|generate_fptr)"
)
_IDLE = lazy.pattern(
    r"i?jl_task_get_next|poptask|uv_cond_wait|jl_(?:parallel|concurrent)_gc_threadfun|signal_listener|blas_"
)
_HEADING = lazy.pattern(r"----|Thread \d+ \(")


def in_compiler(frames: Iterable[str]) -> bool:
    return any(_COMPILER.search(frame) for frame in frames)


def function_of(frame: str) -> str:
    found = FRAME.match(frame)
    return found["function"] if found else ""


def _is_routine(frame: str) -> bool:
    if frame.startswith("unknown function"):
        return True
    if is_users(frame):
        return False
    name = function_of(frame)
    return bool(_PLUMBING.match(name) or _LOADING.match(name))


def telling(frames: Iterable[str]) -> list[str]:
    """Drop the frames that every backtrace has, and those of the host around the script."""
    kept = []
    for frame in frames:
        if frame.startswith(("jlrepro_host at ", "eval_user_input at ")):
            break
        if not _is_routine(frame):
            kept.append(frame)
    return kept


def _split(backtrace: str) -> list[list[str]]:
    found: list[list[str]] = [[]]
    for line in backtrace.split("\n"):
        if _HEADING.match(line) or LAST_FRAME.match(line):
            found.append([])
        elif FRAME.match(line) and not line.startswith("in expression"):
            found[-1].append(line)
    return found


def stacks(backtrace: str) -> list[list[str]]:
    """One list of frames for each thread or task, without the idle ones, and those in the user's code first."""
    distinct = dict.fromkeys(tuple(telling(stack)) for stack in _split(backtrace))
    users, busy = [], []
    for stack in distinct:
        if any(is_users(frame) for frame in stack):
            users.append(list(stack))
        elif stack and not any(_IDLE.match(frame) for frame in stack):
            busy.append(list(stack))
    compiling = [stack for stack in busy if in_compiler(stack)]
    return (users + compiling[:1]) or busy


def _repeats(lines: list[str], start: int, length: int) -> int:
    """How many times in a row the `length` lines at `start` occur."""
    cycle = lines[start : start + length]
    times = 1
    while lines[start + times * length : start + (times + 1) * length] == cycle:
        times += 1
    return times


def fold(lines: list[str]) -> list[str]:
    """Write a cycle of lines once, with its count."""
    folded = []
    start = 0
    while start < len(lines):
        for length in range(1, 17):
            times = _repeats(lines, start, length)
            if times > 2 or (times == 2 and length > 1):
                what = "line" if length == 1 else f"{length} lines"
                folded += lines[start : start + length]
                folded.append(f"... the {what} above, {times} times")
                start += times * length
                break
        else:
            folded.append(lines[start])
            start += 1
    return folded


def trim(lines: list[str], top: int, keep: Iterable[int]) -> list[str]:
    """The first `top` lines and those at `keep`, with the gaps marked."""
    first = range(min(top, len(lines)))
    shown = []
    last = -1
    for index in sorted({*first, *keep}):
        if index > last + 1:
            shown.append("...")
        shown.append(lines[index])
        last = index
    if last < len(lines) - 1:
        shown.append("...")
    return shown


def condense(frames: list[str], top: int = 14) -> list[str]:
    lines = fold(frames)
    last_seen = {line: index for index, line in enumerate(lines) if is_users(line)}
    own = sorted(last_seen.values())
    return trim(lines, top, own[:6] + own[-3:])


def where_it_was(log: str) -> str:
    """By the backtraces in the log of a run that was stopped."""
    frames = Frames()
    frames.write(f"{log}\n".encode())
    return "\n\n".join("\n".join(condense(stack)) for stack in stacks("\n".join(frames.lines))[:2])
