"""What a process does to itself on Linux, just before it becomes a sandboxed command.

Landlock decides which files it may open. It does not guard their modes and times, so where the kernel allows it, the
process also gets namespaces, in which all else is read-only and the network is a loopback of its own. A seccomp filter
refuses what both leave open.

As a script, it becomes the command that follows a folder: see `sandbox.launcher`. With no arguments, it exits 0 if
those namespaces can be had.
"""

import ctypes
import errno
import json
import os
import struct
import sys

assert sys.platform == "linux"

_LIBC = ctypes.CDLL(None, use_errno=True)
_MOUNT_SETATTR, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 442, 444, 445, 446  # the same on every architecture
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38

# Landlock's rights.
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_MAKE_SPECIAL = 1 << 6 | 1 << 9 | 1 << 10 | 1 << 11  # devices, sockets and pipes, on which our own reading would hang
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SHARED_MEMORY = "/dev/shm"

_NEW_NAMESPACES = 0x10000000 | 0x20000 | 0x40000000 | 0x8000000  # user, mount, network, IPC
_MS_BIND, _MS_REC, _MS_PRIVATE, _AT_RECURSIVE, _AT_FDCWD = 0x1000, 0x4000, 0x40000, 0x8000, -100
_AF_INET, _AF_INET6, _AF_NETLINK, _SIOCSIFFLAGS, _IFF_UP = 2, 10, 16, 0x8914, 1

_IO_URING_SETUP = 425
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C  # these would type into the user's terminal
ARCHITECTURES = {
    # Its number in a seccomp filter, those of `socket` and `ioctl`, and those that reach the kernel's keyrings.
    "x86_64": (0xC000003E, 41, 16, (248, 249, 250)),
    "aarch64": (0xC00000B7, 198, 29, (217, 218, 219)),
}


def _call(function: str, *arguments: int | bytes | None) -> int:
    typed = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_LIBC, function)(*typed)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"the sandbox could not be set up ({function}: {os.strerror(number)})")
    return result


def landlock_version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _set_read_only(path: str, is_read_only: bool) -> None:
    attributes = struct.pack("4Q", is_read_only, not is_read_only, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(path), _AT_RECURSIVE, attributes, len(attributes))


def _enter_namespaces(writable: list[str]) -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _NEW_NAMESPACES)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())
    _call("mount", None, b"/", None, _MS_REC | _MS_PRIVATE, None)
    _set_read_only("/", True)
    for folder in writable:
        _call("mount", os.fsencode(folder), os.fsencode(folder), None, _MS_BIND, None)
        _set_read_only(folder, False)
    _call("mount", b"tmpfs", _SHARED_MEMORY.encode(), b"tmpfs", 0, None)
    any_socket = _call("socket", _AF_INET, 2, 0)
    _call("ioctl", any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.close(any_socket)


def _restrict_files(readable: list[str], writable: list[str]) -> None:
    version = landlock_version()
    every_right = (1 << (15 if version >= 3 else 14)) - 1
    ruleset = struct.pack("3Q", every_right, 0, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    rules = _call("syscall", _CREATE_RULESET, ruleset, len(ruleset), 0)
    for paths, rights in ((readable, _READ), ([*writable, *_DEVICES], every_right & ~_MAKE_SPECIAL)):
        for path in filter(os.path.exists, paths):
            place = os.open(path, os.O_PATH)
            allowed = rights if os.path.isdir(path) else rights & _OF_A_FILE
            _call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", allowed, place), 0)
            os.close(place)
    _call("syscall", _RESTRICT_SELF, rules, 0)
    os.close(rules)


def _filter(families: tuple[int, ...]) -> bytes:
    """A classic BPF program. Sockets can be made only of these families."""
    architecture, socket, ioctl, keyrings = ARCHITECTURES[os.uname().machine]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, deny, lack = 0x7FFF0000, 0x50000 | errno.EACCES, 0x50000 | errno.ENOSYS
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
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(kept)), 0, 0)


def _drop_capabilities() -> None:
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def enter(readable: list[str], writable: list[str], has_namespaces: bool) -> None:
    if has_namespaces:
        _enter_namespaces(writable)
        writable = [*writable, _SHARED_MEMORY]
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _restrict_files(readable, writable)
    _restrict_calls((_AF_INET, _AF_INET6, _AF_NETLINK) if has_namespaces else ())
    _drop_capabilities()


def _become(folder: str, *command: str) -> None:
    (readable, writable, has_namespaces), env = json.loads(os.environ["JLREPRO_CONFINEMENT"])
    enter([*readable, folder], writable, has_namespaces)
    os.execve(command[0], command, env)


if __name__ == "__main__":
    if sys.argv[1:]:
        _become(*sys.argv[1:])
    _enter_namespaces([])
