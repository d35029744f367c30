"""The ranges of `run`'s command line that only an installer or a registry can spell out."""

import re

from msgspec.structs import replace

from harness.cli import reading, selecting
from harness.cli.options import Options
from harness.matrix import versions
from harness.report.live import Board
from harness.runner.engine import Engine

_RANGE = re.compile(r"(?:v?\d[\w.+-]*)?\.\.(?:v?\d[\w.+-]*)?")
_PATCHES = re.compile(r"v?(\d+\.\d+)\.\d+\.\.v?\1\.\d+")


def _is_one(text: str) -> bool:
    return text != ".." and _RANGE.fullmatch(text) is not None  # `..` alone is a folder


def with_ranges_spelled_out(options: Options, engine: Engine) -> tuple[Options, Engine]:
    """So that a cell's rerun command names its versions for good. The engine takes all Julias from one source."""
    julias = reading.split(options.julia)
    packages = [
        (name, piece)
        for name, _, given in (text.partition("=") for text in options.package)
        for piece in reading.split([given])
    ]
    series = [text for text in julias if _is_one(text) and not _PATCHES.fullmatch(text)]
    if not series and not any(_is_one(piece) for _, piece in packages):
        return options, engine
    from harness.bisect import ranges

    with Board(engine.settings.terminal).task("run") as progress:
        for text in series:
            engine, offered = ranges.julias(engine, reading.read("--julia", reading.version_range, text), progress)
            julias[julias.index(text)] = ",".join(versions.newest_of_each_series(offered))
        spelled = [f"{name}={'latest' if _is_one(piece) else piece}" if piece else name for name, piece in packages]
        options = replace(options, julia=(",".join(julias),) if julias else (), package=tuple(spelled))
        cell = selecting.selection(options, engine.settings).cells()[0]
        for place, (name, piece) in enumerate(packages):
            if _is_one(piece):
                span = reading.read("--package", reading.version_range, piece)
                found = ranges.of_a_package(engine, cell, name.removesuffix(".jl"), span, progress)
                spelled[place] = f"{name}={','.join(found)}"
    return replace(options, package=tuple(spelled)), engine
