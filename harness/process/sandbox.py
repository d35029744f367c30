"""Whether this machine has a sandbox, what of the system it shows, and clearing up after it."""

import functools
import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.process.model import Confinement

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/proc", "/sys"),
    *("/nix/store", "/gnu/store", "/run/current-system"),
)
# The rest of /etc may hold credentials.
_OF_ETC = (
    *("ld.so.cache", "localtime", "os-release", "passwd", "group", "nsswitch.conf", "hosts", "host.conf", "gai.conf"),
    *("services", "protocols", "locale.alias", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "fonts", "julia"),
    "alternatives",
)
_FOR_A_PARTIAL_SYSTEM = (
    "On Ubuntu, 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0' allows them. "
    "With JLREPRO_SANDBOX=partial, the code is confined as far as it can be without."
)
_START = "import sys; sys.path.append(sys.argv.pop(1)); from harness.process.confine import main; main()"
CONFINE = (sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parents[2]))


class SandboxLack(NamedTuple):
    cause: str
    can_confine_partly: bool = False
    """Code can still be kept from the contents of the user's files, and from the network."""

    def with_other_ways(self, remedy: str) -> str:
        if not self.can_confine_partly:
            return remedy
        return f"{remedy} {_FOR_A_PARTIAL_SYSTEM}"


@functools.cache
def _has_namespaces() -> bool:
    """Ubuntu and Docker refuse them, some only halfway, so another process tries."""
    return subprocess.run(CONFINE, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


def what_is_lacking() -> SandboxLack | None:
    """None if this system has the whole sandbox."""
    if sys.platform == "linux":
        from harness.process import confine

        if platform.machine() not in confine.ARCHITECTURES:
            return SandboxLack(f"jlrepro has none for {platform.machine()}")
        if confine.landlock_version() >= 2 and _has_namespaces():
            return None
        # Before its third version Landlock lets any file be truncated, which only a read-only mount prevents.
        if confine.landlock_version() >= 3:
            return SandboxLack("this system does not allow user namespaces", can_confine_partly=True)
    return SandboxLack("that takes Linux 5.19 or later, with Landlock and user namespaces")


def _around(folder: Path, private: list[Path]) -> Iterator[Path]:
    """The folder, without what is private in it. A project may well lie in /usr/src."""
    if not any(path.is_relative_to(folder) for path in private):
        yield folder
    elif folder not in private:
        for inner in folder.iterdir():
            if not inner.is_symlink():
                yield from _around(inner, private)


def confinement(readable: Iterable[Path], writable: Iterable[Path], private: Iterable[Path]) -> Confinement:
    hidden = [path.resolve() for path in private]
    system = [part for folder in _SYSTEM for part in _around(Path(folder), hidden)]
    shown = [*system, *(Path("/etc", name) for name in _OF_ETC), *readable]
    return Confinement([str(path) for path in shown], [str(path) for path in writable], _has_namespaces())


def launcher(within: Confinement, env: Mapping[str, str]) -> dict[str, str]:
    """Variables for a program that starts a command itself. It puts the lines of the first before that command, and
    then a folder that may be read too."""
    return {"JLREPRO_LAUNCHER": "\n".join(CONFINE), "JLREPRO_CONFINEMENT": json.dumps([within, env])}


def remove_links_out_of(folder: str) -> None:
    """We go on to read and write there, and would follow them with the user's rights."""
    home = os.path.realpath(folder)
    links = []
    pending = [folder]
    while pending:
        inner = pending.pop()
        if not os.access(inner, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(inner, 0o700)
        for entry in list(os.scandir(inner)):
            if entry.is_symlink():
                links.append(Path(entry.path))
            elif entry.is_dir():
                pending.append(entry.path)
    for link in [link for link in links if not Path(os.path.realpath(link)).is_relative_to(home)]:
        files.remove(link)
