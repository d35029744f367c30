"""The real juliaup as a source of Julia builds.

Each build gets a juliaup depot of its own in the store. Downloads then run side by side, a damaged one cannot break
the others, and mending it means deleting a folder.
"""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.errors import NetworkFault, Untestable, did_you_mean
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest, one_line, redact
from harness.julia.checks import PROGRAM, Checker, sealed
from harness.julia.freshness import Channels, Freshness, is_pinned
from harness.julia.model import Broken, Julia, Offer
from harness.julia.users_depot import UsersDepot
from harness.matrix import versions
from harness.matrix.model import THIS_OS
from harness.process.model import Command
from harness.process.step import Step

FOR_PULL_REQUESTS = "1.20.8"
"""An older juliaup looks for their builds where Julia's CI no longer puts them."""
_FAULTY_ON_APPLE_SILICON = ("1.7.0", "1.7.1", "1.7.2")

FetchProgram = Callable[[Step, Progress, str | None], Path]
"""Gives a juliaup of at least that version."""


class Unreachable(NetworkFault):
    """juliaup's server does not answer, or there is no juliaup to ask it."""


class _Catalogue(Struct, frozen=True):
    run: str
    channels: dict[str, str] = {}
    outage: str = ""


class Juliaup:
    def __init__(self, store: Store, settings: Settings, fetch_program: FetchProgram) -> None:
        self._store = store
        self._inherited = settings.inherited
        self._server = settings.juliaup_server
        self._fetch_program = fetch_program
        self._freshness = Freshness.of(settings)
        self._channels = Channels("juliaup", store, self._freshness)
        self._checker = Checker(store, settings.inherited, settings.run)
        self._users = UsersDepot(settings.juliaup_depot)
        self._catalogue_note = store.note(f"juliaup-server-{digest(self._server)}")

    def find(self, name: str, step: Step, *, even_stale: bool = False) -> Julia | None:
        """What we or the user have installed already, without the network."""
        julia = None
        name = _sound_build(name)
        if target := self._channels.target(name, even_stale=even_stale):
            julia = sealed(self._folder(target)) or self._of_the_user(target, step)
        if julia is None and even_stale:
            julia = self._of_the_user(name, step)
        return julia

    def get(self, name: str, step: Step, progress: Progress) -> Julia:
        if julia := self.find(name, step):
            return julia
        try:
            if "nightly" in name or name.startswith("pr"):
                return self._get_unreleased(name, step, progress)
            return self._get_released(_sound_build(name), step, progress)
        except NetworkFault:
            stale = self.find(name, step, even_stale=True)
            if stale is None:
                raise
            progress.notice(f"Julia '{name}' could not be refreshed, so it is still {stale.version}.")
            return stale

    def offer(self, step: Step, progress: Progress) -> Offer:
        try:
            names = list(self.catalogue(step, progress))
        except Unreachable as fault:
            names = self._installed(step)
            if not names:
                raise
            progress.notice(f"{fault.cause}; only the Julias that are installed can be tried.")
        return Offer(self, "juliaup", names)

    def catalogue(self, step: Step, progress: Progress) -> dict[str, str]:
        """Each channel's version. The server is asked once in a run, however many cells and processes it has."""
        note, run = self._catalogue_note, self._freshness.run
        with self._store.lock(note, step.deadline):
            known = files.recall(note, _Catalogue)
            if known is None or known.run != run or files.age(note) > 3600:
                try:
                    known = _Catalogue(run, step.retrying(lambda: self._list(step, progress)))
                except (NetworkFault, Broken) as fault:
                    known = _Catalogue(run, outage=fault.cause)
                files.write_atomically(note, files.to_json(known))
        if known.outage:
            server = redact(f"juliaup's server {self._server or ''}".rstrip())
            raise Unreachable(
                f"{server} cannot be reached ({known.outage})",
                "Check the network, the proxy and JULIAUP_SERVER, or set JLREPRO_INSTALLER=conda.",
            )
        return known.channels

    def was_unreachable(self) -> bool:
        """Whether it was, a short while ago."""
        known = files.recall(self._catalogue_note, _Catalogue)
        return bool(known and known.outage) and not self._freshness.is_stale(self._catalogue_note)

    def _folder(self, name: str) -> Path:
        return self._store.use("julias", f"juliaup-{name}")

    def _program(self, step: Step, progress: Progress) -> Path:
        return Path(shutil.which("juliaup") or self._fetch_program(step, progress, None)).absolute()

    def _run(self, program: Path, words: list[str], depot: Path, step: Step, limit: float) -> tuple[int, str]:
        env = self._inherited | {"JULIAUP_DEPOT_PATH": str(depot), "RUST_BACKTRACE": "0", "NO_COLOR": "1"}
        return step.run(Command.of([program, *words], env, self._store.open()), limit)

    def _list(self, step: Step, progress: Progress) -> dict[str, str]:
        with self._store.scratch() as depot:
            for action in ("update", "list"):  # in an empty depot, `update` only fetches the list
                code, output = self._run(self._program(step, progress), [action], depot, step, limit=90)
                if code != 0:
                    raise NetworkFault(_cause(output))
        return dict(re.findall(r"^\s*(\S+)\s+(\d+\.\d+\.\d+[^+\s]*)\+", output, re.MULTILINE))

    def _of_the_user(self, name: str, step: Step) -> Julia | None:
        installed = self._users.find(name)
        if installed is None:
            return None
        try:
            return self._checker.foreign(installed.folder, "juliaup", installed.version, step)
        except Broken:
            return None

    def _installed(self, step: Step) -> list[str]:
        """The releases that can be had without the server."""
        own = [folder.name.removeprefix("juliaup-") for folder in self._store.root.glob("julias/juliaup-*")]
        names = {*own, *self._users.versions()}
        return [name for name in names if versions.is_release(name) and self.find(name, step)]

    def _get_released(self, name: str, step: Step, progress: Progress) -> Julia:
        known = self.catalogue(step, progress)
        if name not in known:
            channels = sorted((channel for channel in known if "~" not in channel), key=versions.order)
            near = [channel for channel in channels if versions.series(channel) == versions.series(name)]
            raise Untestable(f"juliaup knows no Julia '{name}' for this platform", did_you_mean(name, near or channels))
        _, tilde, architecture = name.partition("~")
        release = f"{known[name]}{tilde}{architecture}"
        julia = self.find(release, step) or self._install(name, self._folder(release), known[name], step, progress)
        if release != name:
            self._channels.remember(name, release)
        return julia

    def _get_unreleased(self, name: str, step: Step, progress: Progress) -> Julia:
        store = self._store
        with store.lock(store.root / "julias" / name, step.deadline):
            if julia := self.find(name, step):
                return julia
            older = list(store.root.glob(f"julias/juliaup-{name}-????????"))
            # A new folder each time: juliaup does not refresh a nightly, and a cell may be running the old one.
            fresh = f"{name}-{files.token()}"
            julia = self._install(name, self._folder(fresh), None, step, progress)
            self._channels.remember(name, fresh)
        with store.lock(store.root):
            used = store.in_use()
            for old in older:
                if old not in used and not is_pinned(store, old):
                    store.discard(old)
        return julia

    def _add(self, channel: str, depot: Path, step: Step, progress: Progress) -> tuple[int, str]:
        program = self._program(step, progress)
        code, output = self._run(program, ["add", channel], depot, step, limit=1e9)
        if code == 0 or not channel.startswith("pr"):
            return code, output
        found = re.search(r"\d+\.\d+\.\d+", self._run(program, ["--version"], depot, step, limit=90)[1])
        if not found or versions.at_least(found[0], FOR_PULL_REQUESTS):
            return code, output
        try:
            newer = self._fetch_program(step, progress, FOR_PULL_REQUESTS)
        except (Broken, NetworkFault) as error:
            raise Untestable(
                f"Julia {channel} needs juliaup {FOR_PULL_REQUESTS} or later, but {program} is {found[0]}, "
                "and conda-forge gave no newer one",
                "Put a current juliaup on PATH ('juliaup self update' updates one).",
                output,
            ) from error
        return self._run(newer, ["add", channel], depot, step, limit=1e9)

    def _install(self, channel: str, depot: Path, expected: str | None, step: Step, progress: Progress) -> Julia:
        def attempt() -> Julia:
            self._store.discard(depot)
            code, output = self._add(channel, depot, step, progress)
            if "is not a valid Julia version" in output:
                raise Untestable(f"juliaup knows no Julia '{channel}' for this platform", "See 'juliaup list'.")
            if code != 0:
                # juliaup unpacks whatever the server sends, an error page too.
                cause = "the server sent no archive" if "invalid gzip header" in output else _cause(output)
                raise NetworkFault(f"juliaup could not download Julia {channel}: {cause}", "Try again later.")
            programs = [
                *depot.glob(f"juliaup/julia-*/bin/{PROGRAM}"),
                *depot.glob(f"juliaup/julia-*/*.app/Contents/Resources/julia/bin/{PROGRAM}"),
            ]
            if not programs:
                raise Broken(f"juliaup's download of Julia {channel} holds no julia", "Check JULIAUP_SERVER.")
            return self._checker.seal(depot, programs[0], "juliaup", expected, step)

        with self._store.lock(depot, step.deadline):
            if julia := sealed(depot):
                return julia
            progress.doing(f"installing Julia {expected or channel} with juliaup")
            try:
                julia = step.retrying(attempt)
            except Untestable:
                self._store.discard(depot)
                raise
        for change in julia.mended:
            progress.notice(f"Julia {julia.version}: {change} in jlrepro's own copy, as glibc 2.41 and later need.")
        return julia


def _sound_build(name: str) -> str:
    """Those native builds crash by themselves, which would pass for the bug. The Intel ones run under Rosetta."""
    if THIS_OS == "mac" and name in _FAULTY_ON_APPLE_SILICON:
        return f"{name}~x64"
    return name


def _cause(output: str) -> str:
    lines = output.strip().splitlines()
    if not lines:
        return "no message"
    return one_line(re.sub(r"^\s*(?:\d+|Error): ", "", lines[-1]), 200).rstrip(".")
