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
import threading
import time
from collections.abc import Iterator
from ctypes import wintypes
from pathlib import Path

import psutil

from harness.base.errors import CannotStart
from harness.process.model import Command, Ended, Hang, Launch, Tree, Usage
from harness.process.suspects import BUDGET, suspects

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

_CREATE_SUSPENDED = 0x4
_PROCESS_ALL_ACCESS = 0x1FFFFF
_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400
_NO_ERROR_DIALOGS = 0x8003
_ACCOUNTING, _PROCESS_IDS, _EXTENDED_LIMITS = 1, 3, 9
_DUMP_WITH_THREAD_INFO = 0x1000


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
        ("peak_process_memory", ctypes.c_size_t),
        ("peak_job_memory", ctypes.c_size_t),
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
def _opened(pid: int) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_checked(_kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, pid)))
    try:
        yield handle
    finally:
        _kernel.CloseHandle(handle)


class WindowsTree:
    def __init__(self, command: Command) -> None:
        _kernel.SetErrorMode(_NO_ERROR_DIALOGS)  # inherited: a crash dialog would turn a crash into a hang
        self._job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        limits = _Limits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION))
        _checked(
            _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        )
        self.outputs, outputs = command.pipes()
        try:
            self._process = self._start(command, outputs)
        except OSError as error:
            for pipe in self.outputs:
                os.close(pipe)
            _kernel.CloseHandle(self._job)
            raise CannotStart(f"cannot start {command.argv[0]}: {error.strerror}", "Check that file.") from error
        finally:
            for pipe in outputs:
                os.close(pipe)
        self.pid = self._process.pid
        self._started = time.monotonic()

    def _start(self, command: Command, outputs: tuple[int, ...]) -> subprocess.Popen[bytes]:
        # Suspended, so that it cannot start a child before it is in the job.
        process = subprocess.Popen(
            command.argv,
            env=command.env,
            cwd=command.folder,
            stdin=subprocess.DEVNULL,
            stdout=outputs[0],
            stderr=outputs[-1],
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
        )
        try:
            with _opened(process.pid) as handle:
                _checked(_kernel.AssignProcessToJobObject(self._job, handle))
                ctypes.WinDLL("ntdll").NtResumeProcess(handle)
        except BaseException:
            process.kill()
            process.wait()
            raise
        return process

    def _query(self, kind: int, answer: ctypes.Structure) -> ctypes.Structure:
        _kernel.QueryInformationJobObject(self._job, kind, ctypes.byref(answer), ctypes.sizeof(answer), None)
        return answer

    def wait(self, seconds: float) -> Ended | None:
        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        peak = self._query(_EXTENDED_LIMITS, _Limits()).peak_job_memory
        return Ended(code, Usage(time.monotonic() - self._started, self.cpu_seconds([]), peak))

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
        with contextlib.suppress(psutil.Error):
            psutil.wait_procs(living, timeout=5)  # until then they hold their scratch folder open
        _kernel.CloseHandle(self._job)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)


def _write_minidump(pid: int, path: Path) -> None:
    write = ctypes.WinDLL("dbghelp", use_last_error=True).MiniDumpWriteDump
    with _opened(pid) as process, path.open("wb") as file:
        target = wintypes.HANDLE(msvcrt.get_osfhandle(file.fileno()))
        _checked(write(process, pid, target, _DUMP_WITH_THREAD_INFO, None, None, None))


def _write_minidumps(hang: Hang) -> None:
    leaves, waiting = suspects(hang.tree)
    for number, process in enumerate(leaves + waiting):
        path = hang.dumps / f"hang{number or ''}.dmp"
        try:
            _write_minidump(process.pid, path)
        except OSError as error:
            path.unlink(missing_ok=True)
            hang.log(f"\njlrepro: no minidump of process {process.pid}: {error}\n".encode())


class Windows:
    program_suffix = ".exe"
    temporary_variables: tuple[str, ...] = ("TMP", "TEMP")

    def start(self, command: Command) -> Tree:
        return WindowsTree(command)

    def debugger_variables(self) -> dict[str, str]:
        return {}

    def ask_for_stacks(self, hang: Hang, launch: Launch) -> None:
        # Dumping can itself block on a deadlocked process, until that is killed.
        thread = threading.Thread(target=_write_minidumps, args=[hang], daemon=True)
        thread.start()
        thread.join(BUDGET)
