"""The builds that Julia's CI publishes for each commit, with or without assertions. juliaup does not offer them."""

import contextlib
import platform
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from harness.base import files, web
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import redact
from harness.julia import releases
from harness.julia.checks import PROGRAM, Checker, sealed
from harness.julia.freshness import Channels, Freshness
from harness.julia.model import Broken, Installer, Julia
from harness.matrix import versions
from harness.matrix.model import THIS_OS
from harness.matrix.values import CI_BUILD
from harness.process.step import Step

_SYSTEMS = {"linux": "linux", "mac": "macos", "win": "windows"}
_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
_SERIES_AHEAD = 4


class _NoSuchBuild(Untestable):
    """A bucket that may not be listed answers 403 for what it does not have."""


class CiBuilds:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._server = settings.nightly_server
        self._checker = Checker(store, settings.inherited, settings.run)
        self._channels = Channels("ci", store, Freshness.of(settings))

    def address(self, commit: str, series: str | None, *, asserts: bool = False) -> str:
        """`commit` may be `latest`, which needs no series for the main branch."""
        if asserts and THIS_OS != "linux":
            raise Untestable("Julia's CI has assertion builds only for Linux", "Declare 'os: linux'.")
        system = _SYSTEMS[THIS_OS] + ("assert" if asserts else "")
        machine = _MACHINES.get(platform.machine().lower(), platform.machine().lower())
        folder = f"{self._server}/bin/{system}/{machine}" + (f"/{series}" if series else "")
        return f"{folder}/julia-{commit[:10]}-{system}-{machine}.tar.gz"

    def series_of(self, commit: str, among: Sequence[str], step: Step, *, asserts: bool = False) -> str | None:
        """The one under which the server has its build."""

        def has(series: str) -> bool:
            address = self.address(commit, series, asserts=asserts)
            timeout = min(30, step.deadline.remaining())
            with (
                contextlib.suppress(_NoSuchBuild),
                self._network(),
                web.request(address, method="HEAD", timeout=timeout),
            ):
                return True
            return False

        return next((series for series in among if step.retrying(partial(has, series))), None)

    def get(self, name: str, installer: Installer, step: Step, progress: Progress) -> Julia:
        """`installer` tells which series there are."""
        found = CI_BUILD.fullmatch(name)
        assert found
        commit = found["commit"]
        series = found["series"]
        asserts = bool(found["asserts"])
        fixed = f"{commit}{found['asserts'] or ''}" if commit else None
        with self._store.lock(self._store.root / "julias" / f"ci-{fixed or name}", step.deadline):
            known = fixed or self._channels.target(name)
            if known and (julia := sealed(self._folder(known))):
                return julia
            if commit:
                among = [series] if series else _recent(installer, step, progress)
                if (series := self.series_of(commit, among, step, asserts=asserts)) is None:
                    raise Untestable(
                        f"{redact(self._server)} has no build of Julia {name}",
                        "Not every commit has one, and they go after about three months. Build it, and give its path.",
                    )
            target = fixed or f"{name}-{files.token()}"  # a cell may be running the last nightly
            progress.doing(f"downloading Julia {name}")
            address = self.address(commit or "latest", series, asserts=asserts)
            julia = step.retrying(lambda: self._install(address, self._folder(target), step))
            if not fixed:
                self._channels.remember(name, target)
            return julia

    def _folder(self, name: str) -> Path:
        return self._store.use("julias", f"ci-{name}")

    def _install(self, address: str, folder: Path, step: Step) -> Julia:
        with self._store.scratch() as scratch:
            with (scratch / "archive").open("wb") as archive, self._network(), web.request(address) as response:
                for data in response.iter_raw():
                    archive.write(data)
                    step.deadline.remaining()
            try:
                with tarfile.open(scratch / "archive", "r:gz") as tar:
                    tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # Debian 12's Python has no filters
                    tar.extractall(scratch / "build")
            except (tarfile.TarError, EOFError, zlib.error) as error:
                raise NetworkFault(f"{redact(address)} is damaged", "Try again later.") from error
            self._store.publish(scratch / "build", folder)
        program = next(folder.glob(f"*/bin/{PROGRAM}"), None)
        if program is None:
            raise Broken(f"{redact(address)} holds no julia", "Check JULIAUP_NIGHTLY_SERVER.")
        return self._checker.seal(folder, program, "ci", None, step)

    @contextlib.contextmanager
    def _network(self) -> Iterator[None]:
        server = redact(self._server)
        remedy = "Check the network and JULIAUP_NIGHTLY_SERVER."
        try:
            yield
        except web.Refused as refusal:
            kind = _NoSuchBuild if refusal.status in (403, 404) else NetworkFault
            raise kind(f"{server} answers {refusal.status}", remedy) from refusal
        except web.NoAnswer as cause:
            raise NetworkFault(f"{server} cannot be reached ({cause})", remedy) from cause


def _recent(installer: Installer, step: Step, progress: Progress) -> list[str]:
    """The series in which a commit may be, the newest first."""
    offered = []
    with contextlib.suppress(Untestable):  # the builds are on another server, which may still answer
        offered = releases.stable(installer.offer(step, progress).versions)
    newest = versions.minor(releases.known(offered)[-1]) + _SERIES_AHEAD
    return [f"1.{minor}" for minor in range(newest, 5, -1)]
