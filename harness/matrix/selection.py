"""From targets, overrides and filters to the cells that they mean."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness.base.errors import UsageError, did_you_mean
from harness.base.text import duration
from harness.matrix import targets
from harness.matrix.cells import expand
from harness.matrix.load import load
from harness.matrix.model import OS, Bug, By, Cell, JuliaSpec, Matrix, Outcome, PackageSpec, Reproducer

DEFAULT_MATRIX = Path("matrix.yaml")


class Overrides(Struct, frozen=True):
    julia: tuple[JuliaSpec, ...] = ()
    packages: dict[str, tuple[PackageSpec, ...]] = {}
    as_of: str | None = None
    timeout: float | None = None
    repeat: int | None = None
    outcome: tuple[Outcome, ...] = ()
    match: str | None = None
    flags: tuple[str, ...] = ()
    registries: tuple[str, ...] = ()
    repl: bool = False
    expect: str | None = None
    budget: float | None = None
    by: By | None = None
    factor: float | None = None
    project: str | None = None
    files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    test_args: tuple[str, ...] = ()
    sandbox: bool | None = None
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()

    def apply(self, reproducer: Reproducer) -> Reproducer:
        bug = self._bug(reproducer)
        timeout = self.timeout or reproducer.timeout
        if self.budget and self.budget >= timeout:
            raise UsageError(f"the budget is not below the timeout of {duration(timeout)}", "Raise --timeout.")
        overridden = [*reproducer.overridden, *self.packages]
        if self.as_of:
            overridden.append("as_of")
        if self.repl:
            reproducer = _at_the_repl(reproducer)
        if self.tests and reproducer.script:
            reproducer = replace(reproducer, bug=Bug())  # it tells of the script
            bug = self._bug(reproducer)
        if self.env or self.pass_env:
            reproducer = self.with_variables(reproducer)
        if self.project:
            reproducer = in_another_project(reproducer, self.project)
        reproducer = replace(
            reproducer,
            julia=self.julia or reproducer.julia,
            as_of=self.as_of or reproducer.as_of,
            timeout=timeout,
            has_a_timeout=reproducer.has_a_timeout or self.timeout is not None,
            budget=self.budget or reproducer.budget,
            repeat=self.repeat or reproducer.repeat,
            registries=self.registries or reproducer.registries,
            packages=reproducer.packages | self.packages,
            flags=reproducer.flags + self.flags,
            bug=bug,
            overridden=tuple(overridden),
            by=self.by,
            files=tuple(dict.fromkeys([*reproducer.files, *self.files])),
            test_args=self.test_args or reproducer.test_args,
            sandbox=reproducer.sandbox if self.sandbox is None else self.sandbox,
        )
        reproducer = targets.with_suites(reproducer, self.tests)
        if self.files and reproducer.test:
            raise UsageError("--file is for a script", "A test suite has all the files of its package.")
        return targets.completed(reproducer)

    def with_variables(self, reproducer: Reproducer) -> Reproducer:
        """They replace those of the same names in the entry and its variants."""

        def others(env: dict[str, str]) -> dict[str, str]:
            return {name: value for name, value in env.items() if name not in (*self.env, *self.pass_env)}

        return replace(
            reproducer,
            env=others(reproducer.env) | self.env,
            pass_env=tuple(dict.fromkeys([*reproducer.pass_env, *self.pass_env])),
            variants={name: replace(own, env=others(own.env)) for name, own in reproducer.variants.items()},
        )

    def _bug(self, reproducer: Reproducer) -> Bug:
        bug = reproducer.bug
        outcome = self.outcome or bug.outcome
        if self.expect and not outcome and not bug.signature:
            outcome = ("wrong-output",)
        if outcome and bug.signature and bug.signature.partition(":")[0] not in outcome:
            bug = replace(bug, signature=None)
        if "wrong-output" in outcome and bug.outcome and "wrong-output" not in bug.outcome:
            bug = replace(bug, match=None)  # it tells of another symptom
        bug = replace(
            bug,
            outcome=outcome,
            match=self.match or bug.match,
            expect=self.expect or bug.expect,
            factor=self.factor or bug.factor,
            baseline=bug.baseline if "slow" in outcome and not self.budget else None,
        )
        if "slow" in outcome and not (self.budget or reproducer.budget or bug.baseline):
            remedy = "Give --budget, declare 'budget' or a baseline in the matrix, or compare with --by time."
            raise UsageError("nothing is 'slow' without a budget", remedy)
        if "wrong-output" in outcome and not (bug.match or bug.expect):
            remedy = "Give --match for a wrong one or --expect for a right one, or compare with --by output."
            raise UsageError("nothing tells a wrong output from a right one", remedy)
        if self.factor and self.by in (None, "output") and bug.baseline is None:
            raise UsageError("--factor needs a measure", "Give --by time, allocations or compile-time.")
        return bug


def in_another_project(reproducer: Reproducer, project: str) -> Reproducer:
    """It takes the place of the entry's own project and packages, but for a checkout whose tests are run."""
    packages = {}
    for name, specs in reproducer.packages.items():
        checkouts = tuple(spec for spec in specs if not spec.registered)
        if checkouts and name in (reproducer.test, *reproducer.tests):
            packages[name] = checkouts
    return replace(reproducer, project=project, packages=packages)


def _at_the_repl(reproducer: Reproducer) -> Reproducer:
    """A variant keeps a host that tells it from its entry."""
    variants = dict(reproducer.variants)
    for name, variant in variants.items():
        if variant.host == reproducer.host:
            variants[name] = replace(variant, host="repl")
    return replace(reproducer, host="repl", variants=variants)


class Selection(Struct, frozen=True):
    matrix: Path | None = None
    targets: tuple[str, ...] = ()
    everything: bool = False
    """Also take the reproducers with `default: false`."""
    overrides: Overrides = Overrides()
    tags: tuple[str, ...] = ()
    systems: tuple[OS, ...] = ()
    variants: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    opened: dict[str, Reproducer] = {}
    """What the targets that are cells' folders stand for."""
    confined: tuple[str, ...] = ()
    """The targets that are strangers' scripts."""
    loaded: dict[str, list[str]] = {}
    """For a script with no entry: the packages that it loads, and that nothing gives it."""

    def load_matrix(self) -> Matrix:
        """Scripts and packages need no matrix."""
        file = self.matrix or DEFAULT_MATRIX
        named = [target for target in self.targets if not targets.is_a_path(target) and target not in self.opened]
        if self.matrix is None and not file.exists():
            named = [target for target in named if not targets.is_folder(target)]
        if not named and (self.targets or self.overrides.tests):
            return Matrix({})
        return load(file)

    def _reproducer_of(self, target: str, matrix: Matrix) -> Reproducer:
        reproducer = self.opened.get(target) or targets.reproducer_of(target, matrix)
        if target in self.loaded:
            reproducer = replace(reproducer, packages=dict.fromkeys(self.loaded[target], (PackageSpec("latest"),)))
        if target in self.confined:
            return replace(reproducer, sandbox=True)
        return reproducer

    def reproducers(self, matrix: Matrix) -> list[Reproducer]:
        if self.targets:
            chosen = [self._reproducer_of(target, matrix) for target in dict.fromkeys(self.targets)]
        elif self.overrides.tests:
            bare = [Reproducer(name, "", is_declared=False) for name in self.overrides.tests]
            return [replace(self.overrides, tests=(entry.name,)).apply(entry) for entry in bare]
        else:
            asked_for = self.everything or self.tags or self.ids
            chosen = [reproducer for reproducer in matrix.reproducers.values() if reproducer.default or asked_for]
        if not chosen:
            raise UsageError("every reproducer has 'default: false'", "Name one, or pass --all.")
        return [self.overrides.apply(reproducer) for reproducer in chosen]

    def cells(self, matrix: Matrix | None = None) -> list[Cell]:
        cells = expand(self.reproducers(matrix or self.load_matrix()))
        if not cells:
            raise UsageError("'exclude' leaves no cell", "Choose other versions, or change 'exclude'.")
        cells = _keep(cells, "has the tag", self.tags, lambda cell: cell.reproducer.tags)
        cells = _keep(cells, "is for the OS", self.systems, lambda cell: [cell.os])
        cells = _keep(cells, "has the variant", self.variants, lambda cell: [cell.variant] if cell.variant else [])
        return _keep(cells, "has the id", self.ids, lambda cell: [cell.id])


def _keep(cells: list[Cell], has: str, wanted: Sequence[str], of: Callable[[Cell], Iterable[str]]) -> list[Cell]:
    if not wanted:
        return cells
    known = dict.fromkeys(value for cell in cells for value in of(cell))
    for value in wanted:
        if value not in known:
            raise UsageError(f"no selected cell {has} '{value}'", did_you_mean(value, known))
    chosen = set(wanted)
    return [cell for cell in cells if not chosen.isdisjoint(of(cell))]


def shard(cells: list[Cell], index: int, count: int) -> list[Cell]:
    """Share `index` (from 1) of `count`. Neighbours share a Julia, so that each share installs little."""
    ordered = sorted(cells, key=lambda cell: (cell.os, cell.julia.name, cell.id))
    start = math.ceil(len(cells) * (index - 1) / count)
    stop = math.ceil(len(cells) * index / count)
    mine = {cell.id for cell in ordered[start:stop]}
    return [cell for cell in cells if cell.id in mine]
