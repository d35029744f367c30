"""A user's repository, driven through the real commands."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil

from support.http import dead_url

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "tests" / "corpus"
QUICK = "--flag=--compile=min"
FORMAT1 = ROOT / "tests" / "format1"
RELEASED = ROOT / "tests" / "released"


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.02)
    return value


class Project:
    def __init__(self, folder):
        self.path = folder / "repo"
        self.home = folder / "home"
        self.store = folder / "store"
        self.path.mkdir(parents=True)
        self.home.mkdir()
        self.defaults = {"julia": "1.10.4", "timeout": "2m"}
        self._started = []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("JULIA", "JLREPRO", "GITHUB_", "NOX"))}
        # Nothing here may reach a default server, or the user's own Julia.
        self.env = inherited | {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "JLREPRO_HOME": str(self.store),
            "JLREPRO_INSTALLER": "juliaup",
            "JULIAUP_SERVER": dead_url(),
            "JULIAUP_NIGHTLY_SERVER": dead_url(),
            "JLREPRO_JULIA_REPOSITORY": str(folder / "no-julia-repository"),
            "JULIA_PKG_SERVER": "",
            "GITHUB_API_URL": dead_url(),
            "GIT_ALLOW_PROTOCOL": "file",
            "LC_TEST_PROJECT": str(folder),  # a name that cells inherit
        }

    def use_store(self, path):
        self.store = path
        self.env["JLREPRO_HOME"] = str(path)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return path

    def declare(self, script, name="bug", **keys):
        """Write one more reproducer. JSON is YAML too."""
        self.write(f"reproducers/{name}.jl", script)
        self._add_entry(name, keys)

    def declare_file(self, script, name, **keys):
        self._add_entry(name, keys | {"script": script} if script else keys)

    def _add_entry(self, name, keys):
        matrix = self.path / "matrix.yaml"
        known = json.loads(matrix.read_text())["reproducers"] if matrix.exists() else {}
        entry = self.defaults | keys
        matrix.write_text(json.dumps({"reproducers": known | {name: entry}}, indent=1, default=str))
        self.write("noxfile.py", "from harness.sessions import register\nregister()\n")

    def start(self, *words, module="harness", stdin=subprocess.DEVNULL, **env):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            cwd=self.path,
            env={key: str(value) for key, value in (self.env | env).items() if value is not None},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._started.append(process)
        return process

    def finish(self, process, status, typed=None):
        out, err = process.communicate(typed, timeout=900)
        assert "Traceback (most recent call last)" not in err, err
        assert status is None or process.returncode == status, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def jlrepro(self, *words, status=0, typed=None, **env):
        return self.finish(self.start(*words, stdin=subprocess.PIPE, **env), status, typed)

    def nox(self, *words, status=0, **env):
        return self.finish(self.start(*words, module="nox", **env), status)

    def run(self, *words, status=None, **env):
        """The cells of a `jlrepro run`."""
        self.last = self.jlrepro("run", *words, status=status, **env)
        assert self.last.returncode != 2, self.last.stderr
        return self.cells()

    def one(self, *words, **options):
        (cell,) = self.run(*words, **options)
        return cell

    def bisect(self, *words, status=0, **env):
        """Its JSON. `said` then has its text."""
        self.last = self.jlrepro("bisect", *words, "--json", status=status, **env)
        self.said = (self.path / "results" / "bisect.txt").read_text("utf-8")
        return json.loads(self.last.stdout)

    def cells(self, out="results"):
        return json.loads((self.path / out / "results.json").read_bytes())["cells"]

    def junit(self, out="results"):
        return ElementTree.parse(self.path / out / "junit.xml").getroot()

    def log(self, cell, phase="run"):
        return (self.path / "results" / cell["id"] / f"{phase}.log").read_text("utf-8")

    def processes(self):
        """Whatever this project's commands started that still lives."""
        found = []
        for process in psutil.process_iter():
            try:
                if process.environ().get("LC_TEST_PROJECT") == self.env["LC_TEST_PROJECT"]:
                    found.append(process)
            except (psutil.Error, OSError):
                continue
        return found

    def close(self):
        for process in self._started:
            with process:
                process.kill()


def verdicts(cells, key=lambda cell: cell["julia"]["requested"]):
    return {key(cell): cell["verdict"] for cell in cells}


def by_name(cells):
    return {cell["reproducer"]: cell for cell in cells}


def changes(answer):
    return [(change["kind"], change["before"], change["after"], change["untested"]) for change in answer["changes"]]


def holds(new, old):
    """Whether JSON is the same, but for keys that it has gained."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old
