"""The real juliaup as a source of Julia builds.

Each build gets a juliaup depot of its own in the store. Downloads then run side by side, a damaged one cannot break
the others, and mending it means deleting a folder.
"""

import contextlib
import os
import platform
import re
import shutil
from pathlib import Path
from typing import Any

from msgspec import Struct

from harness.base import files
from harness.base.errors import NetworkFault, Untestable, did_you_mean
from harness.base.store import run_id
from harness.base.text import digest, one_line, redact
from harness.julia import build, channels, conda
from harness.julia.build import Broken, Julia
from harness.matrix import versions
from harness.process.step import Step


class Unreachable(NetworkFault):
    """juliaup's server does not answer, or there is no juliaup to ask it."""


class Catalogue(Struct, frozen=True):
    run: str
    channels: dict[str, str] = {}
    outage: str = ""


def _catalogue_note(step: Step) -> Path:
    return step.store.root / "notes" / f"juliaup-server-{digest(os.environ.get('JULIAUP_SERVER'))}.json"


def _juliaup(step: Step, depot: Path, *arguments: str, limit: float = 1e9) -> tuple[int, str]:
    program = Path(shutil.which("juliaup") or conda.juliaup(step)).absolute()
    env = os.environ | {"JULIAUP_DEPOT_PATH": str(depot), "RUST_BACKTRACE": "0", "NO_COLOR": "1"}
    return step.run([program, *arguments], env, limit)


def _cause(output: str) -> str:
    lines = [line for line in output.strip().splitlines() if line.strip()]
    return one_line(re.sub(r"^\s*(?:\d+|Error): ", "", lines[-1]), 200).rstrip(".") if lines else "no message"


def _list(step: Step) -> dict[str, str]:
    with step.store.scratch() as depot:
        code, output = _juliaup(step, depot, "update", limit=90)  # in an empty depot, only fetches the list
        if code == 0:
            code, output = _juliaup(step, depot, "list")
    if code != 0:
        raise NetworkFault(_cause(output))
    return dict(re.findall(r"^\s*(\S+)\s+(\d+\.\d+\.\d+[^+\s]*)\+", output, re.MULTILINE))


def catalogue(step: Step) -> dict[str, str]:
    """Each channel's version. The server is asked once in a run, however many cells and processes it has."""
    with step.lock(note := _catalogue_note(step)):
        known = files.recall(note, Catalogue)
        if known is None or known.run != run_id() or files.age(note) > 3600:
            try:
                known = Catalogue(run_id(), step.retrying(lambda: _list(step)))
            except (NetworkFault, Broken) as fault:
                known = Catalogue(run_id(), outage=fault.cause)
            files.write_atomically(note, files.to_json(known))
    if known.outage:
        server = redact(f" {os.environ.get('JULIAUP_SERVER', '')}".rstrip())
        raise Unreachable(
            f"juliaup's server{server} cannot be reached ({known.outage})",
            "Check the network, the proxy and JULIAUP_SERVER, or set JLREPRO_INSTALLER=conda.",
        )
    return known.channels


def was_unreachable(step: Step) -> bool:
    """Whether it was, a short while ago."""
    known = files.recall(note := _catalogue_note(step), Catalogue)
    return bool(known and known.outage) and not channels.is_stale(note)


def _folder(step: Step, name: str) -> Path:
    return step.store.use("julias", f"juliaup-{name}")


def find(step: Step, name: str, *, even_stale: bool = False) -> Julia | None:
    """What we or the user have installed already, without the network."""
    target = name if channels.is_release(name) else channels.target(step, "juliaup", name, even_stale=even_stale)
    julia = target and (build.sealed(_folder(step, target)) or _users(step, target))
    return julia or (_users(step, name) if even_stale else None)


def _users_config() -> tuple[Path, dict[str, Any]]:
    # Read, not asked for: even `juliaup api getconfig1` writes to the depot.
    home = Path(os.environ.get("JULIAUP_DEPOT_PATH", "").strip() or os.path.expanduser("~/.julia")) / "juliaup"
    return home, files.recall(home / "juliaup.json", dict[str, Any]) or {}


def _users(step: Step, name: str) -> Julia | None:
    home, config = _users_config()
    release, _, arch = name.partition("~")
    arch = arch or {"arm64": "aarch64", "x86_64": "x64", "amd64": "x64"}.get(cpu := platform.machine().lower(), cpu)
    with contextlib.suppress(Broken, KeyError, TypeError, AttributeError):
        channel = config.get("InstalledChannels", {}).get(name, {})
        for full, entry in config["InstalledVersions"].items():
            version, _, target = full.partition("+")
            if (version == release and f".{arch}." in target) or full == channel.get("Version"):
                folder = home / entry["Path"]
                inner = next(folder.glob("*.app/Contents/Resources/julia"), folder)  # from a macOS disk image
                return build.foreign(step, inner, "juliaup", version)
    return None


def installed(step: Step) -> list[str]:
    """The releases that can be had without the server."""
    own = (folder.name.removeprefix("juliaup-") for folder in step.store.root.glob("julias/juliaup-*"))
    users = (str(full).partition("+")[0] for full in _users_config()[1].get("InstalledVersions") or ())
    return [name for name in {*own, *users} if channels.is_release(name) and find(step, name)]


def get(step: Step, name: str) -> Julia:
    if "nightly" in name or name.startswith("pr"):
        return _get_unreleased(step, name)
    known = catalogue(step)
    if name not in known:
        releases = sorted((channel for channel in known if "~" not in channel), key=versions.order)
        near = [channel for channel in releases if versions.series(channel) == versions.series(name)]
        raise Untestable(f"juliaup knows no Julia '{name}' for this platform", did_you_mean(name, near or releases))
    release = "".join([known[name], *name.partition("~")[1:]])
    julia = find(step, release) or _install(step, name, release, known[name])
    if release != name:
        channels.remember(step, "juliaup", name, release)
    return julia


def _get_unreleased(step: Step, name: str) -> Julia:
    with step.lock(step.store.root / "julias" / name):
        if julia := find(step, name):
            return julia
        # A new folder each time: juliaup does not refresh a nightly, and a cell may be running the old one.
        previous, fresh = channels.target(step, "juliaup", name, even_stale=True), f"{name}-{files.token()}"
        julia = _install(step, name, fresh, None)
        channels.remember(step, "juliaup", name, fresh)
    with step.store.lock(step.store.root):
        if previous and (old := step.store.root / "julias" / f"juliaup-{previous}") not in step.store.in_use():
            step.store.discard(old)
    return julia


def _install(step: Step, channel: str, name: str, expected: str | None) -> Julia:
    depot = _folder(step, name)

    def attempt() -> Julia:
        step.store.discard(depot)
        code, output = _juliaup(step, depot, "add", channel)
        if "is not a valid Julia version" in output:
            raise Untestable(f"juliaup knows no Julia '{channel}' for this platform", "See 'juliaup list'.")
        if code != 0:
            # juliaup unpacks whatever the server sends, an error page too.
            cause = "the server sent no archive" if "invalid gzip header" in output else _cause(output)
            raise NetworkFault(f"juliaup could not download Julia {channel}: {cause}", "Try again later.")
        exe = f"bin/julia{build.EXE}"
        places = (f"juliaup/julia-*/{exe}", f"juliaup/julia-*/*.app/Contents/Resources/julia/{exe}")
        if not (programs := [program for place in places for program in depot.glob(place)]):
            raise Broken(f"juliaup's download of Julia {channel} holds no julia", "Check JULIAUP_SERVER.")
        return build.seal(step, depot, programs[0], "juliaup", expected)

    with step.lock(depot):
        if julia := build.sealed(depot):
            return julia
        step.progress.doing(f"installing Julia {expected or channel} with juliaup")
        try:
            return step.retrying(attempt)
        except Untestable:
            step.store.discard(depot)
            raise
