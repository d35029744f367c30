"""Starting a Julia apart from the user's own set-up."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.process.platform import PLATFORM

# Not --color=no: a pipe gets no colour anyway, and on 1.12 that flag costs each start 0.15 s of compiling.
QUIET_FLAGS = ("--startup-file=no", "--history-file=no")
_WITHHELD = ("JULIA_", "PYTHON_JULIA", "JLREPRO_")
# The only ones of the user's Julia variables that a cell inherits: they say how to reach the network.
_FOR_THE_NETWORK = ("JULIA_PKG_SERVER", "JULIA_PKG_USE_CLI_GIT", "JULIA_SSL_", "JULIA_SSH_", "JULIA_NO_VERIFY_HOSTS")


def isolated(inherited: Mapping[str, str], scratch: Path, depots: Iterable[Path] = ()) -> dict[str, str]:
    """The user's environment without their Julia set-up. Whatever Julia writes lands in `scratch`."""
    env = {}
    for name, value in inherited.items():
        if name.startswith(_FOR_THE_NETWORK) or not name.startswith(_WITHHELD):
            env[name] = value
    env["JULIA_DEPOT_PATH"] = os.pathsep.join(str(depot) for depot in [scratch / "depot", *depots])
    env["JULIA_LOAD_PATH"] = os.pathsep.join(["@", "@stdlib"])
    temporary = scratch / "tmp"
    temporary.mkdir(exist_ok=True)
    for name in PLATFORM.temporary_variables:
        env[name] = str(temporary)
    return env


def write_empty_registry(depot: Path) -> None:
    """With no registry at all, Pkg would install General."""
    folder = depot / "registries" / "Empty"
    folder.mkdir(parents=True, exist_ok=True)
    index = 'name = "Empty"\nuuid = "00000000-0000-4000-8000-000000000000"\nrepo = ""\n[packages]\n'
    (folder / "Registry.toml").write_bytes(index.encode())
