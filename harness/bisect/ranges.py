"""The versions that a range stands for in a run. Only the installer and the registries know them."""

from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.julia import releases
from harness.matrix import versions
from harness.matrix.model import SETUP_TIMEOUT, Cell
from harness.matrix.versions import Range
from harness.packages import registry
from harness.process.step import Step
from harness.runner.engine import Engine


def _within(span: Range, available: list[str], what: str) -> list[str]:
    if held := [version for version in available if span.holds(version)]:
        return held
    remedy = f"These can: {', '.join(available[-12:])}." if available else "Check its name, 'registries' and 'as_of'."
    raise UsageError(f"that range holds no version of {what} that can be had", remedy)


def julias(engine: Engine, span: Range, progress: Progress) -> tuple[Engine, list[str]]:
    """The releases on offer, and an engine that takes them all from one source, so that they can be compared."""
    offer = engine.installer.offer(Step("install", SETUP_TIMEOUT), progress)
    offered = releases.stable(offer.versions)
    if span.low is None:
        offered = [version for version in offered if versions.at_least(version, releases.OLDEST)]
    return engine.with_installer(offer.installer), _within(span, offered, "Julia")


def of_a_package(engine: Engine, cell: Cell, name: str, span: Range, progress: Progress) -> list[str]:
    known = registry.releases(engine.registries_of(cell, [name], progress), name)
    return _within(span, registry.usable(known), name)
