"""A process tree on Windows, held by a Job Object. Closing the job's last handle kills the tree, so it also ends
when the harness is killed."""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"

import contextlib
import ctypes
import msvcrt
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from ctypes import wintypes

import psutil

from harness.base import files
from harness.base.errors import CannotStart, Untestable
from harness.process.model import Command, Ended, Hang, Launch, Tree, Usage
from harness.process.suspects import BUDGET, suspects

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_ntdll = ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

_CREATE_SUSPENDED = 0x4
_TO_HOLD = 0x0001 | 0x0100 | 0x0800
"""The rights to end a process, to set its quota and to resume it."""
_TO_DUMP = 0x0400 | 0x0010 | 0x0040
"""The rights to ask about a process, to read its memory and to copy its handles."""
_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400
_NO_ERROR_DIALOGS = 0x8003
_ACCOUNTING, _PROCESS_IDS, _EXTENDED_LIMITS = 1, 3, 9
_DUMP_WITH_THREAD_INFO = 0x1000
_DBGHELP = threading.Lock()
"""Its functions are not safe for threads."""


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_count", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 2),
        ("peak_memories", ctypes.c_size_t * 2),
    )


class _Accounting(ctypes.Structure):
    _fields_ = (("user", ctypes.c_int64), ("kernel", ctypes.c_int64), ("rest", ctypes.c_int64 * 4))


class _ProcessIds(ctypes.Structure):
    _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("ids", ctypes.c_size_t * 4096))


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


@contextlib.contextmanager
def _opened(pid: int, rights: int) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_checked(_kernel.OpenProcess(rights, False, pid)))
    try:
        yield handle
    finally:
        _kernel.CloseHandle(handle)


class WindowsTree:
    def __init__(self, command: Command) -> None:
        _kernel.SetErrorMode(_NO_ERROR_DIALOGS)  # inherited: a crash dialog would turn a crash into a hang
        self.outputs, outputs = command.pipes()
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        try:
            self._process = self._start(command, outputs)
        except BaseException:
            for pipe in self.outputs:
                os.close(pipe)
            _kernel.CloseHandle(self._job)
            raise
        finally:
            for pipe in outputs:
                os.close(pipe)
        self.pid = self._process.pid
        self._started = time.monotonic()

    def _start(self, command: Command, outputs: tuple[int, ...]) -> subprocess.Popen[bytes]:
        # Suspended, so that it cannot start a child before it is in the job.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        try:
            process = subprocess.Popen(
                command.argv,
                env=command.env,
                cwd=command.folder,
                stdin=subprocess.DEVNULL,
                stdout=outputs[0],
                stderr=outputs[-1],
                creationflags=flags,
            )
        except OSError as error:
            raise CannotStart(f"cannot start {command.argv[0]}: {error.strerror}", "Check that file.") from error
        try:
            self._hold_and_resume(process.pid)
        except BaseException:
            process.kill()
            process.wait()
            raise
        return process

    def _hold_and_resume(self, pid: int) -> None:
        limits = _Limits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION))
        try:
            size = ctypes.sizeof(limits)
            _checked(_kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
            with _opened(pid, _TO_HOLD) as handle:
                _checked(_kernel.AssignProcessToJobObject(self._job, handle))
                # A process that stayed suspended would pass for a hang.
                if status := _ntdll.NtResumeProcess(handle):
                    raise ctypes.WinError(_ntdll.RtlNtStatusToDosError(status))
        except OSError as error:
            raise Untestable(
                f"Windows does not let jlrepro control the processes that it starts: {error.strerror}",
                "Run it outside the job or the security software that forbids this.",
            ) from error

    def _query(self, kind: int, answer: ctypes.Structure) -> ctypes.Structure:
        _kernel.QueryInformationJobObject(self._job, kind, ctypes.byref(answer), ctypes.sizeof(answer), None)
        return answer

    def wait(self, seconds: float) -> Ended | None:
        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        # The job's own peak counts memory that was committed and never touched, so only the meter's samples tell.
        return Ended(code, Usage(time.monotonic() - self._started, self.cpu_seconds([]), 0))

    def members(self) -> list[psutil.Process]:
        listed = self._query(_PROCESS_IDS, _ProcessIds())
        found = []
        for pid in listed.ids[: listed.listed]:
            with contextlib.suppress(psutil.Error):
                found.append(psutil.Process(pid))
        return found

    def cpu_seconds(self, members: list[psutil.Process]) -> float:
        times = self._query(_ACCOUNTING, _Accounting())
        total: float = (times.user + times.kernel) / 1e7
        if total:
            return total
        # Wine counts only threads' times. Without them, a busy process would pass for an idle one there.
        for process in members:
            with contextlib.suppress(psutil.Error, OSError):
                total += sum(thread.user_time + thread.system_time for thread in process.threads())
        return total

    def end(self) -> None:
        living = self.members()
        _kernel.TerminateJobObject(self._job, 1)
        with contextlib.suppress(psutil.Error):  # the job only begins to end them, and they hold their folder open
            psutil.wait_procs({*living, *self.members()}, timeout=5)
        _kernel.CloseHandle(self._job)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)


def _program_of(process: psutil.Process) -> str:
    """psutil asks by an undocumented call, which Wine lacks."""
    path = ctypes.create_unicode_buffer(32768)
    size = wintypes.DWORD(32768)
    with _opened(process.pid, _TO_DUMP) as handle:
        _checked(_kernel.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(size)))
    return path.value


def _minidump_of(pid: int) -> bytes:
    """By way of a file that goes when it is closed, since the call may outlast the run and its folder."""
    write = ctypes.WinDLL("dbghelp", use_last_error=True).MiniDumpWriteDump
    with _opened(pid, _TO_DUMP) as process, tempfile.TemporaryFile() as file:
        target = wintypes.HANDLE(msvcrt.get_osfhandle(file.fileno()))
        _checked(write(process, pid, target, _DUMP_WITH_THREAD_INFO, None, None, None))
        file.seek(0)
        return file.read()


def _write_minidumps(hang: Hang, pids: list[int], end: float) -> None:
    """After `end` the tree is gone, and an id may be another process's."""
    for number, pid in enumerate(pids):
        try:
            with _DBGHELP:
                dump = _minidump_of(pid) if time.monotonic() < end else b""
            if time.monotonic() < end:
                files.write_atomically(hang.dumps / f"hang{number or ''}.dmp", dump)
        except OSError as error:
            hang.log(f"\njlrepro: no minidump of process {pid}: {error}\n".encode())


class Windows:
    program_suffix = ".exe"
    temporary_variables: tuple[str, ...] = ("TMP", "TEMP")

    def start(self, command: Command) -> Tree:
        return WindowsTree(command)

    def debugger_variables(self) -> dict[str, str]:
        return {}

    def ask_for_stacks(self, hang: Hang, launch: Launch) -> None:
        # Dumping can itself block on a deadlocked process, until that is killed.
        leaves, waiting = suspects(hang.tree, _program_of)
        pids = [process.pid for process in leaves + waiting]
        thread = threading.Thread(target=_write_minidumps, args=[hang, pids, time.monotonic() + BUDGET], daemon=True)
        thread.start()
        thread.join(BUDGET)
