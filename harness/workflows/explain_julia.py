"""From two builds of Julia on either side of a change to the definitions that make it."""

import functools
from collections.abc import Iterable
from pathlib import Path

from harness.base import files
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import plural, slug
from harness.bisect.answers import Kind
from harness.bisect.sides import Sides
from harness.explain import history, ranking
from harness.explain.builds import Build, compare
from harness.explain.differences import Difference, Key, diff
from harness.explain.patch import as_a_stopgap, patch
from harness.explain.search import AT_ONCE, Place, Search
from harness.julia.model import Julia
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys, with_patch
from harness.process.step import Step
from harness.results.explanation import Change, Check, Commit, Definition, Explanation
from harness.runner import staging
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe

_SUSPECTS = 8
_ATTEMPTS = 3
_UNCOMPILED = "--compiled-modules=no"
_HISTORY_SECONDS = 600


class JuliaExplanation:
    def __init__(self, engine: Engine, sides: Sides, kind: Kind, budget: int, out: Path, progress: Progress) -> None:
        """`budget` is in sets of definitions. `out` has the probes, and gets the cure."""
        self._out = out
        self._engine = engine
        self._sides = sides
        self._budget = budget
        self._progress = progress
        self._kind = kind
        self._notes: list[str] = []
        self._doubts: list[str] = []
        self._flags: tuple[str, ...] = ()
        self._is_spent = False
        self._step = Step("reading Julia's sources", sides.after.reproducer.setup_timeout)

        progress.doing("comparing the sources of the two Julias")
        julias = [engine.julias.get(cell.julia, self._step, progress) for cell in (sides.before, sides.after)]
        self._failing = sides.results[0 if kind == "fixed" else 1]
        script = self._script_text()
        libraries = ranking.words_of(f"{script}\n{self._failing.evidence}") | self._libraries_of_the_cell(julias[1])
        self._old, self._new, changed_tests = compare(julias[0], julias[1], libraries, engine, self._step)
        self._tests = ranking.resembling(changed_tests, script)
        hint = self._tests[0] if self._tests and kind != "introduced" else None
        log = self._failing.evidence if self._failing.tests else f"{self._failing.evidence}\n{self._log()}"
        self._scores = {
            build: ranking.ranked(build.differences.all, script, log, hint) for build in (self._old, self._new)
        }

    def _log(self) -> str:
        """It has the whole backtrace."""
        file = self._out / self._failing.id / f"{self._failing.phase}.log"
        return file.read_text("utf-8", "replace") if file.is_file() else ""

    def _script_text(self) -> str:
        """A suite has no one script, so the failure of its test stands for it."""
        recipe = Recipe.of(self._sides.after)
        if recipe.test:
            return self._failing.evidence
        with self._engine.store.scratch() as scratch:
            staged = staging.stage(recipe.script, recipe.files, scratch)
        return f"{staged.text}\n{staged.included}"

    def _libraries_of_the_cell(self, julia: Julia) -> set[str]:
        recipe = Recipe.of(self._sides.after)
        found = {"REPL"} if recipe.host == "repl" else set()
        if recipe.has_an_environment:
            found.update(self._engine.environment(recipe, julia, self._step, self._progress).standard)
        return found

    def run(self) -> Explanation:
        old, new = self._old, self._new
        self._reach_precompiled_code()
        build, keys = old, self._confirmed(old)
        if keys is None and self._kind != "fixed":  # what brings it in may need more than a patch can load
            build, keys = new, self._confirmed(new)
        if keys is None:
            return self._only_suspects()

        other = self._other(build)
        mirrored = self._loadable(other, other.differences.closure(keys & other.differences.all.keys()))
        reverse = self._check(other, mirrored, surely=self._may_need_a_cure(other))
        working = {build: keys, other: mirrored} if reverse == "holds" else {build: keys}
        definitions = [self._definition(key) for key in self._in_order(keys, build)]
        return Explanation(
            confirmed=True,
            summary=self._summary(build, len(keys)),
            definitions=definitions,
            tests=self._tests,
            commits=self._commits(keys),
            reverse=reverse,
            patch=self._stopgap(working),
            notes=self._notes,
        )

    def _other(self, build: Build) -> Build:
        return self._new if build is self._old else self._old

    def _is_affected(self, build: Build) -> bool:
        """Of two outputs, the later one stands for the bug."""
        return (build is self._old) == (self._kind == "fixed")

    def _may_need_a_cure(self, build: Build) -> bool:
        return self._kind == "changed" or self._is_affected(build)

    def _cell(self, build: Build, code: str) -> Cell:
        cell = self._sides.before if build is self._old else self._sides.after
        entry, timeout = cell.reproducer, cell.reproducer.timeout
        took = [result.run_seconds for result in self._sides.results if result.run_seconds and result.outcome != "hang"]
        if len(took) == 2 and not entry.budget:  # half a fix may hang
            timeout = min(timeout, max(60, 10 * max(took)))
        return with_patch(with_keys(cell, timeout=timeout, flags=entry.flags + self._flags), code)

    def _code(self, build: Build, keys: Iterable[Key], *, is_tolerant: bool = False) -> str:
        code = patch([build.differences.all[key] for key in keys], build.uuid_of, is_tolerant=is_tolerant)
        if is_tolerant or not self._may_need_a_cure(build):
            return code
        flags = "".join(f"{flag} " for flag in self._flags)
        return as_a_stopgap(code, build.julia.version, self._other(build).julia.version, flags)

    def _changes(self, build: Build, code: str, *, surely: bool = False) -> bool | None:
        answer = self._sides.shows(self._cell(build, code), surely)
        return None if answer is None else answer != self._is_affected(build)

    def _reach_precompiled_code(self) -> None:
        """A patch is not there while packages are precompiled. So they are loaded from source, if the bug lets them."""
        has_the_compiler = any(one.statement.is_of_the_compiler for one in self._old.differences.all.values())
        if not self._failing.packages or not (has_the_compiler or self._failing.phase == "precompile"):
            return
        self._flags = (_UNCOMPILED,)
        if any(self._changes(build, self._code(build, ())) is not False for build in (self._old, self._new)):
            self._flags = ()
            self._notes.append("The bug needs precompiled packages, and no patch reaches their precompilation.")

    def _loadable(self, build: Build, keys: Iterable[Key]) -> frozenset[Key]:
        """A new function need not be removed again, and other new code may call it."""
        other = self._other(build)

        def is_of_use(key: Key) -> bool:
            mirror = other.differences.all.get(key)
            return build.differences.all[key].can_be_loaded and not (mirror and mirror.is_a_new_name)

        return frozenset(filter(is_of_use, keys))

    def _confirmed(self, build: Build) -> frozenset[Key] | None:
        """The fewest of the other build's definitions that change this one's verdict."""
        loadable = self._loadable(build, build.differences.all)
        ranked = [key for key in self._scores[build] if key in loadable]
        refuted: list[frozenset[Key]] = []

        def changes(keys: frozenset[Key]) -> bool | None:
            self._progress.doing(f"trying {plural(len(keys), 'definition')} in Julia {build.julia.version}")
            return keys not in refuted and self._changes(build, self._code(build, keys, is_tolerant=len(keys) > 1))

        @functools.cache
        def place_of(key: Key) -> Place:
            statement = build.differences.all[key].statement
            return Place(statement.is_of_the_compiler, statement.file, bool(build.new_c_functions(key)))

        # A set may have worked by luck. Its confirmation then shows that the bug needs repeated runs.
        while len(refuted) < _ATTEMPTS:
            search = Search(ranked, place_of, build.differences.closure, changes, self._budget)
            keys = search.run()
            self._budget -= len(search.tried)
            self._is_spent |= search.is_spent
            if keys is None:
                break
            if doubt := self._doubt(build, keys):
                self._doubts.append(doubt)
                refuted.append(keys)
                continue
            if search.is_spent:
                self._notes.append("The budget was spent, so not all of them may be needed. Raise --explain-budget.")
            return keys
        return None

    def _doubt(self, build: Build, keys: frozenset[Key]) -> str | None:
        statements = (build.differences.all[key].statement for key in self._in_order(keys, build))
        names = ", ".join(dict.fromkeys(statement.name for statement in statements))
        self._progress.doing(f"confirming {names}")
        if not self._changes(build, self._code(build, keys), surely=True):
            return f"Loading {names} changed the verdict at first, but further runs did not confirm it."
        # Merely defining a method again makes Julia compile anew, which may be all that it takes.
        same = [Difference(own, own) for key in keys if (own := build.differences.all[key].own)]
        if same and self._changes(build, patch(same, build.uuid_of, is_tolerant=True)) is not False:
            return f"Loading {names} changes the verdict, but so does loading them unchanged."
        return None

    def _check(self, build: Build, keys: frozenset[Key], *, surely: bool) -> Check:
        if not keys:
            return "untried"
        self._progress.doing(f"trying it the other way round, in Julia {build.julia.version}")
        answer = self._changes(build, self._code(build, keys), surely=surely)
        return "unjudged" if answer is None else "holds" if answer else "fails"

    def _in_order(self, keys: Iterable[Key], build: Build) -> list[Key]:
        return sorted(keys, key=list(self._scores[build]).index)

    def _pair(self, key: Key) -> Difference:
        """With the earlier build's statement as its own."""
        return self._old.differences.all[key]

    def _definition(self, key: Key, *, with_diff: bool = True) -> Definition:
        pair = self._pair(key)
        statement, julia = pair.statement, (self._new if pair.other else self._old).julia
        change: Change = "removed" if pair.other is None else "added" if pair.own is None else "changed"
        changes = diff(pair.own, pair.other) if with_diff else ""
        return Definition(
            statement.file, statement.line, statement.name, change, changes, *history.links(statement, julia)
        )

    def _summary(self, build: Build, count: int) -> str:
        other = self._other(build)
        effect = "cures it" if self._is_affected(build) else "brings it in"
        if self._kind == "changed":
            effect = f"gives the output of {other.julia.version}"
        loaded = f"Loading {plural(count, 'definition')} of Julia {other.julia.version}"
        return f"{loaded} into {build.julia.version} {effect}."

    def _stopgap(self, working: dict[Build, frozenset[Key]]) -> str | None:
        """`working` has the sets that are known to change each build's verdict."""
        wanted = list(filter(self._may_need_a_cure, (self._old, self._new)))
        if working.keys().isdisjoint(wanted) and (found := self._confirmed(wanted[0])):
            working = {wanted[0]: found}
        written = [self._written(build, working[build]) for build in wanted if build in working]
        if len(written) == 2:
            version = self._new.julia.version
            self._notes.append(
                f"If the earlier output is the right one, {Path(written[1]).name} gives it in {version}."
            )
        if written and self._flags:
            self._notes.append(f"The stopgap needs {_UNCOMPILED}, since it cannot reach precompiled packages.")
        return written[0] if written else None

    def _written(self, build: Build, keys: frozenset[Key]) -> str:
        """Byte for byte what the runs that confirmed it have loaded."""
        file = self._out / f"stopgap-{slug(self._failing.reproducer)}-{slug(build.julia.version)}.jl"
        files.write_atomically(file, self._code(build, keys))
        return str(file)

    def _commits(self, keys: Iterable[Key]) -> list[Commit]:
        step, address = Step("reading Julia's history", _HISTORY_SECONDS), self._engine.settings.julia_repository
        changed = [(self._pair(key).statement, self._pair(key).other is not None) for key in sorted(keys)]
        try:
            git = self._engine.resolver.git.open(address, step, self._progress)
            commits = history.touching(git, self._old.julia, self._new.julia, changed)
        except Untestable as problem:
            self._notes.append(f"No commits are named, since {problem.cause.rstrip('.')}.")
            return []
        if commits is None:
            self._notes.append("No commits are named, since Julia's repository lacks one of the two builds.")
        return commits or []

    def _only_suspects(self) -> Explanation:
        scores, count = self._scores[self._old], len(self._scores[self._old])
        if self._is_spent or count > AT_ONCE:
            summary = (
                f"None of the best-ranked of the {count:,} definitions that differ explains it, within the budget."
            )
            self._notes.append("--explain-budget raises that.")
        elif self._doubts:
            summary = f"No set of the {count} definitions that differ is sure to explain it."
        else:
            summary = (
                f"No Julia definition explains it, of the {count} that differ. The change may be in C, in LLVM or in "
                "a library, or take more than a running Julia can load."
            )
            self._notes += self._new_calls()
        notes = [*self._doubts, *self._notes]
        suspects = [self._definition(key, with_diff=False) for key in list(scores)[:_SUSPECTS] if scores[key] > 0]
        return Explanation(confirmed=False, summary=summary, suspects=suspects, tests=self._tests, notes=notes)

    def _new_calls(self) -> list[str]:
        callers: dict[str, list[str]] = {}
        for key in self._scores[self._old]:
            for function in self._old.new_c_functions(key):
                callers.setdefault(function, []).append(self._pair(key).statement.name)
        return [
            f"The C function {function}, which no definition of Julia {self._old.julia.version} calls, is needed by "
            f"{', '.join(dict.fromkeys(names))}."
            for function, names in list(callers.items())[:_SUSPECTS]
        ]
