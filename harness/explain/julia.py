"""From two builds of Julia on either side of a change to the definitions that make it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import plural, slug
from harness.bisect.question import Boundary
from harness.explain import history, ranking
from harness.explain.builds import Build, Clues, compare
from harness.explain.differences import Key, diff
from harness.explain.patched import UNCOMPILED, Patched
from harness.explain.search import AT_ONCE
from harness.lab import scripts
from harness.lab.lab import Lab
from harness.process.output import FRAME
from harness.process.step import Step
from harness.results import own_files
from harness.results.explanation import Definition, ExplainedCommit, Explanation
from harness.results.record import Result

_SUSPECTS = 8
_HISTORY_SECONDS = 600
_ELSEWHERE = "The change may be in C, in LLVM, in a library, or in a definition that cannot be loaded."


def crashed_in_native_code(result: Result) -> bool:
    frames = [FRAME.match(line) for line in result.evidence.split("\n") if not line.startswith("in expression")]
    innermost = next((frame["place"] for frame in frames if frame), ".jl:")
    return result.outcome == "crash" and ".jl:" not in innermost


class JuliaExplanation:
    def __init__(self, lab: Lab, boundary: Boundary, budget: int, out: Path, progress: Progress) -> None:
        self._lab = lab
        self._engine = engine = lab.engine
        self._boundary = boundary
        self._budget = budget
        self._out = out
        self._progress = progress
        self._notes: list[str] = []
        self._failing = boundary.affected_run.result

        progress.doing("comparing the sources of the two Julias")
        step = Step("reading Julia's sources", boundary.after.reproducer.setup_timeout)
        before, after = (engine.julias.get(cell.julia, step, progress) for cell in (boundary.before, boundary.after))
        self._old, self._new, self._tests = compare(before, after, self._clues(), engine, step)
        self._patched = Patched(boundary, self._old, self._new, budget, progress)

    def _clues(self) -> Clues:
        cell, evidence = self._boundary.after, self._failing.evidence
        libraries = {"REPL"} if cell.host == "repl" else set()
        if built := self._lab.environment(cell, self._progress):
            libraries.update(built.standard)
        if cell.reproducer.test:  # a suite has no one script, and its log tells of other tests too
            return Clues(evidence, evidence, libraries)
        with self._engine.store.scratch() as scratch:
            code = scripts.copy(cell, scratch).code
        log = self._boundary.affected_run.log
        return Clues(code, f"{evidence}\n{log}", libraries | ranking.words_of(f"{code}\n{evidence}"))

    def run(self) -> Explanation:
        patched = self._patched
        if self._may_lie_in_precompilation() and not patched.load_packages_from_source():
            self._notes.append("The bug needs precompiled packages, and no patch reaches their precompilation.")
        build = self._old
        keys = patched.confirmed(self._old)
        if keys is None and self._boundary.edge.introduced:  # what brings it in may need more than a patch can load
            build = self._new
            keys = patched.confirmed(self._new)
        if keys is None:
            return self._only_suspects()

        if patched.is_spent:
            self._notes.append("The budget was spent, so not all of them may be needed. Raise --explain-budget.")
        reverse, mirrored = patched.the_other_way(build, keys)
        working = {build: keys, patched.other(build): mirrored} if reverse == "holds" else {build: keys}
        return Explanation(
            confirmed=True,
            summary=self._summary(build, len(keys)),
            definitions=[self._definition(key) for key in build.in_order(keys)],
            tests=self._tests,
            commits=self._commits(keys),
            reverse=reverse,
            patch=self._stopgap(working),
            notes=self._notes,
        )

    def _may_lie_in_precompilation(self) -> bool:
        has_the_compiler = any(one.statement.is_of_the_compiler for one in self._old.differences.all.values())
        return bool(self._failing.packages) and (has_the_compiler or self._failing.phase == "precompile")

    def _definition(self, key: Key, *, with_diff: bool = True) -> Definition:
        pair = self._old.differences.all[key]
        statement = pair.statement
        julia = (self._new if pair.other else self._old).julia
        changes = diff(pair.own, pair.other) if with_diff else ""
        return Definition(
            statement.file, statement.line, statement.name, pair.change, changes, *history.links(statement, julia)
        )

    def _summary(self, build: Build, count: int) -> str:
        source = self._patched.other(build).julia.version
        effect = "cures it" if self._patched.is_affected(build) else "brings it in"
        if self._boundary.change.kind == "changed":
            what = "failure" if self._boundary.change.other_side else "output"
            effect = f"gives the {what} of {source}"
        return f"Loading {plural(count, 'definition')} of Julia {source} into {build.julia.version} {effect}."

    def _stopgap(self, working: dict[Build, frozenset[Key]]) -> str | None:
        """`working` has the sets that are known to change each build's verdict."""
        wanted = list(filter(self._patched.may_need_a_cure, (self._old, self._new)))
        if working.keys().isdisjoint(wanted) and (found := self._patched.confirmed(wanted[0])):
            working = {wanted[0]: found}
        written = [self._written(build, working[build]) for build in wanted if build in working]
        if len(written) == 2:
            version = self._new.julia.version
            self._notes.append(f"If the earlier output is the right one, {written[1].name} gives it in {version}.")
        if written and self._patched.flags:
            self._notes.append(f"The stopgap was run with {UNCOMPILED}, since it cannot reach precompiled packages.")
        return str(written[0]) if written else None

    def _written(self, build: Build, keys: frozenset[Key]) -> Path:
        """Byte for byte what the runs that confirmed it have loaded."""
        versions = f"{build.julia.version}-from-{self._patched.other(build).julia.version}"
        file = self._out / f"stopgap-{slug(self._failing.reproducer)}-{slug(versions)}.jl"
        own_files.write(self._out, {file.name: self._patched.code(build, keys)})
        return file

    def _commits(self, keys: Iterable[Key]) -> list[ExplainedCommit]:
        self._progress.doing("reading Julia's history")
        step = Step("reading Julia's history", _HISTORY_SECONDS)
        address = self._engine.settings.julia_repository
        pairs = [self._old.differences.all[key] for key in sorted(keys)]
        try:
            git = self._engine.resolver.git.open(address, step, self._progress)
            commits = history.touching(git, self._old.julia, self._new.julia, pairs)
        except Untestable as problem:
            self._notes.append(f"No commits are named, since {problem.cause.rstrip('.')}.")
            return []
        if commits is None:
            self._notes.append("No commits are named, since Julia's repository lacks one of the two builds.")
        return commits or []

    def _only_suspects(self) -> Explanation:
        scores, patched = self._old.scores, self._patched
        differing = f"the {len(scores):,} that differ"
        notes = [*patched.doubts, *self._notes]
        ranked = [key for key, score in scores.items() if score > 0]
        if patched.is_spent or len(scores) > AT_ONCE:
            summary = f"Only the best-ranked definitions of {differing} were tried, in {self._budget} sets or fewer."
            if patched.is_spent:
                notes.append("--explain-budget allows more.")
        elif patched.doubts:
            summary = f"No Julia definition is sure to explain it, of {differing}."
        else:
            summary = f"No Julia definition explains it, of {differing}. {_ELSEWHERE}"
            notes += self._obstacles()
            # Runs have cleared the others, as far as they can.
            ranked.sort(key=lambda key: key not in patched.broken)
        if crashed_in_native_code(self._failing):  # Base only made the input on which that code went wrong
            ranked = [key for key in ranked if self._old.differences.all[key].statement.is_of_the_compiler]
            notes.append("It crashed in Julia's C or C++, so no definition of Base is listed as a suspect.")
        suspects = [self._definition(key, with_diff=False) for key in ranked[:_SUSPECTS]]
        return Explanation(confirmed=False, summary=summary, suspects=suspects, tests=self._tests, notes=notes)

    def _obstacles(self) -> Iterator[str]:
        old = self._old
        if types := [key for key, one in old.differences.all.items() if one.other and not one.can_be_loaded]:
            yield f"A running Julia cannot load these changed types: {old.names(types)}."
        if self._patched.broken:
            yield f"With these, a run is like neither side: {old.names(self._patched.broken)}."
        callers: dict[str, list[Key]] = {}
        for key in old.scores:
            for function in old.new_c_functions(key):
                callers.setdefault(function, []).append(key)
        for function, keys in list(callers.items())[:_SUSPECTS]:
            yield f"The C function {function}, which {old.julia.version} never calls, is used by {old.names(keys)}."
