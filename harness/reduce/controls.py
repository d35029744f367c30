"""Where to look for a version without the bug."""

import contextlib
from collections.abc import Iterator

from harness.base.errors import HarnessError
from harness.base.progress import Progress
from harness.julia import releases
from harness.julia.installers import installed_releases
from harness.lab.lab import Lab
from harness.matrix import versions
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.packages import registry
from harness.process.step import Step
from harness.reduce.problem import Control

_MAX_PACKAGES = 3


def candidates(lab: Lab, cell: Cell, script: bytes, progress: Progress) -> Iterator[Control]:
    """The cheapest first: each other Julia compiles all packages anew, and may have to be installed."""
    yield from _of_packages(lab, cell, script, progress)
    engine = lab.engine
    step = Step("install", cell.reproducer.setup_timeout)
    own = engine.julias.get(cell.julia, step, progress)
    installed = _worth_trying(releases.stable(installed_releases(engine.store, engine.settings, own)), own.version)
    yield from (Control(JuliaSpec(version), {}) for version in installed)
    try:
        offered = releases.stable(engine.installer.offer(step, progress).versions)
    except HarnessError as problem:
        progress.notice(f"Only installed Julias were tried as a control, since {problem.cause}.")
        return
    for version in _worth_trying(offered, own.version):
        if version not in installed:
            yield Control(JuliaSpec(version), {})


def _worth_trying(known: list[str], own: str) -> list[str]:
    """The newest of each series, the nearest series first, and the first release of its own."""
    known = [version for version in known if versions.at_least(version, releases.OLDEST)]
    in_its_series = [version for version in known if versions.series(version) == versions.series(own)]
    chosen = [*versions.newest_of_each_series(known), *in_its_series[:1]]
    ordered = sorted(dict.fromkeys(chosen), key=lambda version: abs(versions.minor(version) - versions.minor(own)))
    return [version for version in ordered if version != own]


def _of_packages(lab: Lab, cell: Cell, script: bytes, progress: Progress) -> Iterator[Control]:
    """Of the registered ones that the cell or its script names: the neighbours of its version, and the two ends."""
    built = lab.environment(cell, progress)
    if built is None:
        return
    named = [name for name in built.packages if name in cell.packages or name.encode() in script]
    named.sort(key=lambda name: name.encode() not in script)
    names = [name for name in named if built.packages[name].tree][:_MAX_PACKAGES]
    registries = []
    with contextlib.suppress(HarnessError):
        registries = lab.engine.registries_of(cell, names, progress) if names else []
    for name in names:
        own = built.packages[name].version
        usable = registry.usable(registry.releases(registries, name))
        earlier = [version for version in usable if versions.order(version) < versions.order(own)]
        later = [version for version in usable if versions.order(version) > versions.order(own)]
        for version in dict.fromkeys([*earlier[-1:], *later[:1], *later[-1:], *earlier[:1]]):
            yield Control(None, {name: PackageSpec(version, version)})
