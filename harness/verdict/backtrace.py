"""Making Julia's native backtraces short enough to read."""

import itertools
import re
from collections.abc import Iterable

from harness.process.output import FRAME

_PLUMBING = re.compile(
    r"(?:_?i?jl_(?:apply|invoke|f__|interpret_toplevel|toplevel_eval|eval_|load|repl_entry|fptr|call_toplevel)\w*"
    r"|do_call|do_apply|eval_(?:value|stmt_value|body)|true_main|main|repl_entrypoint|_+start\w*|_+libc_start\w*"
    r"|start_task|start_thread|_*clone3?|\?\?|jfptr\S*|japi\d_\S*)$"
)
_LOADING = re.compile(r"(?:eval|include_string|_include|include|exec_options|#invokelatest#\d+|invokelatest)$")
_COMPILER = re.compile(
    r"[/\\][Cc]ompiler[/\\]|libLLVM|libjulia-codegen|[/\\](?:codegen|cgutils|jitlayers|aotcompile)\.cpp"
    r"|^i?jl_(?:type_infer|compile_method_internal|generate_fptr)"
)
_IDLE = re.compile(
    r"i?jl_task_get_next|poptask|uv_cond_wait|jl_(?:parallel|concurrent)_gc_threadfun|signal_listener|blas_"
)
_STACK_END = re.compile(r"unknown function \(ip: (?:\(nil\)|0x0)\)|----|Thread \d+ \(")


def is_users(frame: str) -> bool:
    """Base's files have relative paths, and the standard library's lie under `stdlib`."""
    found = FRAME.match(frame)
    place = found["place"].replace("\\", "/") if found else ""
    absolute = re.match(r"/|[A-Za-z]:/", place) is not None
    return (
        absolute and ".jl:" in place and not re.search(r"/(?:stdlib|share/julia|harness/(?:runner|packages))/", place)
    )


def in_compiler(frames: Iterable[str]) -> bool:
    return any(_COMPILER.search(frame) for frame in frames)


def function_of(frame: str) -> str:
    found = FRAME.match(frame)
    return found["function"] if found else ""


def telling(frames: Iterable[str]) -> list[str]:
    """Drop the frames that every backtrace has, and those of the Python that hosts the script."""
    return [
        frame
        for frame in itertools.takewhile(lambda frame: not frame.startswith("jlrepro_host at "), frames)
        if not frame.startswith("unknown function")
        and (is_users(frame) or not (_PLUMBING.match(name := function_of(frame)) or _LOADING.match(name)))
    ]


def stacks(backtrace: str) -> list[list[str]]:
    """One list of frames for each thread or task, without the idle ones, and those in the user's code first."""
    found: list[list[str]] = [[]]
    for line in backtrace.split("\n"):
        if _STACK_END.match(line):
            found.append([])
        elif FRAME.match(line) and not line.startswith("in expression"):
            found[-1].append(line)
            if function_of(line) in ("start_task", "start_thread") or re.match(r"_start at .*\(unknown line", line):
                found.append([])
    distinct = [list(stack) for stack in dict.fromkeys(tuple(telling(stack)) for stack in found) if stack]
    users = [stack for stack in distinct if any(map(is_users, stack))]
    busy = [stack for stack in distinct if stack not in users and not any(_IDLE.match(frame) for frame in stack)]
    compiling = [stack for stack in busy if in_compiler(stack)]
    return (users + compiling[:1]) or busy


def fold(lines: list[str]) -> list[str]:
    """Write a cycle of lines once, with its count."""
    folded, start = [], 0
    while start < len(lines):
        for length in range(1, 17):
            cycle, times = lines[start : start + length], 1
            while lines[start + times * length : start + (times + 1) * length] == cycle:
                times += 1
            if times > 2 or (times == 2 and length > 1):
                what = "line" if length == 1 else f"{length} lines"
                folded += [*cycle, f"... the {what} above, {times} times"]
                start += times * length
                break
        else:
            folded.append(lines[start])
            start += 1
    return folded


def trim(lines: list[str], top: int, keep: Iterable[int]) -> list[str]:
    """The first `top` lines and those at `keep`, with the gaps marked."""
    shown, last = [], -1
    for index in sorted({*range(min(top, len(lines))), *keep}):
        shown += ["..."] * (index > last + 1) + [lines[index]]
        last = index
    return shown + ["..."] * (last < len(lines) - 1)


def condense(frames: list[str], top: int = 14) -> list[str]:
    lines = fold(frames)
    own = list({line: index for index, line in enumerate(lines) if is_users(line)}.values())
    return trim(lines, top, sorted(own)[:6] + sorted(own)[-3:])
