"""From a test suite that fails to a script that fails in the same way."""

from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.lab import failing_tests, scripts
from harness.lab.failing_tests import FailingTest
from harness.lab.failure_oracle import FailureOracle
from harness.matrix.model import Cell, PackageSpec
from harness.matrix.variations import as_a_probe, with_keys
from harness.packages.environment import Environment
from harness.packages.suites import RUNTESTS
from harness.reduce import suites
from harness.reduce.cuts import julia_string
from harness.reduce.learning import Learned, Learner
from harness.reduce.problem import Control, NothingToReduce, does_not_reproduce
from harness.reduce.reducer import Reducer
from harness.results.record import Result
from harness.verdict.testsets import TestFailure


def as_a_script(
    reducer: Reducer, learner: Learner, cell: Cell, control: Control | None, scratch: Path
) -> tuple[bytes, Learned]:
    lab = reducer.lab
    entry = cell.reproducer
    progress = reducer.progress
    name = entry.test or ""
    store = lab.engine.store
    suite = as_a_probe(with_keys(cell, goes_on=True))
    first = FailureOracle(lab, suite.reproducer.bug).telling_run(suite, entry.repeat)
    failing = failing_tests.failing_in(first.result, entry.bug)
    built = lab.environment(cell, progress)
    if built is None or not failing:
        raise does_not_reproduce(first)
    others = _failures_in(first.result)
    if control:
        good = lab.run(control.of(suite)).result
        failing = {test: failure for test, failure in failing.items() if failing_tests.answer(test, good) is False}
        if not failing:
            cause = f"none of the tests that fail passes on the control ({good.reason})"
            raise NothingToReduce(cause, "Give a Julia or a package version without the bug.")
        others += _failures_in(good)
    chosen = _first_that_counts(failing)
    failure = failing[chosen]
    if len(failing) > 1:
        progress.notice(
            f"Of {len(failing)} failures, taking the first, in '{chosen.testset}'. --match chooses another."
        )

    runtests = scratch / RUNTESTS
    files.copy_tree(store.root / built.packages[name].folder / "test", runtests.parent)
    needed = {dep: spec_of(dep, built, store.root) for dep in built.direct if dep in built.packages}
    added = {dep: spec for dep, spec in needed.items() if dep not in cell.packages}
    if control:  # it may need other versions of them
        free = {dep: PackageSpec("latest") for dep, spec in added.items() if spec.registered and not entry.project}
        control = Control(control.julia, free | control.packages)
    script_cell = with_keys(
        replace(cell, packages=cell.packages | added),
        test=None,
        tests=(),
        test_args=(),
        flags=(*scripts.flags_of_a_suite(built.julia), *entry.flags),
        script=str(runtests),
        files=tuple(map(str, sorted(runtests.parent.iterdir()))),
        preferences={dep: table for dep, table in built.preferences.items() if dep in built.packages}
        | entry.preferences,
        bug=replace(entry.bug, signature=failure.signature),
    )

    with_arguments = f"append!(ARGS, {_strings(entry.test_args)})\n".encode() if entry.test_args else b""
    rest = [other for other in others if other != failure]
    refused = None
    for script in dict.fromkeys(suites.scripts(name, runtests, chosen.testset, failure, rest, reducer.parse)):
        try:
            return with_arguments + script, learner.learn(script_cell, with_arguments + script, control)
        except NothingToReduce as problem:
            refused = problem
    assert refused
    cause = f"the failure in '{chosen.testset}' does not show by itself in a script: {refused.cause}"
    raise NothingToReduce(cause, "Choose another with --match, or copy that test into a script.")


def _failures_in(result: Result) -> list[TestFailure]:
    failures: list[TestFailure] = []
    for testset in result.tests:
        failures += testset.failures
    return failures


def _first_that_counts(failing: dict[FailingTest, TestFailure]) -> FailingTest:
    """The first in the top-level testset that ended the plain run. The suite may have caught those before it."""
    plain = [one for one, failure in failing.items() if not failure.further] or [next(iter(failing))]
    outermost = plain[-1].testset.partition("/")[0]
    return next(one for one in plain if one.testset.partition("/")[0] == outermost)


def _strings(words: tuple[str, ...]) -> str:
    return f"[{', '.join(map(julia_string, words))}]"


def spec_of(name: str, built: Environment, store: Path) -> PackageSpec:
    """What gives another environment this very package."""
    package = built.packages[name]
    if package.tree:
        return PackageSpec(package.version, package.version)
    spec = built.specs.get(name)
    if spec and not (spec.path and spec.untrusted):
        return spec
    return PackageSpec(name, path=str(store / package.folder))
