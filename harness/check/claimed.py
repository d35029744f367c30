"""The Julias that a package claims to run on, and those of them that a check begins with."""

import contextlib
import itertools
from typing import NamedTuple

from harness.base.errors import Untestable, UsageError
from harness.base.progress import Progress
from harness.bisect import ranges, steady
from harness.check.checkout import CheckedPackage
from harness.julia import releases
from harness.matrix import bounds, versions
from harness.matrix.model import SETUP_TIMEOUT, JuliaSpec
from harness.matrix.versions import Range
from harness.process.step import Step
from harness.runner.engine import Engine


class Claimed(NamedTuple):
    specs: dict[str, JuliaSpec]
    """By name, the oldest first."""
    versions: dict[str, str]
    """What each name stands for."""
    first: list[str]
    """The names that are always run. A search may run those between them."""

    def oldest_of_each_series(self, since: str = "0") -> list[JuliaSpec]:
        oldest: dict[str, JuliaSpec] = {}
        for name, version in self.versions.items():
            if versions.minor(version) >= versions.minor(since):
                oldest.setdefault(versions.series(version), self.specs[name])
        return list(oldest.values())


def within(engine: Engine, checkout: CheckedPackage, span: Range, progress: Progress) -> tuple[Engine, Claimed]:
    """Also gives an engine that takes them all from one source."""
    engine, offered = ranges.julias(engine, span, progress)
    bound = checkout.project.compat.get("julia", "*")
    allowed = [version for version in offered if bounds.project_accepts(bound, version)]
    if not allowed:
        raise UsageError(
            f'the compat of {checkout.name}, julia = "{bound}", allows none of Julia {offered[0]} to {offered[-1]}',
            "Check it, or give other Julias with --julia.",
        )
    ends = sorted(steady.landmarks([versions.series(version) for version in allowed]))
    specs = {version: JuliaSpec(version) for version in allowed}
    return engine, Claimed(specs, {version: version for version in allowed}, [allowed[index] for index in ends])


def given(engine: Engine, specs: tuple[JuliaSpec, ...], progress: Progress) -> Claimed:
    """A channel has to be installed to be put in order."""
    stands_for = {spec.name: spec.name for spec in specs}
    for spec in specs:
        if spec.path or not versions.is_release(spec.name):
            with contextlib.suppress(Untestable):  # its run says why
                stands_for[spec.name] = engine.julias.get(spec, Step("install", SETUP_TIMEOUT), progress).version
    ordered = sorted(specs, key=lambda spec: versions.order(stands_for[spec.name]))
    names = [spec.name for spec in ordered]
    return Claimed({spec.name: spec for spec in ordered}, {name: stands_for[name] for name in names}, names)


def not_run(checkout: CheckedPackage, tried: list[str]) -> str | None:
    """A note on the releases that the package claims, and that the check has no run of."""
    bound = checkout.project.compat.get("julia", "*")
    claimed = [version for version in releases.known(releases.stable(tried)) if bounds.project_accepts(bound, version)]
    spans = []
    for was_run, alike in itertools.groupby(claimed, lambda version: version in tried):
        first, *others = alike
        if not was_run:
            spans.append(f"{first}..{others[-1]}" if others else first)
    if not spans:
        return None
    return f"Its compat also allows these Julias, which were not run: {', '.join(spans)}."
