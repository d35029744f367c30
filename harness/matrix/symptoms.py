"""The keys of `bug` that depend on each other: those of a wrong output, and those of a slowdown."""

from pathlib import Path

from msgspec.structs import replace

from harness.matrix import schema, selectors
from harness.matrix.document import Mistake, YamlNode
from harness.matrix.model import Baseline, Bug, JuliaSpec, Outcome, PackageSpec, Reproducer
from harness.matrix.shapes import at_line, entries_of, text_of

_IMPLIED: dict[str, Outcome] = {"expect": "wrong-output", "baseline": "slow"}


def completed(reproducer: Reproducer, nodes: dict[str, YamlNode], base: Path) -> Bug:
    """With its baseline, and with the outcome that its other keys imply."""
    bug = reproducer.bug
    given = {key: node for key, node in nodes.items() if node.value is not None}
    kind = bug.signature and bug.signature.partition(":")[0]
    implied = tuple(outcome for key, outcome in _IMPLIED.items() if key in given and not kind)
    bug = replace(bug, outcome=bug.outcome or implied)
    if kind and bug.outcome and kind not in bug.outcome:
        raise Mistake(given["signature"].line, f"that signature is of 'outcome: {kind}'", "Add that, or remove it.")
    if "baseline" in given:
        if "slow" not in bug.outcome:
            raise Mistake(
                given["baseline"].key_line, "'baseline' is only for 'outcome: slow'", "Add that, or remove it."
            )
        bug = replace(bug, baseline=_baseline(given["baseline"], reproducer, base))
    for key in ("measure", "factor"):
        if key in given and bug.baseline is None:
            raise Mistake(given[key].key_line, f"'{key}' needs a baseline", "Add one, like 'baseline: {julia: 1.8.5}'.")
    if "slow" in bug.outcome and reproducer.budget is None and bug.baseline is None:
        remedy = "Add one, like 'budget: 20s', or in 'bug' a baseline, like 'baseline: {julia: 1.8.5}'."
        raise Mistake(given["outcome"].line, "nothing is 'slow' without a budget", remedy)
    if "wrong-output" in bug.outcome and bug.match is None and bug.expect is None:
        remedy = "Add 'match' for what a wrong run prints, or 'expect' for what a right one does."
        raise Mistake(given["outcome"].line, "nothing tells a wrong output from a right one", remedy)
    return bug


def _baseline(node: YamlNode, reproducer: Reproducer, base: Path) -> Baseline:
    if not isinstance(node.value, dict) or not node.value:
        raise Mistake(node.line, "the baseline names no axis", "Write it like {julia: 1.8.5} or {Name: 1.2.0}.")
    baseline = Baseline()
    for key, value in entries_of(node).items():
        axis = at_line(value.key_line, selectors.check_axis, key, reproducer)
        if axis == "os":
            raise Mistake(value.key_line, "a baseline runs on the same machine as its cell", "Remove 'os'.")
        if axis == "test" or axis in reproducer.tests:
            raise Mistake(value.key_line, "a test suite has no one expression to measure", "Use a script, or a budget.")
        if isinstance(value.value, list):
            raise Mistake(value.line, f"a baseline has one value of '{axis}'", "Give just one, without brackets.")
        if axis == "variant":
            variant = at_line(value.line, selectors.check_value, axis, text_of(value).strip(), reproducer)
            baseline = replace(baseline, variant=variant)
        elif axis == "julia":
            baseline = replace(baseline, julia=_julia(value, reproducer, base))
        else:
            baseline = replace(baseline, packages=baseline.packages | {axis: _package(value, axis, reproducer, base)})
    return baseline


def _julia(node: YamlNode, reproducer: Reproducer, base: Path) -> JuliaSpec:
    declared = [spec for spec in reproducer.julia if spec.name == node.value]
    specs: list[JuliaSpec] = declared or schema.JULIA.read(node, base)
    if len(specs) > 1:
        raise Mistake(node.line, "a baseline has one value of 'julia'", "Give just one.")
    return specs[0]


def _package(node: YamlNode, name: str, reproducer: Reproducer, base: Path) -> PackageSpec:
    declared = [spec for spec in reproducer.packages[name] if spec.name == node.value]
    spec: PackageSpec = declared[0] if declared else schema.PACKAGE.read(node, base)
    return spec
