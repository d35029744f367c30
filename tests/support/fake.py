"""A runner that needs no Julia: an installer that installs nothing, and a launcher that plays the process.

The "Julia" scripts of these tests are Python, with the names in `_vocabulary`. Everything else is the real product.
"""

import contextlib
import io
import random
import subprocess
from pathlib import Path

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import digest
from harness.cli import main
from harness.julia.model import Julia, Offer
from harness.matrix import versions
from harness.process import sandbox
from harness.process.model import Ended, Usage
from harness.runner.engine import Engine
from support import outlines
from support.project import Project

RELEASES = ["1.9.4", "1.10.0", "1.10.1", "1.10.2", "1.10.3", "1.10.4", "1.12.5"]


class FakeInstaller:
    def __init__(self):
        self.channels = {version: version for version in RELEASES} | {"release": "1.10.4", "1.10": "1.10.4"}
        self.failing = set()

    def get(self, name, step, progress):
        if name in self.failing or name not in self.channels:
            raise Untestable(f"no Julia {name} can be had")
        version = self.channels[name]
        bindir = f"/julias/{version}/bin"
        return Julia(f"{bindir}/julia", version, "juliaup", f"commit-{version}", bindir, fingerprint=digest([]))

    def offer(self, step, progress):
        return Offer(self, "juliaup", list(self.channels))


class _Ends(Exception):
    def __init__(self, ended, output=""):
        self.ended, self.output = ended, output


class FakeLauncher:
    def __init__(self):
        self.chance = random.Random(0)
        self.ran = []
        """The Julia version of each run of a script."""
        self.commands = []

    def __call__(self, command, limits, log, scan, dumps):
        program, *arguments = command.argv
        if "-e" in arguments:
            return Ended(0)
        if any(word.endswith("outline.jl") for word in arguments):
            Path(arguments[-1]).write_text(outlines.outline(Path(arguments[-2]).read_bytes()))
            return Ended(0)
        version, script, printed = Path(program).parts[-3], Path(arguments[-1]), []
        script = Path(command.env.get("JLREPRO_MEASURE_SCRIPT", script))
        self.ran.append(version)
        self.commands.append(command)
        names = self._vocabulary(version, command, limits, script, printed)
        ended = Ended(0, Usage(0.1))
        try:
            exec(script.read_text("utf-8"), names)
        except NameError as error:
            printed.append(_error(f"UndefVarError: `{error.name}` not defined", script))
            ended = Ended(1, Usage(0.1))
        except _Ends as end:
            printed.append(end.output)
            ended = end.ended
        for sink in (log, scan, *(command.apart or ())[:1]):
            sink("".join(printed).encode())
        return ended

    def _vocabulary(self, version, command, limits, script, printed):
        def end(ended, output=""):
            raise _Ends(ended, output)

        def press_ctrl_c():
            raise KeyboardInterrupt

        def wait_for_an_interrupt():
            while True:
                interrupt.sleep(0.01)

        def costs(value, line=1):
            """Nanoseconds or bytes, as the driver reports them."""
            facts = f"line {line},macro @time,passes 1,samples {value:.0f},count 1,compiling 0,problem ,standing final,"
            if report := command.env.get("JLREPRO_MEASURE_REPORT"):
                Path(report).write_text(facts.replace(",", "\0"))

        return {
            "costs": costs,
            "chance": self.chance,
            "TIMEOUT": limits.timeout,
            "VERSION": version,
            "ENV": command.env,
            "FLAGS": command.argv[1:-2],
            "TIMES": self.ran.count(version),
            "WORK": command.folder,
            "before": lambda other: not versions.at_least(version, other),
            "println": lambda text: printed.append(f"{text}\n"),
            "error": lambda message: end(Ended(1, Usage(0.1)), _error(message, script)),
            "crash": lambda: end(Ended(-11, Usage(0.1)), "\nsignal (11): Segmentation fault\n"),
            "hang": lambda: end(Ended(None, Usage(limits.timeout), "timeout", "blocked")),
            "press_ctrl_c": press_ctrl_c,
            "wait_for_an_interrupt": wait_for_an_interrupt,
        }


def _error(message, script):
    return f"ERROR: LoadError: {message}\nStacktrace:\n [1] top-level scope\n   @ {script}:1\n"


class FakeProject(Project):
    """Its commands run in this process."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder)
        self.installer, self.launcher = FakeInstaller(), FakeLauncher()
        self._monkeypatch = monkeypatch
        monkeypatch.chdir(self.path)
        monkeypatch.setattr(sandbox, "what_is_lacking", lambda: None)  # the launcher confines nothing, on any system
        monkeypatch.setattr(
            Engine, "of", lambda settings: Engine(settings, Store(settings.home), self.installer, self.launcher)
        )

    def jlrepro(self, *words, status=0, **env):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with self._monkeypatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.setattr("os.environ", self.env | {name: str(value) for name, value in env.items()})
            code = main([str(word) for word in words])
        done = subprocess.CompletedProcess(words, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert status is None or code == status, f"exit {code}\n{done.stdout}\n{done.stderr}"
        return done
