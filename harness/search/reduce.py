"""A reduction with real runs: what counts as the same bug, how long to wait for it, and what else can be dropped."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import HarnessError, Untestable
from harness.base.store import run_id
from harness.base.text import duration, one_line, plural
from harness.julia import build
from harness.julia.build import Julia
from harness.matrix import versions
from harness.matrix.model import Cell, JuliaSpec
from harness.process.step import Progress, Silent
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner import staging
from harness.runner.engine import Engine
from harness.runner.pool import in_parallel
from harness.search import cuts, tree
from harness.search.held import vary, with_bug
from harness.search.shrink import Shrinker
from harness.verdict import signature

STUCK_SECONDS = 3.0
"""How long a candidate must be stuck, beyond the time that the input takes to get there, to count as hanging."""


class NothingToReduce(HarnessError):
    status = 1


class Reduction:
    def __init__(
        self,
        engine: Engine,
        cell: Cell,
        control: JuliaSpec | None,
        output: Path,
        scratch: Path,
        jobs: int,
        progress: Progress,
    ) -> None:
        self.engine = engine
        self.cell = replace(cell, reproducer=replace(cell.reproducer, stop_early=True))
        self.control = control
        self.output = output
        self.scratch = scratch
        self.jobs = 1 if cell.reproducer.budget else jobs
        self.progress = progress
        self.original = Path(cell.reproducer.script).read_bytes()
        self.runs = 0
        self.dropped: list[str] = []
        self._staged = staging.stage(cell.reproducer, scratch / "inputs")
        self._timeout = cell.reproducer.timeout
        self._known: dict[bytes, bool] = {}
        self._trees: dict[bytes, tree.Node] = {}

    def _run(self, source: bytes, cell: Cell, timeout: float | None = None, progress: Progress | None = None) -> Result:
        with self.engine.store.scratch() as folder:
            files.copy_tree(self.scratch / "inputs", folder / "inputs")
            (script := folder / "inputs" / self._staged.script).write_bytes(source)
            beside = tuple(map(str, (folder / "inputs").iterdir()))
            reproducer = replace(
                cell.reproducer, script=str(script), files=beside, timeout=timeout or cell.reproducer.timeout
            )
            result = self.engine.run(
                replace(cell, reproducer=reproducer), Folder(folder / "out", run_id()), progress or Silent()
            )
        self.runs += result.runs
        return result

    def _on_control(self, cell: Cell) -> Cell:
        return vary(replace(cell, reproducer=replace(cell.reproducer, repeat=1)), julia=self.control)

    def _is_good(self, source: bytes, cell: Cell, timeout: float | None) -> bool:
        result = self._run(source, cell, timeout)
        # Under the full timeout, a hang that happens to give no backtrace is believed.
        if result.verdict != "reproduced" or not signature.same(
            cell.reproducer.bug.signature, result.signature, strict=timeout is not None
        ):
            return False
        return self.control is None or self._run(source, self._on_control(cell), timeout).verdict == "clean"

    def _first_good(self, candidates: Iterable[bytes]) -> bytes | None:
        def test(source: bytes) -> None:
            self._known[source] = self._is_good(source, self.cell, self._timeout)

        pending = (source for source in candidates if self._known.get(source) is not False)
        while batch := list(dict.fromkeys(itertools.islice(pending, self.jobs))):
            in_parallel(test, [source for source in batch if source not in self._known], self.jobs)
            if (good := next((source for source in batch if self._known[source]), None)) is not None:
                self._keep(good)
                return good
        return None

    def _keep(self, source: bytes) -> None:
        files.write_atomically(self.output, source)
        self.progress.doing(
            f"{plural(len(source.splitlines()), 'line')}, {len(source)} bytes, after {plural(self.runs, 'run')}"
        )

    def _parser(self) -> Julia:
        step = self.engine.step(self.cell, "install", self.progress)
        for spec in filter(None, (self.cell.julia, self.control)):
            if versions.at_least((julia := self.engine.julias.get(step, spec)).version, "1.10"):
                return julia
        stored = filter(None, map(build.sealed, sorted(step.store.root.glob("julias/*"))))
        if newer := next((julia for julia in stored if versions.at_least(julia.version, "1.10")), None):
            step.store.use("julias", Path(newer.executable).relative_to(step.store.root).parts[1])
            return newer
        return self.engine.julias.get(step, JuliaSpec("1.10"))

    def _parse(self, source: bytes) -> tree.Node:
        if source not in self._trees:
            script, outline = self.scratch / "parse.jl", self.scratch / "outline"
            script.write_bytes(source)
            argv: list[str | Path] = [self._parser().executable, *build.QUIET_FLAGS, "--compile=min"]
            argv += [Path(__file__).with_name("outline.jl"), script, outline]
            code, output = self.engine.step(self.cell, "run", Silent()).run(argv, build.environment(self.scratch))
            if code != 0:
                raise Untestable(f"Julia cannot parse the script: {one_line(output, 200)}", "Save it as UTF-8.")
            self._trees = {source: tree.read_outline(outline.read_text("utf-8"), source)}
        return self._trees[source]

    def _baseline(self) -> tuple[Result, float]:
        """The input's own failure, and how long a run of it takes when it ends."""
        first = self._run(self.original, self.cell, progress=self.progress)
        if first.verdict != "reproduced":
            kind = Untestable if first.verdict in ("untestable", "skipped") else NothingToReduce
            raise kind(
                f"the input does not reproduce on Julia {self.cell.julia.name}; it is {first.verdict} ({first.reason})",
                "Choose an affected Julia with --julia, or use --repeat for a flaky bug.",
            )
        seconds = 0.0 if first.outcome == "hang" else first.run_seconds or 0
        if self.control:
            control = self._run(self.original, self._on_control(self.cell), progress=self.progress)
            if control.verdict != "clean":
                kind = Untestable if control.verdict in ("untestable", "skipped") else NothingToReduce
                raise kind(
                    f"the input does not pass on the control ({control.reason})", "Give a Julia without the bug."
                )
            seconds = max(seconds, control.run_seconds or 0)
        return first, seconds

    def _onset(self) -> tuple[set[int], float]:
        """The line at which a hang begins, and how long the script takes to get there. A hanging Julia often does
        not say, so a copy of the script notes each top-level statement as it reaches it."""
        at, start = self.scratch / "at", self.scratch / "start"
        marked, position = [b'Base.write(ENV["JLREPRO_START"], "")\n'], 0
        for node in self._parse(self.original).parts:
            begin = cuts.removal(node)[0]
            line = self.original.count(b"\n", 0, begin) + 1
            marked += [self.original[position:begin], b'Base.write(ENV["JLREPRO_AT"], "%d")\n' % line]
            position = begin
        reproducer = self.cell.reproducer
        env = reproducer.env | {"JLREPRO_AT": str(at), "JLREPRO_START": str(start)}
        cell, timeout = replace(self.cell, reproducer=replace(reproducer, env=env)), 2 * STUCK_SECONDS
        while True:
            timeout = min(timeout, reproducer.timeout)
            result = self._run(b"".join([*marked, self.original[position:]]), cell, timeout)
            if not at.exists() or not at.read_bytes() or result.outcome != "hang":
                return set(), 0
            seconds = at.stat().st_mtime - start.stat().st_mtime
            if timeout >= min(reproducer.timeout, 1.5 * seconds + 1.5 * STUCK_SECONDS):
                return {int(at.read_bytes())}, seconds
            timeout *= 2

    def run(self) -> bytes:
        first, seconds = self._baseline()
        self.progress.notice(f"Keeping this failure: {first.signature}")
        outcomes = (first.outcome,) if first.outcome else ()
        self.cell = with_bug(self.cell, replace(self.cell.reproducer.bug, outcome=outcomes, signature=first.signature))
        self._keep(self.original)
        lines = set(map(int, re.findall(rf"{re.escape(self._staged.script.name)}:(\d+)", first.evidence)))
        full, hangs = self.cell.reproducer.timeout, first.outcome == "hang"
        if hangs:
            onset, until = self._onset()
            lines, self._timeout = lines | onset, min(full, 1.5 * max(seconds, until) + STUCK_SECONDS)
        else:  # a cut may make a loop endless
            self._timeout = min(full, max(10, 5 * seconds))
        while True:
            best = Shrinker(self.original, self._parse, self._first_good).run(lines)
            if not hangs or self._timeout >= full:
                break
            if best != self.original:
                self.progress.doing(f"confirming the hang with the full timeout of {duration(full)}")
                if self._is_good(best, self.cell, None):
                    break
            elif self._is_good(best, self.cell, self._timeout):
                break
            # Under the short timeout, something that was merely slow passed for the hang, or the hang had not begun.
            self._timeout = min(full, 4 * self._timeout)
            refused = (
                [] if best == self.original else [best, *(source for source, good in self._known.items() if not good)]
            )
            self._known = dict.fromkeys(refused, False)
            self._keep(self.original)
        self._drop_settings(best)
        return best

    def _drop_settings(self, source: bytes) -> None:
        def attempt(what: str, cell: Cell) -> None:
            shortened = cell.reproducer.bug.outcome == ("hang",) and self._timeout < cell.reproducer.timeout
            if all(self._is_good(source, cell, timeout) for timeout in [self._timeout, None][: 1 + shortened]):
                self.cell = cell
                self.dropped.append(what)

        def with_flags(flags: Iterable[str], cell: Cell) -> Cell:
            variants = {name: replace(variant, flags=()) for name, variant in cell.reproducer.variants.items()}
            return replace(cell, reproducer=replace(cell.reproducer, flags=tuple(flags), variants=variants))

        for name in list(self.cell.packages):
            packages = {other: spec for other, spec in self.cell.packages.items() if other != name}
            recompile = tuple(other for other in self.cell.reproducer.recompile if other != name)
            attempt(
                name,
                replace(self.cell, packages=packages, reproducer=replace(self.cell.reproducer, recompile=recompile)),
            )
        for flag in dict.fromkeys(self.cell.flags):
            attempt(flag, with_flags((other for other in self.cell.flags if other != flag), self.cell))
