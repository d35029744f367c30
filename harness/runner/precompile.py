"""The precompile phase, and the compiled caches that it may share.

Caches are shared only between runs with the same Julia, packages, flags, env and CPU, and only after a precompilation
that passed. They are built in the run's private depot and then moved into the store in one step, with their output,
which `match` must see on every run.
"""

import contextlib
import platform
from functools import cache
from pathlib import Path

from harness.base import files
from harness.base.errors import Untestable, did_you_mean
from harness.base.text import digest
from harness.packages.environment import TOML_FILES, Environment
from harness.process.output import Log
from harness.process.step import Step
from harness.runner.launch import Sandbox
from harness.runner.staging import Staged
from harness.runner.watch import watch
from harness.verdict.judge import Finding


@cache
def _cpu() -> str:
    """On a cluster one store serves several kinds of machine, and Julia rejects the caches of another."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as info:
        return next((line for line in info if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _afresh(box: Sandbox, built: Environment) -> set[str]:
    reproducer = box.cell.reproducer
    for name in reproducer.recompile:
        if name not in built.packages:
            raise Untestable(
                f"'recompile' names {name}, which is not in the environment", did_you_mean(name, built.packages)
            )
    # A bug in precompilation cannot be called absent on the strength of an earlier run's cache.
    implied = box.cell.packages if reproducer.bug.phase == "precompile" else ()
    return built.dependents({name for name in reproducer.recompile or implied if name in built.packages})


def _targets(built: Environment, afresh: set[str]) -> tuple[list[str], list[str]]:
    """The arguments of precompile.jl: for what may be shared, and for everything."""
    direct = [name for name in built.direct if name in built.packages]
    beneath = [need for name in sorted(afresh) for need in built.packages[name].needs if need in built.packages]
    shared = [f"{name}={built.packages[name].uuid}" for name in dict.fromkeys(direct + beneath) if name not in afresh]
    everything = [f"{name}={built.packages[name].uuid}" for name in direct]
    for name, package in built.packages.items():
        for extension, triggers in package.extensions.items():
            if all(trigger in built.packages or trigger in built.standard for trigger in triggers):
                everything.append(argument := f"{name}={package.uuid}={extension}")
                shared += [argument] if afresh.isdisjoint([name, *triggers]) else []
    return shared, everything


def precompile(step: Step, box: Sandbox, built: Environment, staged: Staged) -> Finding | None:
    """What went wrong, if anything did."""
    cell, afresh = box.cell, _afresh(box, built)
    shared, everything = _targets(built, afresh)
    # Up to 1.10 Julia rejects a cache whose source has another time, as after a new download.
    times = [
        (step.store.root / p.folder / "src" / f"{name}.jl").stat().st_mtime_ns for name, p in built.packages.items()
    ]
    key = digest(
        built.name, shared, cell.flags, sorted(cell.env.items()), cell.host, cell.reproducer.memory, _cpu(), times
    )
    item = step.store.use("compiled", key)

    def attempt(targets: list[str]) -> Finding | None:
        step.progress.doing(
            "precompiling" + (f" {', '.join(sorted(afresh))} afresh" if afresh and targets is everything else "")
        )
        command = box.command("--", Path(__file__).with_name("precompile.jl"), *targets)
        finding = watch(step, box, "precompile", command, staged, step.log.text())
        return None if finding.outcome == "pass" else finding

    with step.lock(item):
        if _is_whole(item):
            step.log.write((item / "log").read_bytes())
        elif failure := attempt(shared) if shared else None:
            if not afresh or failure.outcome == "hang":
                return failure
            # It may be a dependency that nothing loads. Start again, with just what `using` would compile.
            files.remove(box.depot)
            step.log = Log()
            return attempt(everything)
        elif _is_movable(box):
            _share(step, box.depot, item)
        else:
            return attempt(everything) if afresh else None
    box.shared_depots.insert(0, item)
    return attempt(everything) if afresh else None


def _is_whole(item: Path) -> bool:
    sizes = files.recall(item / "sizes.json", dict[str, int])
    try:
        return sizes is not None and all((item / name).stat().st_size == size for name, size in sizes.items())
    except OSError:
        return False


def _is_movable(box: Sandbox) -> bool:
    """A package that wrote data or preferences while it was compiled may have their place built into its cache."""
    written = {path.name for path in (*box.depot.glob("*"), *box.project.iterdir())}
    return written <= {"compiled", "logs", *TOML_FILES}


def _share(step: Step, depot: Path, item: Path) -> None:
    files.write_atomically(depot / "log", step.log.text())
    sizes = {path.relative_to(depot).as_posix(): path.stat().st_size for path in files.walk_files(depot)}
    files.write_atomically(depot / "sizes.json", files.to_json(sizes))
    step.store.publish(depot, item)
