"""Whether a bug still shows under the flags that Julia's maintainers ask about first."""

from msgspec.structs import replace

from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import slug
from harness.lab.lab import Lab
from harness.lab.oracle import Oracle
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys, without_settings
from harness.results.explanation import Condition
from harness.verdict.finding import Verdict

_ONE_THREAD, _UNCACHED = "--threads=1", "--compiled-modules=no"
# Each with the starts of the flags that it replaces. The cheapest to live with come first.
_FLAGS = {
    "--check-bounds=yes": ("--check-bounds",),
    "--cpu-target=generic": ("--cpu-target", "-C"),
    _ONE_THREAD: ("--threads", "-t"),
    _UNCACHED: ("--compiled-modules", "--pkgimages"),
    "-O0": ("--optimize", "-O"),
    "--inline=no": ("--inline",),
    "--compile=min": ("--compile=",),
}


def _that_apply(cell: Cell) -> list[str]:
    entry = cell.reproducer
    if entry.by or entry.is_timed:  # any of them changes a measure, and of two outputs neither is known to be the bug
        return []
    needless = set(cell.flags)
    if "JULIA_NUM_THREADS" not in cell.env and not any(flag.startswith(_FLAGS[_ONE_THREAD]) for flag in cell.flags):
        needless.add(_ONE_THREAD)
    if not (cell.packages or entry.project):
        needless.add(_UNCACHED)
    if entry.test:  # as Pkg.test does, its suite has this already
        needless.add("--check-bounds=yes")
    flags = [flag for flag in _FLAGS if flag not in needless]
    if "--check-bounds=yes" in cell.flags:
        return ["--check-bounds=no", *flags]
    return flags


def _under(cell: Cell, flag: str) -> Cell:
    starts = _FLAGS.get(flag, ("--check-bounds",))
    cell = without_settings(cell, [own for own in cell.flags if own.startswith(starts)])
    cell = with_keys(cell, flags=(*cell.reproducer.flags, flag))
    return replace(cell, id=slug(f"{cell.id}-with_{flag.lstrip('-')}", MAX_ID), axes=cell.axes | {"with": flag})


def of(lab: Lab, affected: Cell, oracle: Oracle, progress: Progress) -> list[Condition]:
    def tried(flag: str) -> Condition:
        cell = _under(affected, flag)
        answer = oracle.look(cell)
        if answer is False:
            answer = oracle.settle(cell)
        verdicts: dict[bool | None, Verdict] = {True: "reproduced", False: "clean", None: "other"}
        return Condition([flag], verdicts[answer])

    progress.doing("trying it with other flags")
    return in_parallel(tried, _that_apply(affected), lab.engine.cores.count)
