"""One run of a cell, with the facts that keep a failure of set-up from passing for the bug."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base.text import printable, redact, spellings
from harness.julia import internals
from harness.matrix.model import By, Phase
from harness.process.model import Ended, Limits
from harness.process.step import Step
from harness.runner import observers, outside_files, staging
from harness.runner.engine import Engine
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.recipe import Recipe
from harness.runner.staging import Staged
from harness.runner.workspace import Patching, Workspace
from harness.verdict import denials, testsets
from harness.verdict.evidence import NO_BACKTRACE, Account
from harness.verdict.observation import BareStart, Observation, OutputContext, SetupError, observe
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.runner.stack.schedule import Made

_SHORT_TIMEOUT = 3
_NO_ROOM = 64 * 1024
# These have the same numbers on Linux and macOS.
_SIGNALS = {-24: "CPU time (ulimit -t)", -25: "file size (ulimit -f)"}
_BANNERS = {"CPU time limit exceeded": -24, "File size limit exceeded": -25}


class Attempt:
    """Raises `Broken` if the fault lies with the Julia."""

    def __init__(self, engine: Engine, recipe: Recipe, host: ScriptHost, workspace: Workspace, staged: Staged) -> None:
        self._engine = engine
        self._recipe = recipe
        self._host = host
        self._workspace = workspace
        self._staged = staged

    def after_precompiling(self, made: "Made", step: Step) -> Observation | None:
        """What went wrong, if anything did. A unit's output counts alike whether it was made now or long ago."""
        failure = made.failure
        source = self._source("precompile")
        if failure and failure.is_of_the_build:
            # Pkg's own words, which a report of this failure has.
            scanner = Scanner(source, self._recipe.match, f"ERROR: Error building `{failure.part.name}`: \n".encode())
        else:
            scanner = Scanner(source, self._recipe.match)
            for unit in made.units:
                printed = unit.output()
                scanner.feed(printed)
                step.log.write(printed)
        if failure:
            scanner.feed(failure.attempted.output)
            step.log.write(failure.attempted.log)
        seen = self._read("precompile", failure.attempted.ended if failure else Ended(0), scanner)
        if seen.outcome == "pass":
            return None
        seen = self._with_testsets(seen)
        if failure is None:
            return seen
        if failure.is_of_the_build:
            return replace(seen, failed_build=failure.part.name)
        output = step.log.text()
        for name in self._host.packages().keys() - self._recipe.packages.keys():
            if f"Failed to precompile {name}" in output:
                return replace(seen, broken_host=f"{self._host.title}'s {name}")
        if "Failed to precompile" in output:
            return seen
        return replace(seen, bare_start=self._bare_start(seen))

    def run_script(self, built: "Environment | None", step: Step, earlier: str, by: By | None) -> Observation:
        """`earlier` is output from before, which the bug's `match` sees too."""
        workspace, script = self._workspace, self._staged.script
        manifest = (workspace.project / "Manifest.toml").read_bytes() if built else b""
        patching = Patching(workspace, self._recipe.patch)
        seen = self._with_testsets(self._watch(step, earlier, by, patching))
        if built:
            from harness.runner.drift import swapped_package

            seen = replace(seen, swapped_package=swapped_package(self._recipe, built, workspace, manifest))
        if not self._host.has_started(workspace):
            seen = replace(seen, unstarted_host=self._host.title)
        if patching.has_failed:
            return replace(seen, setup_error=SetupError(f"the patch did not load: {seen.summary}"))
        if self._recipe.patch or seen.outcome in ("pass", "slow") or f"{script.name}:" in seen.account.evidence:
            return seen
        return replace(seen, bare_start=self._bare_start(seen))

    def _watch(self, step: Step, earlier: str, by: By | None, patching: Patching) -> Observation:
        recipe = self._recipe
        workspace = self._workspace
        source = self._source("run")
        observer = observers.observer_for(by, self._engine, workspace, self._staged)
        command = observer.command(self._host, workspace.work / self._staged.script, recipe.limits.timeout)
        scanner = Scanner(source, recipe.match, earlier.encode())
        for_expect = Scanner(source, recipe.expect, is_of_a_right_run=True)

        def scan(data: bytes) -> None:
            scanner.feed(data)
            if recipe.expect:
                for_expect.feed(data)

        limits = replace(
            recipe.limits, excused=lambda: observer.excused_seconds(recipe.limits.timeout) + patching.seconds()
        )
        ended = self._engine.launch(command, limits, step.log.write, scan, workspace.root)
        step.count(ended.usage)
        own_seconds = observer.own_seconds() + patching.seconds()
        ended = replace(ended, usage=replace(ended.usage, seconds=max(0, ended.usage.seconds - own_seconds)))
        return observer.completed(self._read("run", ended, scanner, for_expect), step.log)

    def _with_testsets(self, seen: Observation) -> Observation:
        if not self._recipe.test:
            return seen
        notes = self._source("run").local(self._host.testset_notes(self._workspace))
        ending = None if seen.outcome in ("pass", "slow") else seen.account
        tests, running = testsets.read(
            redact(self._engine.secrets.mask(notes)), ending, has_failed=self._host.is_enclosed
        )
        account = seen.account
        if running:
            account = replace(account, headline=f"{account.headline}, in the testset '{running[0]}'")
        return replace(seen, tests=tuple(tests), account=account)

    def _read(self, phase: Phase, ended: Ended, scanner: Scanner, for_expect: Scanner | None = None) -> Observation:
        engine = self._engine
        recipe = self._recipe
        workspace = self._workspace
        source = self._source(phase)
        budget = recipe.budget if phase == "run" else None
        reading = OutputContext(source, engine.secrets, recipe.signature, budget, recipe.is_a_crash, for_expect)
        seen = observe(phase, ended, scanner, reading, self._host.caught_errors(workspace))
        if ended.code != 0 and (unfit := internals.unfit(scanner.tail)):
            return replace(seen, setup_error=SetupError(str(unfit)))
        output = "\n".join([*scanner.reports, scanner.tail])
        seen = replace(seen, withheld=tuple(denials.missed_variables(output, workspace.inherited.withheld)))
        if workspace.sandbox:
            code = self._staged.code if phase == "run" else ""
            denial = workspace.sandbox.denial_in(engine.secrets.mask(source.local(output)), code, workspace.root)
            seen = replace(seen, denial=denial)
        if seen.outcome == "pass":
            return replace(seen, printed=self._as_shown(seen.printed, source))
        account = self._as_shown(seen.account, source)
        if seen.outcome == "error":
            seen = self._with_missing_files(seen, account.evidence.partition("Stacktrace:")[0])
        limit = limit_reached(ended, account.evidence, workspace.root, engine.store.root)
        return replace(seen, account=account, timeout=recipe.limits.timeout, limit_reached=limit)

    def _with_missing_files(self, seen: Observation, message: str) -> Observation:
        """Those that its error names, and that it would have found in the user's own folders."""
        staged, work = self._staged, self._workspace.work
        uncopied, outside = None, None
        if not self._recipe.test:
            lacks_a_file = seen.flaw is not None and seen.flaw.kind == "file"
            uncopied = staging.uncopied_file(message, work, staged, lacks_a_file=lacks_a_file)
        elif seen.phase == "run" and staged.original:
            outside = outside_files.in_an_error(message, work, staged.original)
        outside = outside or outside_files.above_a_copy(message, staged.checkouts)
        return replace(seen, uncopied_file=uncopied, outside_file=outside)

    def _source(self, phase: Phase) -> ScriptSource:
        staged = self._staged
        folders = spellings(f"{self._workspace.work}{os.sep}")
        if phase != "run":  # the script has not begun, so its text explains nothing
            return ScriptSource(str(staged.script), folders=folders, checkouts=tuple(staged.checkouts))
        return ScriptSource(
            str(staged.script),
            staged.text,
            staged.included,
            folders,
            at_the_repl=self._host.is_interactive,
            files=staged.files,
            checkouts=tuple(staged.checkouts),
        )

    def _as_shown(self, account: Account, source: ScriptSource) -> Account:
        headline = source.local(account.headline)
        evidence = source.local(account.evidence)
        if dumps := sorted(path.name for path in self._workspace.root.glob("*.dmp")):
            note = f"The threads' stacks are in the minidump in the cell's folder: {', '.join(dumps)}."
            evidence = evidence.replace(NO_BACKTRACE, note)
        return replace(account, headline=headline, evidence=printable(redact(evidence)))

    def _bare_start(self, seen: Observation) -> BareStart:
        """Nothing shows that Julia got as far as the script. See whether it starts at all with these flags."""
        timeout, has_hung = self._recipe.limits.timeout, seen.outcome == "hang"
        if seen.outcome == "out-of-memory" or (has_hung and timeout > _SHORT_TIMEOUT):
            return "untried"
        self._workspace.work.mkdir(exist_ok=True)  # the script may have removed it
        limits = Limits(timeout if has_hung else 60)
        ended = self._engine.launch(self._workspace.julia_command("-e", ""), limits, lambda _: None, None, None)
        if has_hung:
            return "too-slow" if ended.code is None else "works"
        if ended.code == 0:
            return "works"
        self._engine.julias.check(self._workspace.julia)
        return "fails"


def limit_reached(ended: Ended, evidence: str, scratch: Path, store: Path) -> str | None:
    """A full disk need not say so: a mapped file then gives a bus error, and a cut file gives anything."""
    if shutil.disk_usage(scratch).free < _NO_ROOM:
        return f"the disk that holds {store} is full. Free some space."
    codes = [ended.code, *(code for banner, code in _BANNERS.items() if banner in evidence)]
    for code, limit in _SIGNALS.items():
        if code in codes:
            return f"the run reached this machine's limit on {limit}. Raise that."
    return None
