"""A runner that needs no Julia: an installer that installs nothing, a resolver that takes the newest version that is
asked for, and a launcher that plays the process.

The "Julia" scripts of these tests are Python, with the names in `_Process.vocabulary`. All else is the real product.
"""

import contextlib
import io
import random
import re
import subprocess
import threading
import zlib
from pathlib import Path
from typing import NamedTuple

from harness.base import files, interrupt, toml
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import digest
from harness.cli import main
from harness.julia.model import Julia, Offer
from harness.matrix import versions
from harness.packages import environment, registry, snapshots
from harness.packages.environment import Environment, Package
from harness.packages.resolver import Resolver
from harness.process import sandbox
from harness.process.model import Ended, Usage
from harness.runner.engine import Engine
from harness.runner.one_run import OneRun
from harness.triage.displays import PRELUDE
from support import outlines
from support.project import Project
from support.registry import STANDARD, uuid_of

RELEASES = ["1.9.4", "1.10.0", "1.10.1", "1.10.2", "1.10.3", "1.10.4", "1.12.5"]
_SIGNALS = {4: "Illegal instruction", 6: "Aborted", 11: "Segmentation fault"}
_PROMPT = "julia> "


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


def _resolve(resolver, request, step, progress):
    """From a real registry, whose bounds it ignores. A standard library has its Julia's version."""
    states = resolver.snapshots.of(request.registries, request.as_of, lambda: request.julia, step, progress)
    pins = {name: entry.version for name, entry in (request.base.entries or {}).items()}
    pins |= {name: spec.version for name, spec in request.packages.items()}
    direct = list(dict.fromkeys([*request.base.deps, *request.packages]))
    names, packages, store = list(direct), {}, resolver._store
    for name in names:
        if name in STANDARD:
            continue
        with store.scratch() as scratch:
            (known,) = snapshots.read(states, [name], scratch, step, progress)
        releases = registry.releases([known], name)
        version = pins.get(name) or next(reversed(registry.usable(releases)), None)
        if version not in releases:
            raise Untestable(f"there is no {name} {version}")
        needs = tuple(known.table(uuid_of(name), "Deps")[version])
        names += [need for need in needs if need not in names]
        tree = releases[version]["git-tree-sha1"]
        packages[name] = Package(uuid_of(name), version, f"downloads/{tree}", needs, tree=tree)

    standard = {name: request.julia.version for name in names if name in STANDARD}
    name = digest(request.julia.version, direct, sorted(packages.items()))
    built = Environment(name, request.julia.version, tuple(direct), packages, standard=standard)
    entries = {
        name: [{"uuid": package.uuid, "version": package.version, "git-tree-sha1": package.tree}]
        for name, package in packages.items()
    }
    manifest = {"julia_version": request.julia.version, "manifest_format": "2.0", "deps": entries}
    project = {"deps": {name: uuid_of(name) for name in direct}}
    for file, table in zip(environment.TOML_FILES, (project, manifest), strict=True):
        files.write_atomically(built.folder(store) / file, toml.text(table))
    return built


def _run_without_compiling(run, built, settles):
    with run._workspace() as workspace:
        files.copy_tree(built.folder(run._engine.store), workspace.project)
        return run._run_script(workspace, "")


class _Ends(Exception):
    def __init__(self, ended, output=""):
        self.ended, self.output = ended, output


class Launched(NamedTuple):
    version: str
    script: str
    timeout: float
    has_hung: bool


class _Process:
    def __init__(self, launcher, command, limits, script):
        self.launcher, self.command, self.limits, self.script = launcher, command, limits, script
        self.version = Path(command.argv[0]).parts[-3]
        text = script.read_text("utf-8")
        self.code, self.gives_contents = text.removeprefix(PRELUDE), text.startswith(PRELUDE)
        self.seconds = 0.1
        self.output = []
        """Each piece, after the number of its stream."""

    def run(self):
        try:
            self._evaluate(self.code, self.vocabulary())
        except _Ends as end:
            self.output.append((2, end.output))
            return end.ended
        return Ended(0, Usage(self.seconds))

    def run_at_the_repl(self, errors):
        errors.touch()
        names = self.vocabulary()
        for line in _typed(self.code):
            try:
                self._evaluate(line, names, displays=True)
            except _Ends as end:
                self.output.append((1, end.output))
                if end.ended.code != 1:
                    return end.ended
                errors.write_text(f"{errors.read_text()}{end.output}\0")
        return Ended(0, Usage(self.seconds))

    def _evaluate(self, code, names, displays=False):
        try:
            if displays and not re.match(r"if |\w+ = |#", code):
                if (value := eval(code.removesuffix(";"), names)) is not None and not code.endswith(";"):
                    self.display(value)
            else:
                exec(code, names)
        except NameError as problem:
            self.error(f"UndefVarError: `{problem.name}` not defined")

    def println(self, text):
        self.output.append((1, f"{text}\n"))

    def display(self, value):
        """From 1.12 on, a list has other brackets."""
        if self.gives_contents:
            self.println("contents " + "".join(chr(97 + int(digit)) for digit in str(zlib.crc32(repr(value).encode()))))
        elif isinstance(value, list) and versions.at_least(self.version, "1.12"):
            self.println(tuple(value))
        else:
            self.println(value)

    def error(self, message):
        report = f"ERROR: LoadError: {message}\nStacktrace:\n [1] top-level scope\n   @ {self.script}:1\n"
        raise _Ends(Ended(1, Usage(self.seconds)), report)

    def crash(self, signal=11, function=None):
        trace = f"in expression starting at {self.script}:1\n{function} at gf.c:1\n" if function else ""
        raise _Ends(Ended(-signal, Usage(self.seconds)), f"\nsignal ({signal}): {_SIGNALS[signal]}\n{trace}")

    def hang(self):
        raise _Ends(Ended(None, Usage(self.limits.timeout), "timeout", "blocked"))

    def sleep(self, seconds):
        self.seconds += seconds
        if self.seconds > self.limits.timeout:
            self.hang()

    def costs(self, value, line=1):
        """Nanoseconds or bytes, as the driver reports them."""
        facts = f"line {line},macro @time,passes 1,samples {value:.0f},count 1,compiling 0,problem ,standing final,"
        if report := self.command.env.get("JLREPRO_MEASURE_REPORT"):
            Path(report).write_text(facts.replace(",", "\0"))

    def vocabulary(self):
        manifest = Path(self.command.env["JULIA_PROJECT"], "Manifest.toml")
        entries = toml.manifest_entries(manifest) if manifest.exists() else {}
        return {
            **{
                name: getattr(self, name) for name in ("println", "display", "error", "crash", "hang", "sleep", "costs")
            },
            "chance": self.launcher.chance,
            "TIMEOUT": self.limits.timeout,
            "VERSION": self.version,
            "PACKAGES": {name: entry["version"] for name, entry in entries.items()},
            "ENV": self.command.env,
            "FLAGS": self.command.argv[1:-2],
            "TIMES": self.launcher.ran.count(self.version),
            "WORK": self.command.folder,
            "before": lambda other: not versions.at_least(self.version, other),
            "warn": lambda text: self.output.append((2, f"[ Warning: {text}\n")),
            "press_ctrl_c": _press_ctrl_c,
            "end_the_budget": self.launcher.end_the_budget,
            "wait_for_an_interrupt": _wait_for_an_interrupt,
        }


def _press_ctrl_c():
    raise KeyboardInterrupt


def _wait_for_an_interrupt():
    while True:
        interrupt.sleep(0.01)


def _typed(text):
    lines = [line for line in text.split("\n") if line.strip()]
    return [line.removeprefix(_PROMPT) for line in lines if line.startswith(_PROMPT) or _PROMPT not in text]


class FakeLauncher:
    def __init__(self):
        self.chance = random.Random(0)
        self.ran = []
        """The Julia version of each run of a script."""
        self.launched = []
        self.commands = []
        self.stop_after = None
        """After so many runs, a triage's budget ends, and any other command is interrupted."""
        self.is_interrupted = False
        """A triage is then interrupted too."""
        self.budget = None

    def __call__(self, command, limits, log, scan, dumps):
        arguments = command.argv[1:]
        is_at_the_repl = any(word.endswith("repl.jl") for word in arguments)
        if "-e" in arguments and not is_at_the_repl:
            return Ended(0)
        if any(word.endswith("outline.jl") for word in arguments):
            Path(arguments[-1]).write_text(outlines.outline(Path(arguments[-2]).read_bytes()))
            return Ended(0)
        if any(word.endswith("transcripts.jl") for word in arguments):
            prompt = _PROMPT if arguments[-1] == "transcript" else ""
            lines = _typed(Path(arguments[-3]).read_text())
            Path(arguments[-2]).write_text("".join(f"{prompt}{line}\n" for line in lines))
            return Ended(0)
        self._stop_if_it_is_time()
        script = Path(command.env.get("JLREPRO_MEASURE_SCRIPT", arguments[-3 if is_at_the_repl else -1]))
        process = _Process(self, command, limits, script)
        self.ran.append(process.version)
        self.commands.append(command)
        ended = process.run_at_the_repl(Path(arguments[-1])) if is_at_the_repl else process.run()
        self.launched.append(Launched(process.version, script.read_text("utf-8"), limits.timeout, bool(ended.limit)))
        for sink in (log, scan):
            sink("".join(text for _, text in process.output).encode())
        for stream, sink in enumerate(command.apart or (), 1):
            sink("".join(text for number, text in process.output if number == stream).encode())
        return ended

    def _stop_if_it_is_time(self):
        if self.stop_after is None or len(self.ran) < self.stop_after:
            return
        if self.budget is None or self.is_interrupted:
            _press_ctrl_c()
        self.end_the_budget()

    def end_the_budget(self):
        self.budget.function()
        _wait_for_an_interrupt()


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
        monkeypatch.setattr(Resolver, "resolve", _resolve)
        monkeypatch.setattr(OneRun, "_on_sound_units", _run_without_compiling)

    def jlrepro(self, *words, status=0, **env):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        real_timer, self.launcher.budget = threading.Timer, None

        def timer(*arguments):
            self.launcher.budget = real_timer(*arguments)
            return self.launcher.budget

        with self._monkeypatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.setattr("os.environ", self.env | {name: str(value) for name, value in env.items()})
            patch.setattr(threading, "Timer", timer)
            code = main([str(word) for word in words])
        done = subprocess.CompletedProcess(words, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert status is None or code == status, f"exit {code}\n{done.stdout}\n{done.stderr}"
        return done
