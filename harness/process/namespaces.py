"""Linux's system calls, and by them the sandbox's own processes, files and network.

Nothing can be imported once its files are in place.
"""

import ctypes
import os
import resource
import signal
import struct
import sys
from collections.abc import Callable
from typing import NoReturn

from harness.process.places import DEVICES, STREAMS, TEMPORARY

assert sys.platform == "linux"

_OLD_ROOT = "/.old-root"

_NEW_NAMESPACES = 0x10000000 | 0x20000 | 0x20000000 | 0x40000000 | 0x8000000  # user, mount, process, network, IPC
_MS_RDONLY, _MS_NOSUID_NODEV_NOEXEC, _MS_BIND, _MS_REC, _MS_PRIVATE = 1, 2 | 4 | 8, 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_RECURSIVE, _AT_FDCWD, _MNT_DETACH = 442, 0x8000, -100, 2
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_AF_INET, _SOCK_DGRAM, _SIOCSIFFLAGS, _IFF_UP = 2, 2, 0x8914, 1
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    typed = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_LIBC, function)(*typed)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"the sandbox could not be set up ({function}: {os.strerror(number)})")
    return result


def enter(readable: list[str], writable: list[str], forked: Callable[[int], object]) -> None:
    """Returns in a new process, whose id `forked` is told. The calling one waits for it, and then ends as it did."""
    user = os.geteuid()
    group = os.getegid()
    call("unshare", _NEW_NAMESPACES)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())
    # The first process of a namespace is deaf to its own abort, so the command must be the second.
    if (first := os.fork()) == 0:
        _adopt_orphans()
    if (command := os.fork()) != 0:
        forked(command)
        _end_as(command, first)
    _show_only([*readable, *DEVICES], writable)
    any_socket = call("socket", _AF_INET, _SOCK_DGRAM, 0)
    call("ioctl", any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.close(any_socket)


def _adopt_orphans() -> NoReturn:
    """When this process ends, the kernel ends all the others in the namespace."""
    call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        signal.pause()


def _end_as(command: int, first: int) -> NoReturn:
    """With the same signal too, by which a crash is known."""
    # What is sent to the whole group, as by Ctrl+C at a prompt, is the command's to handle.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP})
    code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
    os.kill(first, signal.SIGKILL)
    os.waitpid(first, 0)
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-code})
        os.kill(os.getpid(), -code)
    os._exit(code)


def _show_only(readable: list[str], writable: list[str]) -> None:
    """Moves to a new root, in which each of these has the path that it has outside."""
    readable = [path for path in readable if os.path.exists(path) and path != "/proc"]
    links = dict(STREAMS)
    for path in [*readable, *writable]:
        _note_links(path, links)
    read_only, read_write = (_outermost(paths) for paths in (readable, writable))
    # These stay, empty, so that looking into one is a denial that can be seen.
    closed = [f"/{name}" for name in os.listdir("/") if os.path.isdir(f"/{name}") and not os.path.islink(f"/{name}")]

    _move_to_an_empty_root()
    for folder in [*closed, *map(os.path.dirname, links), *map(os.path.dirname, [*read_only, *read_write])]:
        _make_closed_folder(folder)
    for link, target in links.items():
        if not os.path.lexists(link):
            os.symlink(target, link)
    for path in read_only:
        _bind(path)
        _set_read_only(path, _AT_RECURSIVE)
    for path in read_write:
        _bind(path)
    # Without `hidepid` it would show the first process, which is ours.
    call("mount", b"proc", b"/proc", b"proc", _MS_RDONLY | _MS_NOSUID_NODEV_NOEXEC, b"hidepid=ptraceable")
    call("umount2", _OLD_ROOT.encode(), _MNT_DETACH)
    os.rmdir(_OLD_ROOT)
    _set_read_only("/", 0)


def _note_links(path: str, links: dict[str, str]) -> None:
    """Those on the way to it. A Julia finds its libraries by where its program really is."""
    parent, name = os.path.split(path)
    if not name:
        return
    _note_links(parent, links)
    place = os.path.join(os.path.realpath(parent), name)
    if place not in links and os.path.islink(place):
        links[place] = os.readlink(place)
        _note_links(os.path.join(os.path.dirname(place), links[place]).rstrip("/"), links)


def _outermost(paths: list[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths}, key=lambda path: path.split("/")):
        if not kept or not path.startswith(f"{kept[-1]}/"):
            kept.append(path)
    return kept


def _move_to_an_empty_root() -> None:
    call("mount", None, b"/", None, _MS_REC | _MS_PRIVATE, None)
    call("mount", b"tmpfs", b"/dev", b"tmpfs", 0, b"mode=755")  # any folder will do: it is itself again afterwards
    os.mkdir(f"/dev{_OLD_ROOT}")
    call("syscall", _PIVOT_ROOT[os.uname().machine], b"/dev", f"/dev{_OLD_ROOT}".encode())
    os.chdir("/")
    for folder in TEMPORARY:
        _make_closed_folder(folder)
        call("mount", b"tmpfs", folder.encode(), b"tmpfs", 0, b"mode=1777")


def _make_closed_folder(folder: str) -> None:
    if not os.path.lexists(folder):
        _make_closed_folder(os.path.dirname(folder))
        os.mkdir(folder)
        os.chmod(folder, 0o111)


def _bind(path: str) -> None:
    source = _OLD_ROOT + path
    if os.path.isdir(source):
        _make_closed_folder(path)
    elif not os.path.lexists(path):
        os.close(os.open(path, os.O_CREAT, 0))
    call("mount", os.fsencode(source), os.fsencode(path), None, _MS_BIND | _MS_REC, None)


def _set_read_only(path: str, flags: int) -> None:
    attributes = struct.pack("4Q", _MS_RDONLY, 0, 0, 0)
    call("syscall", _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(path), flags, attributes, len(attributes))
