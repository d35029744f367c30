"""Showing units to a Julia: its project, its preferences and its depots."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from harness.base import files, toml
from harness.base.errors import Untestable
from harness.julia.model import Julia
from harness.matrix.model import Preferences, overlaid
from harness.packages import downloads, preferences, suites
from harness.packages.environment import Environment
from harness.packages.pkg import keep_artifacts
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.stack import links
from harness.runner.stack.unit import Unit, copy_data, place_of
from harness.runner.workspace import Workspace
from harness.verdict.source import without_comments

_LONGEST_VARIABLE = 32_000 if sys.platform == "win32" else 130_000
_LOADS = re.compile(r"(?m)^(?:using|import) [^;\n]*")


class Layout:
    def __init__(self, engine: Engine, recipe: Recipe, built: Environment, script: str = "") -> None:
        """`script` is its text."""
        folder = built.folder(engine.store)
        self.built = built
        self.entries = toml.manifest_entries(folder / "Manifest.toml")
        self._engine = engine
        self._recipe = recipe
        self._project = (folder / "Project.toml").read_bytes()
        self._manifest = (folder / "Manifest.toml").read_text("utf-8")
        self._uuids = {name: entry["uuid"] for name, entry in self.entries.items()}
        self._loadable = set(built.direct)
        if recipe.test:
            tested = built.packages[recipe.test]
            source = engine.store.root / tested.folder
            self._loadable &= suites.loadable(recipe.test, source, built.julia, is_a_checkout=not tested.tree)
        self.requires_extensions = recipe.test is not None and suites.must_precompile(built.julia)
        self.required = self._required(script)
        """The packages whose failure to precompile is the run's. Any other fails only a run that loads it."""

    def _required(self, script: str) -> set[str]:
        if self._recipe.watches_precompilation or self.requires_extensions:
            return self._loadable
        statements = " ".join(_LOADS.findall(without_comments(script)))
        loaded = self._loadable.intersection(re.findall(r"\w+", statements), self.built.packages)
        if self._recipe.test:
            return loaded | {self._recipe.test}
        return loaded or self._loadable.intersection(self._recipe.packages)

    def source_of(self, name: str) -> Path | None:
        """As it was downloaded, if it is a package."""
        package = self.built.packages.get(name)
        return self._engine.store.root / package.folder if package else None

    def folder_of(self, name: str, units: Sequence[Unit]) -> Path:
        """Where a run finds the package."""
        unit = next(unit for unit in units if unit.name == name)
        return unit.depot.path / place_of(name, self.built.packages[name])

    def declared_for(self, name: str | None) -> Preferences:
        """The preferences that are its own, and those of whatever is no part. None asks for all."""
        declared = sorted(self._recipe.preferences.items())
        return {owner: table for owner, table in declared if name in (None, owner) or owner not in self.built.packages}

    def furnish(self, workspace: Workspace, units: Sequence[Unit], making: str | None = None) -> None:
        """For a run, or for `making` a part in the workspace's first depot."""
        homes = {unit.name: unit.depot.path for unit in units}
        if making:
            homes[making] = workspace.depot
        moved = {}
        for name, package in self.built.packages.items():
            if package.tree is None and name in homes:
                moved[name] = str(homes[name] / place_of(name, package))
        files.write_atomically(workspace.project / "Manifest.toml", toml.with_paths(self._manifest, moved))
        files.write_atomically(workspace.project / "Project.toml", self._project)
        if self._recipe.test and not making:
            deps = {name: self._uuids[name] for name in sorted(self._loadable)}
            toml.write(workspace.project / "Project.toml", {"deps": deps})
        # A unit's project has the preferences that it was given, and those that it set while it was compiled.
        chosen = overlaid(self.declared_for(making), *(preferences.of_project(unit.depot.project) for unit in units))
        preferences.write(workspace.project, chosen, self._uuids, workspace.julia)
        copy_data(units, workspace.depot)
        self._set_depots(workspace, [unit for unit in reversed(units) if unit.seal.folders], is_a_run=not making)

    def _set_depots(self, workspace: Workspace, filled: list[Unit], *, is_a_run: bool) -> None:
        """A cache may hold the paths that it was compiled with, so only a run is given links."""
        named = list(dict.fromkeys(filter(None, [self._recipe.test, *self._recipe.packages, *sorted(self.required)])))
        linked = links.to_link(filled, workspace.julia.version, named) if is_a_run else []
        artifacts = downloads.artifacts_depot(self._engine.store)
        of_links = workspace.root / "packages-depot"
        links.link(linked, of_links)
        own = [unit.depot.path for unit in filled if unit not in linked]
        workspace.shared_depots = [*own, of_links, artifacts] if linked else [*own, artifacts]
        if workspace.sandbox:
            workspace.shown_of = {
                artifacts: [artifacts / "artifacts" / tree for tree in self._declared_artifacts],
                of_links: [unit.depot.path for unit in linked],
            }
        if len(os.pathsep.join(map(str, workspace.depots))) > _LONGEST_VARIABLE:
            raise Untestable(f"the paths of {len(filled)} packages do not fit in one variable", "Shorten JLREPRO_HOME.")

    def project_for_a_build(self, name: str, furnished: Workspace, target: Path) -> Path:
        """One in which the package and all that it names can be loaded."""
        files.copy_tree(furnished.project / "Manifest.toml", target / "Manifest.toml")
        deps = {dep: self._uuids[dep] for dep in (name, *self.built.packages[name].needs)}
        toml.write(target / "Project.toml", {"deps": deps})
        preferences.write(target, preferences.of_project(furnished.project), self._uuids, furnished.julia)
        return target

    def keep_artifacts(self, first_depot: Path, julia: Julia) -> bool:
        """The packages' lazy artifacts, which Julia has downloaded there. Tells whether there was one."""
        if not (first_depot / "artifacts").is_dir():
            return False
        step = Step("resolve", self._recipe.setup_timeout)
        return keep_artifacts(
            first_depot, self._declared_artifacts, julia, self._engine.store, self._engine.settings.inherited, step
        )

    @cached_property
    def _declared_artifacts(self) -> set[str]:
        root = self._engine.store.root
        return downloads.artifacts_of(root / package.folder for package in self.built.packages.values())
