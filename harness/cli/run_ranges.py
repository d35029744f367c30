"""The ranges of `run`'s command line that only an installer or a registry can spell out."""

import argparse
import re

from harness.cli import options
from harness.matrix import versions
from harness.report.live import Board
from harness.runner.engine import Engine

_RANGE = re.compile(r"(?:v?\d[\w.+-]*)?\.\.(?:v?\d[\w.+-]*)?")
_PATCHES = re.compile(r"v?(\d+\.\d+)\.\d+\.\.v?\1\.\d+")


def _is_one(text: str) -> bool:
    return text != ".." and _RANGE.fullmatch(text) is not None  # `..` alone is a folder


def with_ranges_spelled_out(args: argparse.Namespace, engine: Engine) -> Engine:
    """Replaces them in `args`, so that a cell's rerun command names its versions for good. Gives the engine to use."""
    julias = options.split(args.julia)
    packages = [
        (name, piece)
        for name, _, given in (text.partition("=") for text in args.package)
        for piece in options.split([given])
    ]
    series = [text for text in julias if _is_one(text) and not _PATCHES.fullmatch(text)]
    if not series and not any(_is_one(piece) for _, piece in packages):
        return engine
    from harness.workflows import ranges

    with Board(engine.settings.terminal).task("run") as progress:
        for text in series:
            engine, offered = ranges.julias(engine, options.read("--julia", options.version_range, text), progress)
            julias[julias.index(text)] = ",".join(versions.newest_of_each_series(offered))
        args.julia = [",".join(julias)] if julias else []
        args.package = [
            f"{name}={'latest' if _is_one(piece) else piece}" if piece else name for name, piece in packages
        ]
        cell = options.selection(args, engine.settings).cells()[0]
        for place, (name, piece) in enumerate(packages):
            if _is_one(piece):
                span = options.read("--package", options.version_range, piece)
                found = ranges.of_a_package(engine, cell, name.removesuffix(".jl"), span, progress)
                args.package[place] = f"{name}={','.join(found)}"
    return engine
