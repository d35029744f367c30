"""Running one command, under limits or at the user's terminal. Afterwards, nothing that it started is alive."""

import signal
import subprocess
import time
from pathlib import Path

from msgspec.structs import replace

from harness.base import interrupt, verbose
from harness.process import sandbox
from harness.process.meter import Meter
from harness.process.model import Activity, Command, Ended, Hang, Limit, Limits, Tree, Usage
from harness.process.output import Frames, Pump, Sink
from harness.process.platform import PLATFORM

TICK = 0.05
_AFTER_CTRL_C = 6
"""Seconds for a backtrace."""


def run(
    command: Command,
    limits: Limits,
    log: Sink,
    scan: Sink | None = None,
    dumps: Path | None = None,
    *,
    is_echoed: bool = True,
) -> Ended:
    """`log` gets all output, and `scan` what the process printed before we interfered with it.

    With `dumps`, a hang or a run that Ctrl+C stops is asked for its backtrace,
    and on Windows leaves a minidump in that folder.
    """
    interrupt.check()
    verbose.command(command.argv)
    echo = verbose.Echo() if is_echoed and verbose.is_on() else None
    logs = [log, echo.write] if echo else [log]
    tree = PLATFORM.start(command)
    pump = Pump(tree.outputs, [*logs, scan] if scan else logs, command.apart or ())
    meter = Meter(tree, limits)
    frames = Frames()
    activity = None

    def ask_for_stacks(folder: Path) -> Activity:
        doing = meter.activity()
        pump.sinks = [*logs, frames.write]
        PLATFORM.ask_for_stacks(Hang(tree, doing == "spinning", frames, log, folder), run)
        return doing

    try:
        limit, elapsed = _wait(tree, meter, pump)
        ended = tree.wait(0)
        if ended is None and limit != "memory" and dumps:
            activity = ask_for_stacks(dumps)
    except KeyboardInterrupt:
        if dumps and interrupt.was_ctrl_c() and not frames.lines and tree.wait(0) is None:
            with interrupt.put_off(_AFTER_CTRL_C):
                ask_for_stacks(dumps)
        raise
    finally:
        tree.end()
        pump.finish()
        if echo:
            echo.finish()
        if command.confinement:
            for folder in command.confinement.writable:
                sandbox.remove_links_out_of(folder)
    interrupt.check()  # whatever told us to stop may have signalled the process too
    if ended is None:
        usage = Usage(elapsed, meter.cpu_seconds, meter.peak_memory)
        return Ended(None, usage, limit, activity, frames.text())
    peak = max(ended.usage.peak_memory, meter.peak_memory)
    usage = Usage(ended.usage.seconds, max(ended.usage.cpu_seconds, meter.cpu_seconds), peak)
    is_over = limits.memory is not None and peak > limits.memory
    return replace(ended, usage=usage, limit="memory" if is_over else None)


def _wait(tree: Tree, meter: Meter, pump: Pump) -> tuple[Limit | None, float]:
    """Until the command ends or passes a limit. Gives that limit, and the seconds that count against it."""
    elapsed = 0.0
    last = time.monotonic()
    lap = None
    while tree.wait(TICK) is None:
        interrupt.check()
        now = time.monotonic()
        # While we were suspended nobody drained the pipe, so that time is not held against the process.
        elapsed += min(now - last, 2)
        last = now
        if meter.limits.lap and (current := meter.limits.lap()) != lap:
            elapsed, lap = 0.0, current
            meter.restart()
        if limit := meter.exceeded(elapsed, pump.total):
            return limit, elapsed
    return None, elapsed


def run_at_the_terminal(command: Command) -> int:
    """Gives its exit status, as a shell would. Meanwhile Ctrl+C is the command's."""
    verbose.command(command.argv)
    argv = command.argv
    env = command.env
    confinement = command.confinement
    if confinement:
        argv = [*sandbox.CONFINE, str(command.folder), *argv]
        env = sandbox.launcher(confinement, env)
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # an ignored signal would be so for the command too
    try:
        code = subprocess.call(argv, env=env, cwd=command.folder)
    finally:
        signal.signal(signal.SIGINT, previous)
        if confinement:
            for folder in confinement.writable:
                sandbox.remove_links_out_of(folder)
    return 128 - code if code < 0 else code
