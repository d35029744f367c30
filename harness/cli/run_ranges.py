"""The ranges of `run`'s command line that only an installer or a registry can spell out."""

import re

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.cli import reading, selecting
from harness.cli.options import Options
from harness.matrix import versions
from harness.report.live import Board
from harness.runner.engine import Engine

_RANGE = re.compile(r"(?:v?\d[\w.+-]*)?\.\.(?:v?\d[\w.+-]*)?")
_PATCHES = re.compile(r"v?(\d+\.\d+)\.\d+\.\.v?\1\.\d+")


def _is_a_range(text: str) -> bool:
    return text != ".." and _RANGE.fullmatch(text) is not None  # `..` alone is a folder


def with_ranges_spelled_out(options: Options, engine: Engine) -> tuple[Options, Engine]:
    """So that a cell's rerun command names its versions for good. The engine takes all Julias from one source."""
    julias = reading.split(options.julia)
    packages = []
    for text in options.package:
        name, _, given = text.partition("=")
        packages += [(name, piece) for piece in reading.split([given])]
    series = [text for text in julias if _is_a_range(text) and not _PATCHES.fullmatch(text)]
    if not series and not any(_is_a_range(piece) for _, piece in packages):
        return options, engine

    from harness.bisect import ranges

    with Board(engine.settings.terminal).task("run") as progress:
        for text in series:
            engine, offered = ranges.julias(engine, reading.read("--julia", reading.version_range, text), progress)
            julias[julias.index(text)] = ",".join(versions.newest_of_each_series(offered))
        if julias:
            options = replace(options, julia=(",".join(julias),))
        return replace(options, package=_package_versions(packages, options, engine, progress)), engine


def _package_versions(
    packages: list[tuple[str, str]], options: Options, engine: Engine, progress: Progress
) -> tuple[str, ...]:
    from harness.bisect import ranges

    # A cell tells which registries to read, and any version will do for making one.
    spelled = []
    for name, piece in packages:
        if _is_a_range(piece):
            piece = "latest"
        spelled.append(f"{name}={piece}" if piece else name)
    cell = selecting.selection(replace(options, package=tuple(spelled)), engine.settings).cells()[0]
    for place, (given, piece) in enumerate(packages):
        if _is_a_range(piece):
            name = given.removesuffix(".jl")
            span = reading.read("--package", reading.version_range, piece)
            spelled[place] = f"{given}={','.join(ranges.of_a_package(engine, cell, name, span, progress))}"
    return tuple(spelled)
