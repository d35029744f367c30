"""A replay in a report, beside the cell that it replays."""

from msgspec.structs import replace

from harness.results.record import Result


def on_the_same_axes(results: list[Result]) -> list[Result]:
    """So that they differ only in what the replay changed. Each gets the other's axes: a package at the version that
    it resolved to, and anything else as the original has it."""
    originals = {result.replay_of for result in results}
    axes: dict[str, dict[str, str]] = {}
    for result in sorted(results, key=lambda result: result.replay_of is None):
        if result.replay_of or result.id in originals:
            axes.setdefault(result.replay_of or result.id, {}).update(result.axes)
    aligned = []
    for result in results:
        shared = axes.get(result.replay_of or result.id, {})
        filled = {name: result.packages.get(name, value) for name, value in shared.items()}
        aligned.append(replace(result, axes=filled | result.axes))
    return aligned
