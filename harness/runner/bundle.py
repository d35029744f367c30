"""What makes a cell's folder replayable: the cell's settings, and the plain commands that run it."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import command_line, redact, slug
from harness.julia import channels
from harness.julia.build import Julia
from harness.matrix import paths, values
from harness.matrix.model import THIS_OS, Cell, JuliaSpec
from harness.results import folder
from harness.results.record import FORMAT, Result
from harness.runner.staging import Staged

SCRIPTS = "script"
SETTINGS = "cell.json"


class _Saved(Struct):
    format: int
    cell: Cell


def save(target: Path, cell: Cell, staged: Staged, julia: Julia | None) -> None:
    variants = {name: variant for name, variant in cell.reproducer.variants.items() if name == cell.variant}
    script = staged.script.as_posix()
    narrowed = replace(cell.reproducer, script=script, files=(), julia=(cell.julia,), packages={}, variants=variants)
    settings = files.to_json(_Saved(FORMAT, replace(cell, reproducer=narrowed)))
    (target / SETTINGS).write_bytes(redact(settings.decode()).encode())
    if julia:
        (target / "commands.txt").write_bytes(
            redact(_commands(cell, script, julia, (target / "Manifest.toml").exists())).encode()
        )


def _commands(cell: Cell, script: str, julia: Julia, has_packages: bool) -> str:
    released = cell.julia.path is None and "DEV" not in julia.version
    program = ["julia", f"+{julia.version}"] if released else [julia.executable]
    program += ["--startup-file=no", *(["--project=.."] if has_packages else [])]
    lines = [
        f"# To run this cell without jlrepro, type these in this folder{', in PowerShell' * (THIS_OS == 'win')}.",
        f"# It ran on Julia {julia.version} (source: {julia.source}), with a timeout of {cell.reproducer.timeout:g} s.",
        *([f"juliaup add {julia.version}"] if released else []),
        f"cd {SCRIPTS}",
    ]
    for name, value in cell.env.items():
        quoted = value.replace("'", "''")
        lines.append(
            f"${{env:{name}}} = '{quoted}'" if THIS_OS == "win" else command_line(["export", f"{name}={value}"])
        )
    if has_packages:
        if others := [registry for registry in cell.reproducer.registries if registry != "General"]:
            add = "import Pkg; foreach(url -> Pkg.Registry.add(Pkg.RegistrySpec(url=url)), ARGS)"
            lines.append(command_line([*program, "-e", add, *others]))
        lines.append(command_line([*program, "-e", "import Pkg; Pkg.instantiate()"]))
    if cell.host == "juliacall":
        lines.append("# The cell ran inside Python, through juliacall. This runs the same script in plain Julia.")
    lines.append(command_line([*program, *cell.flags, "--", script]))
    return "\n".join(lines) + "\n"


def load(source: Path) -> tuple[Cell, Result]:
    """The cell as it ran, bound to the Julia release that it had, and its result then."""
    source = Path(os.path.abspath(source))
    if not (source / SETTINGS).is_file():
        inner = next(iter(sorted(source.glob(f"*/{SETTINGS}"))), None)
        hint = f"Did you mean {inner.parent}?" if inner else "Give one cell's folder from a results folder."
        raise UsageError(f"{source} is not a cell's folder", hint)
    (result,) = folder.read(source / folder.RECORD)[:1]
    try:
        cell = msgspec.json.decode((source / SETTINGS).read_bytes(), type=_Saved).cell
        if cell.variant is not None and cell.variant not in cell.reproducer.variants:
            raise ValueError("its variant is missing")
    except (msgspec.DecodeError, ValueError) as error:
        raise UsageError(f"{source / SETTINGS} is damaged ({error})", "Use the folder as jlrepro wrote it.") from error
    # The folder may come from anyone: its names must not lead outside it, or outside the results.
    script = paths.script(paths.inside(cell.reproducer.script), source / SCRIPTS)
    beside = tuple(map(str, sorted((source / SCRIPTS).iterdir())))
    cell_id = slug(cell.id, 100)
    if cell.os != THIS_OS:
        cell_id = slug(f"{cell.reproducer.name}-{THIS_OS}-{cell.key}", 100)
    reproducer = replace(cell.reproducer, script=script, files=beside, julia=(_same_julia(cell.julia, result),))
    return replace(cell, id=cell_id, os=THIS_OS, reproducer=reproducer), result


def _same_julia(spec: JuliaSpec, result: Result) -> JuliaSpec:
    version = (result.julia.version or "").partition("+")[0]
    if spec.path and (os.path.exists(spec.path) or not version):
        return spec
    if "DEV" in version or not channels.is_release(version):
        return spec if spec.path else JuliaSpec(values.julia_channel(spec.name))
    return JuliaSpec(values.julia_channel("".join([version, *(() if spec.path else spec.name.partition("~")[1:])])))
