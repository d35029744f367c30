"""One run of a cell, with the facts that keep a failure of set-up from passing for the bug."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import printable, redact
from harness.matrix.model import Phase
from harness.process.model import Command, Limits
from harness.process.step import Step
from harness.runner import staging
from harness.runner.engine import Engine
from harness.runner.hosts import HOSTS
from harness.runner.recipe import Recipe
from harness.runner.staging import Staged
from harness.runner.workspace import Workspace
from harness.verdict.evidence import NO_BACKTRACE, Account
from harness.verdict.observation import BareStart, Observation, observe
from harness.verdict.scan import Scanner

if TYPE_CHECKING:
    from harness.packages.environment import Environment

_SHORT_TIMEOUT = 3


class Attempt:
    """Raises `Broken` if the fault lies with the Julia."""

    def __init__(self, engine: Engine, recipe: Recipe, workspace: Workspace, staged: Staged) -> None:
        self._engine = engine
        self._recipe = recipe
        self._host = HOSTS[recipe.host]
        self._workspace = workspace
        self._staged = staged

    def precompile(self, built: "Environment", step: Step, progress: Progress) -> Observation | None:
        """What went wrong, if anything did."""
        from harness.runner.precompile import Precompiler

        def watch(command: Command) -> Observation:
            limits = replace(self._recipe.limits, timeout=step.deadline.remaining())
            return self._watch("precompile", command, limits, step, step.log.text())

        seen = Precompiler(self._engine.store, self._workspace, built, watch).run(self._recipe, step, progress)
        if seen is None:
            return None
        output = step.log.text()
        for name in self._host.packages().keys() - self._recipe.packages.keys():
            if f"Failed to precompile {name}" in output:
                return replace(seen, broken_host=f"{self._host.title}'s {name}")
        if "Failed to precompile" in output:
            return seen
        return replace(seen, bare_start=self._bare_start(seen))

    def run_script(self, step: Step, earlier: str) -> Observation:
        """`earlier` is output from before, which the bug's `match` sees too."""
        workspace, script = self._workspace, self._staged.script
        command = self._host.command(workspace, workspace.work / script)
        seen = self._watch("run", command, self._recipe.limits, step, earlier)
        if not self._host.has_started(workspace):
            return replace(seen, unstarted_host=self._host.title)
        if seen.outcome in ("pass", "slow") or f"{script.name}:" in seen.account.evidence:
            return seen
        return replace(seen, bare_start=self._bare_start(seen))

    def _watch(self, phase: Phase, command: Command, limits: Limits, step: Step, earlier: str) -> Observation:
        workspace, staged = self._workspace, self._staged
        scanner = Scanner(self._recipe.match, earlier.encode())
        ended = self._engine.launch(command, limits, step.log.write, scanner.feed, workspace.root)
        step.count(ended.usage)
        seen = observe(phase, ended, scanner, staged.script.name, self._recipe.budget if phase == "run" else None)
        evidence = seen.account.evidence
        is_full = "No space left on device" in evidence or "ENOSPC" in evidence
        return replace(
            seen,
            account=self._as_shown(seen.account),
            timeout=self._recipe.limits.timeout,
            uncopied_file=staging.uncopied_file(evidence, workspace.work, staged.root),
            full_disk=str(self._engine.store.root) if is_full else None,
        )

    def _as_shown(self, account: Account) -> Account:
        work, evidence = self._workspace.work, account.evidence
        if dumps := sorted(path.name for path in self._workspace.root.glob("*.dmp")):
            note = f"The threads' stacks are in the minidump in the cell's folder: {', '.join(dumps)}."
            evidence = evidence.replace(NO_BACKTRACE, note)
        return replace(account, headline=_local(account.headline, work), evidence=_local(evidence, work))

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


def _local(text: str, work: Path) -> str:
    """Without the scratch folder's name, which Julia may shorten with `~`."""
    prefix, home = f"{work}{os.sep}", os.path.expanduser("~")
    text = text.replace(prefix, "")
    if prefix.startswith(home):
        text = text.replace(f"~{prefix.removeprefix(home)}", "")
    return printable(redact(text))
