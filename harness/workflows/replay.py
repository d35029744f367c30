"""Running a cell again from its result folder alone."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.secrets import MASK
from harness.base.text import slug
from harness.matrix import values, versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import OS_NAMES, THIS_OS, JuliaSpec
from harness.matrix.variations import with_keys
from harness.report.live import Board
from harness.results import bundle
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.workflows.recording import Recording


class Replayed(NamedTuple):
    before: Result
    now: Result
    out: Path


def replay(
    engine: Engine,
    source: Path,
    out: Path | None,
    board: Board,
    *,
    julia: JuliaSpec | None,
    timeout: float | None,
    sandbox: bool | None,
) -> Replayed:
    cell, before, masked = bundle.load(source)
    env = cell.env | _unmasked(masked, cell.env, engine.settings.inherited, board)
    if julia:
        cell = replace(cell, julia=julia, id=slug(f"{cell.id}-on_{julia.name}", MAX_ID))
    if timeout:
        cell = with_keys(cell, timeout=timeout)
    if sandbox is not None:
        cell = with_keys(cell, sandbox=sandbox)
    out = _safe_folder(out, source, cell.id)
    if before.os != THIS_OS:
        board.notice(f"This cell ran on {OS_NAMES[before.os]}. It is now judged as a cell for {OS_NAMES[THIS_OS]}.")
    julia = julia or _same_julia(cell.julia, before.julia.version or "")
    recipe = replace(Recipe.of(cell), julia=julia, env=env, manifest_from=source.absolute())
    rerun = ["jlrepro", "replay", str(source)]
    recording = Recording(engine, Folder(out, engine.settings.run), lambda _: rerun, board)
    try:
        return Replayed(before, recording.run(cell, recipe), out)
    finally:
        recording.finish()


def _unmasked(masked: list[str], env: dict[str, str], inherited: dict[str, str], board: Board) -> dict[str, str]:
    """A run with `***` in place of a value would say nothing about the bug, so the user must supply it."""
    for name in masked:
        if name not in env:
            raise Untestable(f"the folder does not hold the secret in the flag {name}", "Run the cell from its matrix.")
        if name not in inherited or MASK in inherited[name]:
            raise Untestable(
                f"the folder does not hold the value of {name}, which was redacted as a secret",
                f"Set {name} in your environment, and replay it again.",
            )
        board.notice(f"The folder does not hold the value of {name}, so it is taken from your environment.")
    return {name: inherited[name] for name in masked}


def _safe_folder(asked: Path | None, source: Path, cell_id: str) -> Path:
    out, source = asked or Path("results"), source.resolve()
    if (out / cell_id).resolve() != source and not out.resolve().is_relative_to(source):
        return out
    if asked:
        raise UsageError(f"--out {out} would write over the folder that is replayed", "Choose another folder.")
    return source.parent / "replay"


def _same_julia(declared: JuliaSpec, ran: str) -> JuliaSpec:
    """The release that a channel or a lost path stood for, if it was a release."""
    version = ran.partition("+")[0]
    was_release = versions.is_release(version) and "DEV" not in version
    if declared.path:
        is_lost = not os.path.exists(declared.path)
        return JuliaSpec(values.julia_channel(version)) if is_lost and was_release else declared
    if values.CI_BUILD.fullmatch(declared.name):
        return declared
    _, tilde, architecture = declared.name.partition("~")
    return JuliaSpec(values.julia_channel(f"{version}{tilde}{architecture}" if was_release else declared.name))
