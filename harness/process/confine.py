"""What a process does to itself on Linux, just before it becomes a sandboxed command.

In `namespaces` it has only its own files, processes and loopback. Landlock decides which files it may open, and a
seccomp filter refuses what both leave open. Those two also work where the kernel gives no namespaces.
"""

import ctypes
import errno
import json
import os
import signal
import struct
import sys
from collections.abc import Callable

from harness.process import namespaces, places

assert sys.platform == "linux"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38

# Landlock's rights.
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_MAKE_SPECIAL = 1 << 6 | 1 << 9 | 1 << 10 | 1 << 11  # devices, sockets and pipes, on which our own reading would hang
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3

_AF_INET, _AF_INET6, _AF_NETLINK = 2, 10, 16
_IO_URING_SETUP = 425
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C  # these would type into the user's terminal
ARCHITECTURES = {
    # Its number in a seccomp filter, those of `socket` and `ioctl`, and those that reach the kernel's keyrings.
    "x86_64": (0xC000003E, 41, 16, (248, 249, 250)),
    "aarch64": (0xC00000B7, 198, 29, (217, 218, 219)),
}


def landlock_version() -> int:
    try:
        return namespaces.call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _restrict_files(readable: list[str], writable: list[str]) -> None:
    version = landlock_version()
    every_right = (1 << (15 if version >= 3 else 14)) - 1
    ruleset = struct.pack("3Q", every_right, 0, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    rules = namespaces.call("syscall", _CREATE_RULESET, ruleset, len(ruleset), 0)
    for paths, rights in ((readable, _READ), ([*writable, *places.DEVICES], every_right & ~_MAKE_SPECIAL)):
        for path in filter(os.path.exists, paths):
            place = os.open(path, os.O_PATH)
            allowed = rights if os.path.isdir(path) else rights & _OF_A_FILE
            namespaces.call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", allowed, place), 0)
            os.close(place)
    namespaces.call("syscall", _RESTRICT_SELF, rules, 0)
    os.close(rules)


def _filter(families: tuple[int, ...]) -> bytes:
    """A classic BPF program. Sockets can be made only of these families."""
    architecture, socket, ioctl, keyrings = ARCHITECTURES[os.uname().machine]
    load = 0x20
    if_equal = 0x15
    if_at_least = 0x35
    answer = 0x06
    allow = 0x7FFF0000
    deny = 0x50000 | errno.EACCES
    lack = 0x50000 | errno.ENOSYS
    program = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), (answer, 0, 0, lack)]
    program += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), (answer, 0, 0, lack)]  # x32's numbers
    for number in (_IO_URING_SETUP, *keyrings):  # a ring could make sockets unseen
        program += [(if_equal, 0, 1, number), (answer, 0, 0, lack)]
    program += [(if_equal, 0, 5, ioctl), (load, 0, 0, 24), (if_equal, 2, 0, _TIOCSTI), (if_equal, 1, 0, _TIOCLINUX)]
    program += [(answer, 0, 0, allow), (answer, 0, 0, deny)]
    program += [(if_equal, 1, 0, socket), (answer, 0, 0, allow), (load, 0, 0, 16)]
    for family in families:
        program += [(if_equal, 0, 1, family), (answer, 0, 0, allow)]
    program.append((answer, 0, 0, deny))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _restrict_calls(families: tuple[int, ...]) -> None:
    program = _filter(families)
    kept = ctypes.create_string_buffer(program)
    namespaces.call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(kept)), 0, 0)


def _drop_capabilities() -> None:
    namespaces.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def enter(readable: list[str], writable: list[str], has_namespaces: bool, forked: Callable[[int], object]) -> None:
    """With namespaces it returns in a new process, whose id `forked` is told."""
    if has_namespaces:
        namespaces.enter(readable, writable, forked)
        writable = [*writable, *places.TEMPORARY]
    namespaces.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _restrict_files(readable, writable)
    _restrict_calls((_AF_INET, _AF_INET6, _AF_NETLINK) if has_namespaces else ())
    _drop_capabilities()


def main() -> None:
    """Becomes the command that follows a folder: see `sandbox.launcher`. With none, it only tries the namespaces."""
    if not sys.argv[1:]:
        namespaces.enter([], [], lambda _: None)
        os._exit(0)
    folder, *command = sys.argv[1:]
    (readable, writable, has_namespaces), env = json.loads(os.environ["JLREPRO_CONFINEMENT"])
    enter([*readable, folder], writable, has_namespaces, lambda _: None)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    os.chdir(folder)
    os.execve(command[0], command, env)
