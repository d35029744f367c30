"""The installers that JLREPRO_INSTALLER can name."""

from harness.base import files
from harness.base.errors import UsageError, did_you_mean
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.julia.checks import sealed
from harness.julia.conda import Conda
from harness.julia.juliaup import Juliaup, Unreachable
from harness.julia.model import Installer, Julia, Offer
from harness.julia.users_depot import UsersDepot
from harness.matrix.values import CI_BUILD
from harness.process.step import Step


def choose_installer(store: Store, settings: Settings) -> Installer:
    conda = Conda(store, settings)
    juliaup = Juliaup(store, settings, conda.juliaup)
    installers: dict[str, Installer] = {
        "auto": Automatic(juliaup, conda, store, settings.run),
        "juliaup": juliaup,
        "conda": conda,
    }
    if settings.installer not in installers:
        raise UsageError(f"JLREPRO_INSTALLER is '{settings.installer}'", did_you_mean(settings.installer, installers))
    return WithCiBuilds(installers[settings.installer], store, settings)


def installed_releases(store: Store, settings: Settings, like: Julia) -> list[str]:
    """Those that can be had from the same source as this Julia, with no download."""
    in_the_store = filter(None, map(sealed, store.root.glob("julias/*")))
    found = [julia.version for julia in in_the_store if like.source in (julia.source, "path", "ci")]
    if like.source != "conda":
        found += UsersDepot(settings.juliaup_depot).versions()
    return found


class WithCiBuilds:
    """Whatever the installer, a build by commit and one with assertions come from Julia's CI."""

    def __init__(self, installer: Installer, store: Store, settings: Settings) -> None:
        self._installer = installer
        self._store = store
        self._settings = settings

    def get(self, name: str, step: Step, progress: Progress) -> Julia:
        if not CI_BUILD.fullmatch(name):
            return self._installer.get(name, step, progress)
        from harness.julia.ci_builds import CiBuilds

        return CiBuilds(self._store, self._settings).get(name, self._installer, step, progress)

    def offer(self, step: Step, progress: Progress) -> Offer:
        return self._installer.offer(step, progress)


class Automatic:
    """juliaup, or conda-forge while juliaup's server cannot be reached."""

    def __init__(self, juliaup: Juliaup, conda: Conda, store: Store, run: str) -> None:
        self._juliaup = juliaup
        self._conda = conda
        self._store = store
        self._run = run

    def get(self, name: str, step: Step, progress: Progress) -> Julia:
        if julia := self._juliaup.find(name, step):
            return julia
        if self._juliaup.was_unreachable() and self._conda.find(name):
            cause = "juliaup's server could not be reached a short while ago"
        else:
            try:
                return self._juliaup.get(name, step, progress)
            except Unreachable as fault:
                cause = fault.cause
        self._tell_once(cause, progress)
        return self._conda.get(name, step, progress)

    def offer(self, step: Step, progress: Progress) -> Offer:
        try:
            self._juliaup.catalogue(step, progress)
        except Unreachable as fault:
            self._tell_once(fault.cause, progress)
            return self._conda.offer(step, progress)
        return self._juliaup.offer(step, progress)

    def _tell_once(self, cause: str, progress: Progress) -> None:
        """Once in a run, however many processes it has."""
        note = self._store.note("fallback-told")
        with self._store.lock(note):
            if files.recall(note, str) != self._run:
                files.write_atomically(note, files.to_json(self._run))
                progress.notice(f"{cause}; using conda-forge's builds of Julia, which are not the official ones.")
