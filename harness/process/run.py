"""Running one command under limits. When this returns or raises, nothing that the command started is alive."""

import sys
import time
from pathlib import Path

from harness.base import interrupt
from harness.process.meter import Meter
from harness.process.model import Command, Ended, Limits, Tree, Usage
from harness.process.output import Frames, Pump, Sink

if sys.platform == "win32":
    from harness.process.windows import WindowsTree as PlatformTree
else:
    from harness.process.posix import PosixTree as PlatformTree

TICK = 0.05


def run(command: Command, limits: Limits, log: Sink, scan: Sink | None = None, dumps: Path | None = None) -> Ended:
    """`log` gets all output, and `scan` what the process printed before we interfered with it.

    With `dumps`, a hang is asked for its backtrace, and on Windows leaves a minidump in that folder.
    """
    interrupt.check()
    tree: Tree = PlatformTree(command)
    pump = Pump(tree.output, [log, scan] if scan else [log])
    frames, activity = Frames(), None
    try:
        meter = Meter(tree, limits)
        elapsed, last, limit = 0.0, time.monotonic(), None
        while (ended := tree.wait(TICK if limit is None else 0)) is None and limit is None:
            interrupt.check()
            # While we were suspended nobody drained the pipe, so that time is not held against the process.
            elapsed += min((now := time.monotonic()) - last, 2)
            last = now
            limit = meter.exceeded(elapsed, pump.total)
        if ended is None and limit != "memory" and dumps:
            from harness.process.diagnose import diagnose

            activity = meter.activity()
            pump.sinks = [log, frames.write]
            diagnose(tree, frames, log, dumps, run)
    finally:
        tree.end()
        pump.finish()
    interrupt.check()  # whatever told us to stop may have signalled the process too
    if ended is None:
        usage = Usage(elapsed, meter.cpu_seconds, meter.peak_memory)
        return Ended(None, usage, limit, activity, "\n".join(frames.lines))
    peak = max(ended.usage.peak_memory, meter.peak_memory)
    usage = Usage(ended.usage.seconds, max(ended.usage.cpu_seconds, meter.cpu_seconds), peak)
    over = limits.memory is not None and peak > limits.memory
    return Ended(ended.code, usage, "memory" if over else None, oom_killed=ended.oom_killed)
