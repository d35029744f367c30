"""A replay in a report, beside the cell that it replays."""

from msgspec.structs import replace

from harness.results.record import Result


def on_the_same_axes(results: list[Result]) -> list[Result]:
    """A package that a replay moved becomes an axis of the original too, at the version that it resolved to."""
    moved: dict[str, set[str]] = {}
    for result in results:
        if result.replay_of:
            moved.setdefault(result.replay_of, set()).update(result.axes.keys() & result.packages.keys())
    aligned = []
    for result in results:
        names = sorted(moved.get(result.replay_of or result.id, set()) & result.packages.keys() - result.axes.keys())
        aligned.append(replace(result, axes=result.axes | {name: result.packages[name] for name in names}))
    return aligned
