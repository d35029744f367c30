"""Running one Julia process of a cell, and judging it."""

import os
from pathlib import Path

from msgspec.structs import replace

from harness.base.text import one_line, printable, redact
from harness.matrix.model import Phase
from harness.process.model import Command, Limits
from harness.process.run import run
from harness.process.step import Step
from harness.runner import staging
from harness.runner.launch import Sandbox
from harness.verdict.evidence import NO_BACKTRACE
from harness.verdict.judge import Finding, judge
from harness.verdict.scan import Scanner


def watch(
    step: Step, box: Sandbox, phase: Phase, command: Command, staged: staging.Staged, earlier: str = ""
) -> Finding:
    """`earlier` is output from before, which the bug's `match` sees too. Minidumps land in the scratch folder."""
    reproducer = box.cell.reproducer
    timeout, budget = (reproducer.timeout, reproducer.budget) if phase == "run" else (step.remaining(), None)
    scanner = Scanner(reproducer.bug.match, earlier.encode())
    limits = Limits(timeout, reproducer.idle_timeout, reproducer.memory)
    ended = run(command, limits, step.log.write, scanner.feed, box.scratch)
    step.count(ended.usage)
    finding = judge(reproducer.bug, phase, ended, scanner, staged.script.name, budget)
    if finding.outcome != "pass" and not (finding.verdict == "reproduced" and reproducer.bug.match):
        if name := staging.undeclared_file(finding.evidence, box.work, staged.root):
            finding = untestable(finding, f"the script reads {name}, which was not copied. Add it to 'files'.")
        elif "No space left on device" in finding.evidence or "ENOSPC" in finding.evidence:
            finding = untestable(finding, f"the disk that holds {step.store.root} is full. Free some space.")
    if ended.activity and (dumps := sorted(path.name for path in box.scratch.glob("*.dmp"))):
        note = f"The threads' stacks are in the minidump in the cell's folder: {', '.join(dumps)}."
        finding = replace(finding, evidence=finding.evidence.replace(NO_BACKTRACE, note))
    return replace(
        finding, reason=one_line(_local(finding.reason, box.work)), evidence=_local(finding.evidence, box.work)
    )


def untestable(finding: Finding, reason: str) -> Finding:
    return replace(finding, verdict="untestable", reason=reason, outcome=None, signature=None)


def _local(text: str, work: Path) -> str:
    """Without the scratch folder's name, which Julia may shorten with `~`."""
    prefix, home = f"{work}{os.sep}", os.path.expanduser("~")
    short = f"~{prefix.removeprefix(home)}" if prefix.startswith(home) else prefix
    return printable(redact(text.replace(prefix, "").replace(short, "")))
