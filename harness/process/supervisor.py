"""The parent of one command on POSIX, run as a script. It ends the command's whole tree when the command exits or
when its own stdin closes, which the kernel does for us even if the harness is killed.

It starts once for every process that we run, so it imports as little as it can.
"""

import marshal
import os
import sys
import time

assert sys.platform != "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    import psutil

    from harness.process.model import Confinement

MARK = "JLREPRO_TREE"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_PTRACER, _SIGKILL = 1, 36, 0x59616D61, 9


def members(supervisor: int | None, session: int, mark: str, adopted: bool) -> "list[psutil.Process]":
    """The living processes of a tree. Where orphans are not `adopted` by the supervisor, they are known by their
    session or by a mark in their environment."""
    import psutil

    found = set()
    if supervisor is not None:
        try:  # noqa: SIM105
            found.update(psutil.Process(supervisor).children(recursive=True))
        except psutil.Error:
            pass
    strangers = [] if adopted else psutil.process_iter()
    for process in strangers:
        try:
            if os.getsid(process.pid) == session or process.environ().get(MARK) == mark:
                found.update([process, *process.children(recursive=True)])
        except (psutil.Error, OSError, SystemError):  # the last is how psutil 7.2.2 says no on macOS
            continue
    return [process for process in found if _alive(process)]


def _alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        # A process whose first thread has exited is listed as a zombie while its other threads run on.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def kill_all(supervisor: int | None, session: int, mark: str, adopted: bool) -> None:
    import contextlib

    import psutil

    give_up = time.monotonic() + 5  # a process stuck in the kernel cannot be killed
    while (living := members(supervisor, session, mark, adopted)) and time.monotonic() < give_up:
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.kill()  # psutil first checks that the pid was not reused
        time.sleep(0.005)


def _prctl(option: int, value: int) -> bool:
    import ctypes

    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _tell(status: int, *words: object) -> None:
    try:  # noqa: SIM105
        os.write(status, " ".join(map(str, words)).encode() + b"\n")
    except OSError:
        pass  # the harness is gone, and the tree must still be ended


def _become(
    argv: list[str], env: dict[str, str], folder: str, confinement: "Confinement | None", status: int, harness: int
) -> None:
    import _signal  # type: ignore[import-not-found]
    import resource

    try:
        os.setsid()
        if sys.platform == "linux" and confinement:
            from harness.process import confine

            _prctl(_PR_SET_PDEATHSIG, _SIGKILL)  # for the process that stays outside the sandbox
            confine.enter(*confinement, lambda pid: _tell(status, "forked", pid))
        _prctl(_PR_SET_PDEATHSIG, _SIGKILL)
        _prctl(_PR_SET_PTRACER, harness)  # under ptrace_scope=1, or the gdb that it starts could not attach
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT, _signal.SIGQUIT, _signal.SIGHUP):
            _signal.signal(number, _signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.chdir(folder)
        os.execve(argv[0], argv, env)
    except (OSError, ValueError) as error:
        _tell(status, "error", getattr(error, "strerror", error))
    finally:
        os._exit(127)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def main() -> None:
    import _thread

    status = int(sys.argv[1])
    os.set_inheritable(status, False)
    argv, env, folder, confinement, adopt, import_path = marshal.load(sys.stdin.buffer)
    sys.path += import_path
    adopted = adopt and _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    started = time.monotonic()
    harness = os.getppid()
    if (child := os.fork()) == 0:
        _become(argv, env, folder, confinement, status, harness)
    _tell(status, "started", child, int(adopted))

    def end_when_stdin_closes() -> None:
        os.read(0, 1)
        kill_all(os.getpid(), child, env[MARK], adopted)

    _thread.start_new_thread(end_when_stdin_closes, ())
    cpu = 0.0
    peak = 0
    pid = 0
    while pid != child:
        pid, code, usage = os.wait4(-1, 0)
        cpu = cpu + usage.ru_utime + usage.ru_stime
        peak = max(peak, usage.ru_maxrss)
    if sys.platform != "darwin":  # elsewhere it is counted in KiB
        peak *= 1024
    _tell(status, "exited", os.waitstatus_to_exitcode(code), time.monotonic() - started, cpu, peak)
    if not adopted or _has_children():
        kill_all(os.getpid(), child, env[MARK], adopted)
        _has_children()
    os._exit(0)


if __name__ == "__main__":
    main()
