"""Whether this machine has a sandbox, what of the system it shows, and clearing up after it."""

import functools
import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from harness.base import files
from harness.process.model import Confinement

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store", "/proc", "/sys")
# The rest of /etc may hold credentials.
_OF_ETC = (
    *("ld.so.cache", "localtime", "os-release", "passwd", "group", "nsswitch.conf", "hosts", "host.conf", "gai.conf"),
    *("services", "protocols", "locale.alias", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "fonts", "julia"),
)
_CONFINE = (sys.executable, "-I", "-S", str(Path(__file__).with_name("confine.py")))
_HARMLESS = ("PATH", "LD_LIBRARY_PATH", "LANG", "LANGUAGE", "TZ", "TERM", "USER", "LOGNAME", "SHELL", "CI")


@functools.cache
def _has_namespaces() -> bool:
    """Ubuntu and Docker refuse them, some only halfway, so another process tries."""
    return subprocess.run(_CONFINE, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


def why_there_is_none() -> str | None:
    if sys.platform == "linux":
        from harness.process import confine

        if platform.machine() not in confine.ARCHITECTURES:
            return f"there is no sandbox for {platform.machine()}"
        # Before its third version Landlock lets any file be truncated, which a read-only mount does not.
        if confine.landlock_version() >= (2 if _has_namespaces() else 3):
            return None
    return "the sandbox needs Linux 6.2 or later, with Landlock"


def harmless(variables: Mapping[str, str]) -> dict[str, str]:
    """A secret can have any name, so only those that are known to be none are passed on."""
    return {
        name: value
        for name, value in variables.items()
        if name in _HARMLESS or name.startswith("LC_") or name.endswith("_NUM_THREADS")
    }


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
    return {"JLREPRO_LAUNCHER": "\n".join(_CONFINE), "JLREPRO_CONFINEMENT": json.dumps([within, env])}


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
