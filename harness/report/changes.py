"""What changed since an earlier run, and the command that finds out why."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from harness.base.text import command_line, listed, one_line
from harness.matrix import versions
from harness.matrix.model import FLOATING, OS_NAMES
from harness.results.record import Result

Moves = dict[str, tuple[str, str]]
"""The old and the new version of each thing that moved: Julia, or a package."""

_FAILING = ("reproduced", "other")
_KINDS = ("newly broken", "newly fixed", "changed")
_MAX_MOVED = 12


class VerdictChange(NamedTuple):
    kind: str
    before: Result
    now: Result
    moved: list[str]
    next_step: str

    @property
    def summary(self) -> str:
        text = f"{self.before.verdict} -> {self.now.verdict}"
        if self.moved:
            text += f"; {listed(self.moved, _MAX_MOVED)}"
        elif self.kind != "changed":
            text += "; no version moved"
        old, new = self.before.machine, self.now.machine
        cpus = f"; the CPU changed from {old.cpu} to {new.cpu}" if old and new and old.cpu != new.cpu else ""
        return one_line(text, 900) + one_line(cpus, 300)


def _kind(before: Result, now: Result) -> str:
    if before.verdict == "clean" and now.verdict in _FAILING:
        return "newly broken"
    if before.verdict in _FAILING and now.verdict == "clean":
        return "newly fixed"
    return "changed"


def _versions(result: Result) -> dict[str, str]:
    return {"Julia": result.julia.version or "", **result.packages, **result.revisions}


def _moves(before: Result, now: Result) -> Moves:
    if not (before.outcome and now.outcome):  # a cell that never ran has no versions to compare
        return {}
    old = _versions(before)
    new = _versions(now)
    moved = [name for name in old | new if old.get(name) != new.get(name)]
    return {name: (old.get(name, ""), new.get(name, "")) for name in moved}


def _target(result: Result, *replaced: str) -> list[str]:
    """The reproducer, and the settings of the cell's own command but for the axes that we give anew."""
    if result.rerun[:2] not in (("jlrepro", "run"), ("jlrepro", "replay")):
        return [result.reproducer]
    kept = []
    words = iter(result.rerun[2:])
    for word in words:
        if word in ("--cell", *replaced):
            next(words, None)  # the option's value
        else:
            kept.append(word)
    return kept


def _is_release(text: str) -> bool:
    version = versions.parse(text)
    return version is not None and version.exact and not version.prerelease


def _julia_to_hold(result: Result) -> str:
    ran = result.julia
    if ran.source == "path":
        return ran.path or ""
    if ran.version and _is_release(ran.version):
        return ran.version
    return ran.requested


def _bisect_command(now: Result, spans: dict[str, str], option: Sequence[str] = ()) -> str:
    """Holds the cell's axes, but for `spans`. `option` is a flag and its range, for a search along something else."""
    axes = {"Julia": _julia_to_hold(now)}
    for name, value in now.axes.items():
        if name in ("Julia", *now.packages) and (value in FLOATING or versions.parse(value)):
            axes[name] = value
    axes |= spans
    suite = ["--test", now.axes["test"]] if "test" in now.axes else []
    words = ["jlrepro", "bisect", *_target(now, "--julia", "--package", *option[:1], *suite[:1]), *suite]
    words += ["--julia", axes.pop("Julia")]
    for name, value in axes.items():
        words += ["--package", f"{name}={value}"]
    words += option
    if now.variant:
        words += ["--variant", now.variant]
    return command_line(words)


def _span(ends: tuple[str, str]) -> str:
    return "..".join(sorted(ends, key=versions.order))


def _days(before: Result, now: Result) -> str:
    # The earlier run saw the registry at some hour of its day, so the search starts on its eve.
    day = max(before.moment.date(), datetime.date(2000, 1, 2))  # an undated record has no eve
    eve = day - datetime.timedelta(days=1)
    return f"{before.as_of or eve}..{now.as_of or now.moment.date()}"


def _next_step(before: Result, now: Result, moves: Moves) -> str:
    if "Julia" in moves and all(_is_release(end) for end in moves["Julia"]):
        return _bisect_command(now, {"Julia": _span(moves["Julia"])})
    packages = [name for name in moves if name != "Julia"]
    if len(packages) == 1:
        (name,) = packages
        old, new = moves[name]
        if name in before.revisions and name in now.revisions:
            return _bisect_command(now, {}, ["--commits", f"{name}={old}..{new}"])
        if versions.parse(old) and versions.parse(new):
            return _bisect_command(now, {name: _span(moves[name])})
    if packages:
        return _bisect_command(now, {}, ["--as-of", _days(before, now)])
    if "Julia" in moves and before.julia.commit and now.julia.commit:
        return f"https://github.com/JuliaLang/julia/compare/{before.julia.commit}...{now.julia.commit}"
    return command_line(["jlrepro", "run", *_target(now, "--repeat"), "--cell", now.id, "--repeat", "10"])


def _change(before: Result, now: Result) -> VerdictChange:
    kind = _kind(before, now)
    moves = _moves(before, now)
    moved = [f"{name} {_short(old)} -> {_short(new)}" for name, (old, new) in moves.items()]
    if before.os != now.os:
        moved.append(f"{OS_NAMES[before.os]} -> {OS_NAMES[now.os]}")
    has_a_next_step = kind != "changed" and (moves or not now.replay_of)
    next_step = one_line(_next_step(before, now, moves), 2000) if has_a_next_step else ""
    return VerdictChange(kind, before, now, moved, next_step)


def since(previous: list[Result], results: list[Result]) -> list[VerdictChange]:
    earlier = {result.id: result for result in previous}
    replays = {result.replay_of: result for result in previous if result.replay_of}
    found = []
    for now in results:
        before = earlier.get(now.id) or earlier.get(now.replay_of or "") or replays.get(now.replay_of or now.id)
        if before and before.verdict != now.verdict:
            found.append(_change(before, now))
    return sorted(found, key=lambda change: _KINDS.index(change.kind))


def _short(version: str) -> str:
    if len(version) == 40:  # a commit
        return version[:10]
    return version or "absent"
