"""What a process did, from its exit status and the signs in its output."""

import re

from harness.matrix.model import Outcome
from harness.process.model import Ended
from harness.verdict.scan import Sign

# These have the same numbers on Linux and macOS.
_SIGNALS = {
    1: "SIGHUP",
    2: "SIGINT",
    3: "SIGQUIT",
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    15: "SIGTERM",
    24: "SIGXCPU",
    25: "SIGXFSZ",
}
_SENT_BY_OTHERS = ("SIGHUP", "SIGINT", "SIGKILL", "SIGTERM", "STATUS_CONTROL_C_EXIT")
_NTSTATUS = {
    0xC0000005: "EXCEPTION_ACCESS_VIOLATION",
    0xC0000017: "STATUS_NO_MEMORY",
    0xC000001D: "EXCEPTION_ILLEGAL_INSTRUCTION",
    0xC00000FD: "EXCEPTION_STACK_OVERFLOW",
    0xC000013A: "STATUS_CONTROL_C_EXIT",
    0xC0000374: "STATUS_HEAP_CORRUPTION",
    0xC0000409: "STATUS_STACK_BUFFER_OVERRUN",
    0x80000001: "EXCEPTION_GUARD_PAGE",
    0x80000003: "EXCEPTION_BREAKPOINT",
}
# The signals of Julia's crash reports. 10 and 12 are macOS's, and 22 is Windows'.
_REPORTED = _SIGNALS | {7: "SIGBUS", 10: "SIGBUS", 12: "SIGSYS", 22: "SIGABRT", 31: "SIGSYS"}


def fatal_status(code: int | None) -> str | None:
    """The name of the signal or the Windows status that killed a process."""
    if code is None:
        return None
    if -128 < code < 0:
        return _SIGNALS.get(-code, f"signal {-code}")
    unsigned = code & 0xFFFFFFFF
    if unsigned in _NTSTATUS:
        return _NTSTATUS[unsigned]
    # Not all that is above 0xC0000000: exit(-1) is 0xFFFFFFFF there.
    return f"status 0x{unsigned:X}" if unsigned >> 16 == 0xC000 else None


def cause_of_death(ended: Ended, found: dict[Sign, str]) -> str:
    """Prefers Julia's banner, since the one that died may be a worker whose parent exits 1."""
    banner = found.get("signal", "").strip().partition("\n")[0]
    if exception := re.search(r"Exception: (\w+)", banner):
        return "an unknown exception" if exception[1] == "UNKNOWN" else exception[1]
    if number := re.search(r"signal \(?(\d+)", banner):
        return _REPORTED[int(number[1])]
    # All that is left of the banners is that of Windows' own abort().
    return "SIGABRT" if banner else fatal_status(ended.code) or "a fatal error"


def killed_from_outside(ended: Ended) -> str | None:
    """The signal, if it is one that only another program sends."""
    status = fatal_status(ended.code)
    if status in _SENT_BY_OTHERS and not ended.oom_killed and ended.limit is None:
        return status
    return None


def worker_vanished(found: dict[Sign, str]) -> bool:
    """A precompile worker that fails says why. One that says nothing was killed."""
    first, _, rest = found.get("error", "").partition("\n")
    return "Failed to precompile" in first and "ERROR: " not in rest and found.keys().isdisjoint(("signal", "internal"))


def has_a_crash_report(found: dict[Sign, str]) -> bool:
    """A banner alone may be the script's own words."""
    return "in expression starting at " in found.get("signal", "")[:2000]


def classify(ended: Ended, found: dict[Sign, str], budget: float | None = None, *, has_erred: bool = False) -> Outcome:
    """With `has_erred`, there was an error that the exit status does not show."""
    status = fatal_status(ended.code)
    failed = ended.code != 0
    if ended.limit == "memory" or status == "STATUS_NO_MEMORY" or (status == "SIGKILL" and ended.oom_killed):
        return "out-of-memory"
    if (failed or has_erred) and ("memory" in found or (ended.oom_killed and worker_vanished(found))):
        return "out-of-memory"
    if ended.limit:
        return "hang"
    if status or ("signal" in found and (failed or has_a_crash_report(found))):
        return "crash"
    if "internal" in found:
        return "internal-error"
    if failed or has_erred:
        return "error"
    if budget is not None and ended.usage.seconds > budget:
        return "slow"
    return "pass"
