"""One run of a cell's script, with the checks that keep a failure of set-up from passing for the bug."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base import files
from harness.base.text import duration
from harness.julia import build
from harness.process.model import Limits
from harness.process.run import run
from harness.process.step import Step
from harness.runner.launch import Sandbox
from harness.runner.staging import Staged
from harness.runner.steps import Steps
from harness.runner.watch import untestable, watch
from harness.verdict.judge import Finding, most_telling

if TYPE_CHECKING:
    from harness.packages.environment import Environment

_SHORT_TIMEOUT = 3


def attempt(box: Sandbox, built: "Environment | None", staged: Staged, copy: Path, steps: Steps) -> Finding:
    """`copy` holds the staged files. Raises `Broken` if the fault lies with the Julia."""
    files.copy_tree(copy, box.work)
    early, earlier = None, ""
    if built:
        from harness.runner.precompile import precompile

        step = steps.begin("precompile")
        box.use(step.store, built)
        early, earlier = precompile(step, box, built, staged), step.log.text()
        hosts_own = box.cell.host == "juliacall" and "PythonCall" not in box.cell.packages
        if early and hosts_own and "Failed to precompile PythonCall" in earlier:
            return untestable(early, f"juliacall's PythonCall does not precompile: {early.reason}")
        # After an internal error the caches are there, and the bug may still be to come.
        if early and (early.outcome != "internal-error" or early.verdict == "reproduced"):
            return early if "Failed to precompile" in earlier else _if_it_starts(step, box, early)
    step = steps.begin("run")
    finding = watch(step, box, "run", box.script_command(staged.script), staged, earlier)
    if box.cell.host == "juliacall" and not box.host_started.exists():
        if not (finding.verdict == "reproduced" and box.cell.reproducer.bug.match):
            last = finding.evidence.strip().rpartition("\n")[2]
            return untestable(
                finding, f"juliacall did not start: {last if 'exit status' in finding.reason else finding.reason}"
            )
    elif finding.outcome not in ("pass", "slow") and f"{staged.script.name}:" not in finding.evidence:
        finding = _if_it_starts(step, box, finding)
    return most_telling([finding, early]) if early else finding


def _if_it_starts(step: Step, box: Sandbox, finding: Finding) -> Finding:
    """Nothing shows that Julia got as far as the script. See whether it starts at all with these flags."""
    reproducer = box.cell.reproducer
    hung = finding.outcome == "hang"
    if (hung and reproducer.timeout > _SHORT_TIMEOUT) or finding.outcome in (None, "out-of-memory"):
        return finding
    box.work.mkdir(exist_ok=True)
    control = run(box.command("-e", ""), Limits(reproducer.timeout if hung else 60), lambda _: None)
    if hung and control.code is None:
        return untestable(finding, f"Julia needs more than the timeout of {duration(reproducer.timeout)} just to start")
    if control.code == 0 or hung:
        return finding
    build.start(Step("install", 200, step.store, step.progress), Path(box.julia.executable), box.julia.source)
    if finding.verdict == "reproduced" and (reproducer.bug.match or finding.outcome != "error"):
        return finding
    said = finding.reason.partition("; ")[0]
    return replace(finding, verdict="other", reason=f"Julia does not start with these flags and env ({said})")
