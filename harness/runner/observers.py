"""What a run takes note of, so that its cell can be compared with others: its output, or a measure."""

from pathlib import Path

from msgspec.structs import replace

from harness.base.text import redact, size, spellings
from harness.compare import masks
from harness.matrix.model import By, Measure
from harness.process.model import Command
from harness.process.output import Log
from harness.runner import measuring
from harness.runner.engine import Engine
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.staging import Staged
from harness.runner.workspace import Workspace
from harness.verdict.observation import Observation

MAX_OUTPUT = 4_000_000


class Observer:
    """That of a plain run. It costs the run nothing, and is good only for a hint that outputs differ."""

    def __init__(self, engine: Engine, workspace: Workspace, staged: Staged) -> None:
        self._engine = engine
        self._workspace = workspace
        self._staged = staged

    def command(self, host: ScriptHost, script: Path, timeout: float) -> Command:
        return host.command(self._workspace, script)

    def own_seconds(self) -> float:
        """That it added to the run."""
        return 0

    def excused_seconds(self, timeout: float) -> float:
        return 0

    def completed(self, seen: Observation, log: Log) -> Observation:
        if seen.outcome != "pass":
            return seen
        return replace(seen, output=self._comparable(masks.without_logs(log.text())))

    def _comparable(self, text: str) -> str:
        may_time = bool(self._workspace.shared_depots) or masks.has_a_timing(self._staged.code)
        text = self._engine.secrets.mask(text)
        version = self._workspace.julia.version
        return masks.comparable(text, self._folders(), version, may_time=may_time)

    def _folders(self) -> list[str]:
        julia = self._workspace.julia
        roots = (self._workspace.root, self._engine.store.root, julia.prefix, Path(julia.executable).parent)
        # A Julia in /usr shares its folders with all else.
        return [spelling for root in roots if len(root.parts) > 2 for spelling in spellings(str(root))]


class OutputObserver(Observer):
    def __init__(self, engine: Engine, workspace: Workspace, staged: Staged) -> None:
        super().__init__(engine, workspace, staged)
        self._printed, self._errors = Log(MAX_OUTPUT // 2), Log()

    def command(self, host: ScriptHost, script: Path, timeout: float) -> Command:
        return replace(super().command(host, script, timeout), apart=(self._printed.write, self._errors.write))

    def completed(self, seen: Observation, log: Log) -> Observation:
        if seen.outcome not in ("pass", "slow"):
            return seen
        if not self._printed.is_whole:
            problem = f"it printed over {size(MAX_OUTPUT)}, too much to compare. Print a part, or a checksum."
            return replace(seen, incomparable=problem)
        text = redact(self._printed.data().decode(errors="backslashreplace"))
        lines = text.removesuffix("\n") + "\n"
        errors = redact(self._errors.text())
        output = self._comparable(lines + masks.infos(errors) if "@info" in self._staged.code else text)
        everything = self._engine.secrets.mask(lines + masks.in_one_form(errors))
        work = spellings(str(self._workspace.work))
        version = self._workspace.julia.version
        return replace(seen, output=output, full_output=masks.barely_masked(everything, work, self._folders(), version))


class MeasureObserver(Observer):
    def __init__(self, engine: Engine, workspace: Workspace, staged: Staged, measure: Measure) -> None:
        super().__init__(engine, workspace, staged)
        self._measure = measure

    def command(self, host: ScriptHost, script: Path, timeout: float) -> Command:
        command = host.command(self._workspace, script if host.is_interactive else measuring.START)
        return replace(command, env=command.env | measuring.variables(self._measure, self._workspace, script, timeout))

    def own_seconds(self) -> float:
        return measuring.own_seconds(self._workspace)

    def excused_seconds(self, timeout: float) -> float:
        return measuring.excused_seconds(self._workspace, timeout)

    def completed(self, seen: Observation, log: Log) -> Observation:
        measured = measuring.read(self._measure, self._workspace, self._staged.text, seen, self._engine.secrets)
        # A script that fails has its own verdict, measured or not.
        has_only_that_problem = measured.is_ours or seen.outcome in ("pass", "slow")
        return replace(seen, measured=measured, incomparable=measured.problem if has_only_that_problem else None)


def observer_for(by: By | None, engine: Engine, workspace: Workspace, staged: Staged) -> Observer:
    if by is None:
        return Observer(engine, workspace, staged)
    if by == "output":
        return OutputObserver(engine, workspace, staged)
    return MeasureObserver(engine, workspace, staged, by)
