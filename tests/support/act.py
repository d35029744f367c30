"""The workflows under the real `act`, from conda-forge. It runs their jobs on this machine, without containers.

The actions are stand-ins, in tests/actions. Only pip goes to the network. As it starts, act asks the kernel for its
route to a public address, but sends nothing there.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

from filelock import FileLock

from support import julias
from support.project import ROOT
from support.registry import commit

ACTIONS = ROOT / "tests" / "actions"
TOKEN = "hush-token"
_APART = ("--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-")


@functools.cache
def program():
    prefix = julias.HOME / "act"
    with FileLock(julias.HOME / "act.lock"):
        if not (prefix / "bin" / "act").exists():
            worker = [sys.executable, "-P", ROOT / "harness" / "julia" / "conda_worker.py", julias.CONDA_CACHE]
            subprocess.run([*worker, "install", "act", prefix], check=True)
    return prefix / "bin" / "act"


class Run(NamedTuple):
    passed: bool
    summary: str
    commands: list[str]
    """The annotations that act took from the steps' output."""
    log: str


class Actions:
    """A user's repository, with the workflows that `jlrepro init` gives it."""

    def __init__(self, project, venv):
        self.project = project
        self.artifacts, self.caches = project.home / "artifacts", project.home / "caches"
        self.artifacts.mkdir()
        self.caches.mkdir()
        shutil.copytree(ROOT / "harness", project.path / "jlrepro" / "harness", ignore=shutil.ignore_patterns("*.pyc"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, project.path / "jlrepro")
        project.jlrepro("init", "--github", "--source", "./jlrepro")
        self._given = {"TEST_VENV": venv, "TEST_ARTIFACTS": self.artifacts, "TEST_CACHES": self.caches}

    def dispatch(self, workflow, **inputs):
        return self.run("workflow_dispatch", workflow, {}, **inputs)

    def run(self, event, workflow, variables, **inputs):
        project, file = self.project, self.project.path / ".github" / "workflows" / workflow
        commit(project.path, "dispatch")
        words = [program(), event, "--json", "-W", file, "-P", "ubuntu-24.04=-self-hosted", *_APART]
        words += ["--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1", f"--secret=GITHUB_TOKEN={TOKEN}"]
        # act would give all jobs of a matrix the runner of whichever starts first.
        words.append("--matrix=runner:ubuntu-24.04")
        for name, revision in set(re.findall(r"uses: actions/([\w-]+)\S*@(\w+)", file.read_text())):
            assert name == "checkout" or (ACTIONS / name).is_dir(), f"act would fetch {name}"
            words.append(f"--local-repository=actions/{name}@{revision}={ACTIONS / name}")
        given = self._given | {"GITHUB_API_URL": project.env["GITHUB_API_URL"], "RUNNER_ENVIRONMENT": "self-hosted"}
        words += [f"--env={name}={value}" for name, value in given.items()]
        words += [f"--input={name}={value}" for name, value in inputs.items()]
        words += [f"--var={name}={value}" for name, value in variables.items()]
        # The jobs must find no jlrepro but the one that they install.
        path = [folder for folder in project.env["PATH"].split(os.pathsep) if not shutil.which("jlrepro", path=folder)]
        env = project.env | {"ACT_DISABLE_VERSION_CHECK": "1", "PATH": os.pathsep.join([f"{project.path}/bin", *path])}
        env |= {"XDG_CACHE_HOME": str(project.home / "cache"), "XDG_CONFIG_HOME": str(project.home / "config")}
        done = subprocess.run(words, cwd=project.path, env=env, capture_output=True, text=True, timeout=600)
        lines = [json.loads(line) for line in (done.stdout + done.stderr).splitlines() if line.startswith("{")]
        summary = "".join(line["content"] for line in lines if line.get("command") == "summary")
        commands = [line["command"] for line in lines if line.get("command") in ("error", "warning", "stop-commands")]
        return Run(done.returncode == 0, summary, commands, "\n".join(line["msg"].rstrip() for line in lines))
