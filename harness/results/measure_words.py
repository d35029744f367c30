"""Measures and their ratios in words, and as bars."""

import math
from collections.abc import Sequence

from harness.matrix.model import Measure
from harness.results.measures import Comparison, Measures

_BAR = 24
_WORSE = {"time": "slower", "compile-time": "slower to load and compile", "allocations": "more allocated"}
_BETTER = {"time": "faster", "compile-time": "faster to load and compile", "allocations": "less allocated"}
_UNDECIDED = {
    "too-noisy": "its runs vary too much to tell whether it differs from {other}. Use a quieter machine, or a "
    "larger factor.",
    "too-near-the-timeout": "the timeout hides whether it differs from {other}. Raise the timeout.",
    "unlike": "the script's last timing is another one than for {other}. Let it time the same expression on both.",
    "failed": "too many runs failed to tell whether it differs from {other}",
}


def number(value: float) -> str:
    """To two figures."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:.2g}"


def amount(measure: Measure, value: float | None) -> str:
    if value is None:
        return "a timeout"
    if measure == "allocations":
        power = min(3, int(math.log2(max(value, 1)) // 10))
        scaled, unit = value / 1024**power, ("B", "KiB", "MiB", "GiB")[power]
    else:
        power = min(3, max(0, -math.floor(math.log10(max(value, 1e-9)) / 3)))
        scaled, unit = value * 1000**power, ("s", "ms", "µs", "ns")[power]
    if scaled >= 10 or unit == "B":
        return f"{scaled:.0f} {unit}"
    return f"{scaled:.1f} {unit}"


def _folded(ratio: float, comparison: Comparison) -> float:
    return 1 / ratio if comparison.verdict == "better" else ratio


def amounts(measure: Measure, comparison: Comparison) -> str:
    return f"from {amount(measure, comparison.before)} to {amount(measure, comparison.after)}"


def step(measure: Measure, comparison: Comparison) -> str:
    """Such as "98 times slower"."""
    if comparison.ratio is None or 0 in (comparison.before, comparison.after):
        return amounts(measure, comparison)
    words = _WORSE if comparison.verdict == "worse" else _BETTER
    times = number(_folded(comparison.ratio, comparison))
    if None in (comparison.before, comparison.after):  # beside a timeout, the ratio is of the whole runs
        return f"at least {times} times {words['time']}"
    return f"{times} times {words[measure]}"


def uncertainty(measure: Measure, comparison: Comparison) -> str:
    """What `step` leaves out."""
    runs = f"{len(comparison.before_samples) + len(comparison.after_samples)} runs in turn"
    if comparison.interval is None:
        return runs
    if None in (comparison.before, comparison.after):
        return f"{amounts(measure, comparison)}, so the ratio is of the whole runs; {runs}"
    low, high = sorted(_folded(end, comparison) for end in comparison.interval)
    if low == high:
        sure = f"with no spread over {runs}"
    else:
        sure = f"{number(low)} to {number(high)} times, at 99% confidence, over {runs}"
    if 0 in (comparison.before, comparison.after):
        return sure if low == high else f"at 99% confidence, over {runs}"
    return f"{amounts(measure, comparison)}; {sure}"


def against(measure: Measure, comparison: Comparison, other: str) -> str:
    if comparison.verdict in _UNDECIDED:
        return _UNDECIDED[comparison.verdict].format(other=other)
    if comparison.verdict == "same" or 0 in (comparison.before, comparison.after):
        return f"{amount(measure, comparison.after)}, against {amount(measure, comparison.before)} for {other}"
    return f"{step(measure, comparison)} than {other} ({uncertainty(measure, comparison)})"


def rows(points: Sequence[tuple[str, Measures]], block: str) -> list[list[str]]:
    """For each point its name, its value, a bar, and what else there is to say."""
    longest = max((measures.value or 0 for _, measures in points), default=0) or 1
    if any(measures.value is None for _, measures in points):
        longest *= 2  # so that a timeout stands out
    found = []
    for name, measures in points:
        bar = block * _BAR + ">" if measures.value is None else block * math.ceil(_BAR * measures.value / longest)
        notes = []
        if measures.previous and measures.previous.is_a_step:
            notes.append(step(measures.measure, measures.previous))
        if measures.baseline and measures.baseline.before_samples:
            notes.append(f"its baseline: {amount(measures.measure, measures.baseline.before)}")
        if measures.precompilation:
            notes.append(f"precompiled in {amount('time', sum(measures.precompilation.values()))}")
        value = "timeout" if measures.value is None else amount(measures.measure, measures.value)
        found.append([name, value, bar, "; ".join(notes)])
    return found
