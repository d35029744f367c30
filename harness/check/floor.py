"""The cells between a package's newest dependencies and its lowest, on one Julia."""

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import slug
from harness.lab.lab import Lab
from harness.matrix import bounds, projects, versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import LOWEST, Cell
from harness.matrix.variations import with_keys
from harness.packages import registry
from harness.packages.environment import Environment

Starts = dict[str, str]
"""Each of these dependencies is at its lowest version from this one on. Any other is at its newest."""
BOTTOM = LOWEST.lowest_from or ""
EXTENSIONS_FROM = "1.9"


class Floor:
    def __init__(self, lab: Lab, newest: Cell, project: projects.Project, progress: Progress) -> None:
        """Raises `Untestable` if `newest` cannot be set up."""
        self.newest = newest
        self.goes_on = True
        """Whether the other cells go on past a failed testset."""
        self._lab = lab
        self._progress = progress
        self.built = self.environment(newest)
        names = list(project.deps)
        if versions.at_least(self.built.julia, EXTENSIONS_FROM):
            names += project.weakdeps
        names = [name for name in dict.fromkeys(names) if name in self.built.packages]
        registries = lab.engine.registries_of(newest, names, progress) if names else []
        self.released = {name: registry.usable(registry.releases(registries, name)) for name in names}
        self.allowed: dict[str, list[str]] = {}
        """The releases of each dependency that its bound and this Julia allow."""
        for name in names:
            known = registry.installable(registries, name, self.built.julia)
            if allowed := [one for one in known if bounds.project_accepts(project.compat.get(name, "*"), one)]:
                self.allowed[name] = allowed

    def environment(self, cell: Cell) -> Environment:
        built = self._lab.environment(cell, self._progress)
        assert built
        return built

    def cell(self, starts: Starts) -> Cell:
        if not starts:
            return self.newest
        packages = {name: replace(LOWEST, lowest_from=start) for name, start in starts.items()}
        raised = [f"{name} {start}" for name, start in starts.items() if start != BOTTOM]
        label = f"{len(starts)} of {len(self.allowed)}" + (f", but {', '.join(raised)}" if raised else "")
        return replace(
            with_keys(self.newest, goes_on=self.goes_on),
            id=slug(f"{self.newest.id}-lowest", MAX_ID),
            packages=self.newest.packages | packages,
            axes={"lowest": label},
        )

    def versions(self, starts: Starts) -> dict[str, str]:
        return self.environment(self.cell(starts)).versions

    def between(self, name: str, low: str, high: str) -> list[str]:
        """From the release below `high` down to `low`."""
        span = [one for one in self.allowed[name] if versions.order(low) <= versions.order(one) < versions.order(high)]
        return span[::-1]

    def way_down(self, starts: Starts, names: list[str]) -> list[Starts]:
        """From the newest of these dependencies to `starts`. Each step takes one of them down by one release."""
        lowest = self.versions(starts)
        steps = [{name: start for name, start in starts.items() if name not in names}]
        for name in names:
            above = steps[-1]
            for version in self.between(name, lowest[name], self.built.versions[name]):
                steps.append(above | {name: starts[name] if version == lowest[name] else version})
        return [*steps[:-1], starts] if len(steps) > 1 else [*steps, starts]
