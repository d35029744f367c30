"""What changed since an earlier run, and the command that finds out why."""

import datetime
from typing import NamedTuple

from harness.base.text import command_line, one_line
from harness.matrix import versions
from harness.results.record import Result

_FAILING = ("reproduced", "other")


class Change(NamedTuple):
    kind: str
    before: Result
    now: Result
    moved: list[str]
    next_step: str

    @property
    def summary(self) -> str:
        moved = ", ".join(self.moved[:12]) + (f" and {len(self.moved) - 12} more" if len(self.moved) > 12 else "")
        comparable = self.kind != "changed" or self.moved
        return one_line(
            f"{self.before.verdict} -> {self.now.verdict}" + (f"; {moved or 'no version moved'}" if comparable else ""),
            900,
        )


def _kind(before: Result, now: Result) -> str:
    if before.verdict == "clean" and now.verdict in _FAILING:
        return "newly broken"
    return "newly fixed" if before.verdict in _FAILING and now.verdict == "clean" else "changed"


def _moves(before: Result, now: Result) -> dict[str, tuple[str, str]]:
    def state(result: Result) -> dict[str, str]:
        return {"Julia": result.julia.version or "", **result.packages, **result.revisions}

    old, new = state(before), state(now)
    if not (before.outcome and now.outcome):  # a cell that never ran has no versions to compare
        return {}
    return {n: (old.get(n, ""), new.get(n, "")) for n in old | new if old.get(n) != new.get(n)}


def _target(result: Result, *replaced: str) -> list[str]:
    """The reproducer, and the settings of the cell's own command but for the axes that we give anew."""
    if result.rerun[:2] != ("jlrepro", "run"):
        return [result.reproducer]
    words, kept = iter(result.rerun[2:]), []
    for word in words:
        if word in ("--cell", *replaced):
            next(words, None)
        else:
            kept.append(word)
    return kept


def _is_release(text: str) -> bool:
    return bool((version := versions.parse(text)) and version.exact and not version.prerelease)


def _next_step(before: Result, now: Result, moves: dict[str, tuple[str, str]]) -> str:
    def span(name: str) -> str:
        return "..".join(sorted(moves[name], key=versions.order))

    packages = [name for name in moves if name != "Julia"]
    version = now.julia.version or ""
    axes = {
        "Julia": (now.julia.path or "")
        if now.julia.source == "path"
        else version
        if _is_release(version)
        else now.julia.requested
    }
    axes |= {name: value for name, value in now.axes.items() if value == "latest" or versions.parse(value)}
    axes = {name: value for name, value in axes.items() if name in ("Julia", *now.packages)}
    if "Julia" in moves and all(map(_is_release, moves["Julia"])):
        axes["Julia"], ranged = span("Julia"), []
    elif len(packages) == 1 and packages[0] in now.revisions and packages[0] in before.revisions:
        ranged = ["--commits", f"{packages[0]}={'..'.join(moves[packages[0]])}"]
    elif len(packages) == 1 and all(map(versions.parse, moves[packages[0]])):
        axes[packages[0]], ranged = span(packages[0]), []
    elif packages:
        # The earlier run saw the registry at some hour of its day, so the search starts on its eve.
        first = before.as_of or (max(before.moment.date(), datetime.date(2000, 1, 2)) - datetime.timedelta(days=1))
        ranged = ["--as-of", f"{first}..{now.as_of or now.moment.date()}"]
    elif moves and before.julia.commit and now.julia.commit:
        return f"https://github.com/JuliaLang/julia/compare/{before.julia.commit}...{now.julia.commit}"
    else:
        return command_line(["jlrepro", "run", *_target(now, "--repeat"), "--cell", now.id, "--repeat", "10"])
    held = [
        "--julia",
        axes.pop("Julia"),
        *(word for name, value in axes.items() for word in ("--package", f"{name}={value}")),
    ]
    target = _target(now, "--julia", "--package", *ranged[:1])
    return command_line(
        ["jlrepro", "bisect", *target, *held, *ranged, *(["--variant", now.variant] if now.variant else [])]
    )


def since(previous: list[Result], results: list[Result]) -> list[Change]:
    earlier, found = {result.id: result for result in previous}, []
    for now in results:
        if (before := earlier.get(now.id)) and before.verdict != now.verdict:
            kind, moves = _kind(before, now), _moves(before, now)
            moved = [f"{name} {_short(old)} -> {_short(new)}" for name, (old, new) in moves.items()]
            found.append(
                Change(
                    kind,
                    before,
                    now,
                    moved,
                    one_line(_next_step(before, now, moves), 2000) if kind != "changed" else "",
                )
            )
    return sorted(found, key=lambda change: ("newly broken", "newly fixed", "changed").index(change.kind))


def _short(version: str) -> str:
    return version[:10] if len(version) == 40 else version or "absent"
