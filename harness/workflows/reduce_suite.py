"""From a test suite that fails to a script that fails in the same way."""

from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.bisect import symptoms
from harness.matrix.model import PackageSpec
from harness.packages import suites
from harness.packages.environment import Environment
from harness.reduce.cuts import julia_string
from harness.reduce.reduction import Failure
from harness.reduce.suites import scripts
from harness.runner.hosts import suite
from harness.verdict import testsets
from harness.workflows.reducer import Reducer
from harness.workflows.trials import Control, NothingToReduce, refusal


def as_a_script(reducer: Reducer, name: str, repeat: int, scratch: Path) -> tuple[bytes, Failure]:
    """The trials have learnt its failure afterwards, and their recipe is the script's."""
    trials, progress, store = reducer.trials, reducer.progress, reducer.engine.store
    recipe = replace(trials.recipe, goes_on=True)
    first, built, _ = trials.run(None, recipe, repeat, progress)
    failing = symptoms.failing_in(first, trials.bug)
    if built is None or not failing:
        raise refusal(first, recipe)
    others = [failure for testset in first.tests for failure in testset.failures]
    if trials.control:
        control = trials.run(None, trials.control.of(recipe), 1, progress).finding
        failing = {one: failure for one, failure in failing.items() if symptoms.answer(one, control) is False}
        if not failing:
            cause = f"none of the tests that fail passes on the control ({control.reason})"
            raise NothingToReduce(cause, "Give a Julia or a package version without the bug.")
        others += [failure for testset in control.tests for failure in testset.failures]
    chosen = _first_that_counts(failing)
    failure = failing[chosen]
    if len(failing) > 1:
        progress.notice(
            f"Of {len(failing)} failures, taking the first, in '{chosen.testset}'. --match chooses another."
        )

    runtests = scratch / suites.RUNTESTS
    files.copy_tree(store.root / built.packages[name].folder / "test", runtests.parent)
    needed = {dep: spec_of(dep, built, store.root) for dep in built.direct if dep in built.packages}
    added = {dep: spec for dep, spec in needed.items() if dep not in recipe.packages}
    if trials.control:  # it may need other versions of them
        free = {dep: PackageSpec("latest") for dep, spec in added.items() if spec.registered and not recipe.project}
        trials.control = Control(trials.control.julia, free | trials.control.packages)
    trials.recipe = replace(
        recipe,
        test=None,
        flags=(*suite.flags(built.julia), *recipe.flags),
        script=runtests,
        files=tuple(runtests.parent.iterdir()),
        packages=recipe.packages | added,
        preferences={dep: table for dep, table in built.preferences.items() if dep in built.packages}
        | recipe.preferences,
        signature=failure.signature,
    )
    trials.bug = replace(trials.bug, signature=failure.signature)

    with_arguments = f"append!(ARGS, {_strings(recipe.test_args)})\n".encode() if recipe.test_args else b""
    rest = [other for other in others if other != failure]
    refused = None
    for script in dict.fromkeys(scripts(name, runtests, chosen.testset, failure, rest, reducer.parser.parse)):
        try:
            return with_arguments + script, trials.learn(with_arguments + script, progress)
        except NothingToReduce as problem:
            refused = problem
    assert refused
    cause = f"the failure in '{chosen.testset}' does not show by itself in a script: {refused.cause}"
    raise NothingToReduce(cause, "Choose another with --match, or copy that test into a script.")


def _first_that_counts(failing: dict[symptoms.Failing, testsets.TestFailure]) -> symptoms.Failing:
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
