"""Parsing a script with JuliaSyntax, which comes with Julia from 1.10."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import one_line
from harness.julia.checks import sealed
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Julia
from harness.matrix import versions
from harness.matrix.model import JuliaSpec
from harness.process.model import Command, Limits
from harness.process.output import Log
from harness.process.step import Step
from harness.reduce import tree
from harness.runner.engine import Engine

_OUTLINE = Path(__file__).with_name("outline.jl")
_TRANSCRIPTS = Path(__file__).with_name("transcripts.jl")


class Parser:
    def __init__(self, engine: Engine, at_hand: list[JuliaSpec], timeout: float, progress: Progress) -> None:
        """One of the Julias `at_hand` is used if it can be."""
        self._engine = engine
        self._at_hand = at_hand
        self._timeout = timeout
        self._progress = progress
        self._last: tree.Node | None = None

    def parse(self, source: bytes) -> tree.Node:
        if self._last is None or self._last.source != source:
            self._last = tree.read_outline(self._apply(_OUTLINE, source).decode(), source)
        return self._last

    def converted(self, source: bytes, form: Literal["plain", "transcript"]) -> bytes:
        """A transcript's code, or code behind prompts."""
        return self._apply(_TRANSCRIPTS, source, form)

    def _apply(self, program: Path, source: bytes, *more: str) -> bytes:
        """What a Julia program writes to its second argument, when its first is a file that holds `source`."""
        engine = self._engine
        log = Log()
        with engine.store.scratch() as scratch:
            given, written = scratch / "given.jl", scratch / "written"
            given.write_bytes(source)
            words = [self._julia.executable, *QUIET_FLAGS, "--compile=min", str(program), str(given), str(written)]
            command = Command([*words, *more], isolated(engine.settings.inherited, scratch), scratch)
            if engine.launch(command, Limits(self._timeout), log.write, None, None).code != 0:
                raise Untestable(f"Julia cannot parse the script: {one_line(log.text(), 200)}", "Save it as UTF-8.")
            return written.read_bytes()

    @cached_property
    def _julia(self) -> Julia:
        julias = self._engine.julias
        store = self._engine.store
        step = Step("install", self._timeout)
        for spec in self._at_hand:
            julia = julias.get(spec, step, self._progress)
            if versions.at_least(julia.version, "1.10"):
                return julia
        for folder in sorted(store.root.glob("julias/*")):
            stored = sealed(folder)
            if stored and versions.at_least(stored.version, "1.10"):
                store.use("julias", folder.name)
                return stored
        return julias.get(JuliaSpec("1.10"), step, self._progress)
