"""The workflows' own `run:` steps, with the files and variables that GitHub gives them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from support.http import Server
from support.project import ROOT


class Runner:
    def __init__(self, project, name, **context):
        self.project = project
        self.workflow = yaml.safe_load((ROOT / ".github" / "workflows" / name).read_bytes())
        self.context = {"github.run_id": "7", "github.run_attempt": "1", "github.token": "hush-token"} | context
        self.artifacts = project.home / "artifacts"
        self.printed = ""

    def fill(self, text, context):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: str(context[found[1]]), str(text))

    def job(self, name, label, **more):
        """Each in a fresh checkout. Gives whether it passed, and its outputs and summary."""
        folder = shutil.copytree(self.project.path, self.project.home / label)
        (temp := self.project.home / f"{label}-temp").mkdir()
        context = self.context | more | {"runner.temp": temp}
        given = {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
        given["PATH"] = os.pathsep.join(
            [str(self.project.path / "bin"), os.path.dirname(sys.executable), self.project.env["PATH"]]
        )
        for file in ("output", "summary"):
            (temp / file).touch()
        passed = True
        for step in self.workflow["jobs"][name]["steps"]:
            action = step.get("uses", "")
            if not (passed or step.get("if") == "always()"):
                continue
            if "upload-artifact" in action:
                target = self.artifacts / self.fill(step["with"]["name"], context)
                shutil.copytree(
                    folder / step["with"]["path"], target, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True
                )
            elif "download-artifact" in action:
                for artifact in self.artifacts.glob(step["with"]["pattern"]):
                    shutil.copytree(artifact, folder / step["with"]["path"] / artifact.name)
            elif "run" in step and step.get("name") != "Install jlrepro":
                assert "${{" not in step["run"]
                declared = given | self.workflow["env"] | step.get("env", {})
                env = self.project.env | {key: self.fill(value, context) for key, value in declared.items()}
                shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
                done = subprocess.run(
                    shell, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
                )
                self.printed += done.stdout
                passed = done.returncode == 0
        return passed, (temp / "output").read_text(), (temp / "summary").read_text()

    def night(self, label):
        _, output, _ = self.job("plan", f"{label}-plan")
        for job in json.loads(output.removeprefix("jobs="))["include"]:
            if job["runner"] == "ubuntu-24.04":
                self.job(
                    "run",
                    f"{label}-{job['job']}",
                    **{"toJSON(matrix)": json.dumps(job, indent=2), "matrix.job": job["job"]},
                )
        return self.job("report", f"{label}-report")


@pytest.mark.cold
def test_two_nights(project, mirror):
    script = 'println("::error::from the script")\nVERSION == v"1.10.4" && error("boom\\n::stop-commands::x")'
    project.declare(script, julia=["1.10.2", "release"], os=["linux", "win"], default=False, tags=["wanted"])
    project.declare("exit(1)", "unwanted")
    runner = Runner(project, "nightly.yml", **{"inputs.filter": "wanted"})
    report = runner.artifacts / "report"
    gh = f'#!/bin/sh\nif [ "$2" = list ]; then [ -d {report} ] && echo 6; else cp -r {report} previous; fi'
    project.write("bin/gh", gh).chmod(0o755)

    mirror.channels["release"] = "1.10.3"
    passed, _, summary = runner.night("first")
    assert not passed
    assert "4 cells: 2 clean, 2 untestable" in summary, runner.printed
    assert "Since the previous run" not in summary

    mirror.channels["release"] = "1.10.4"
    _, _, summary = runner.night("second")
    assert "**newly broken**" in summary
    assert "jlrepro bisect bug --julia 1.10.3..1.10.4" in summary
    commands = [line.partition(" ")[0] for line in runner.printed.splitlines() if line.lstrip().startswith("::")]
    assert commands == ["::warning", "::error", "::warning"]
    assert not any(b"hush-token" in path.read_bytes() for path in runner.artifacts.rglob("*") if path.is_file())


def test_the_bisect_workflow(project):
    project.declare('VERSION < v"1.10.4" && exit(1)')
    inputs = {
        "inputs.reproducer": "bug",
        "inputs.axis": "julia",
        "inputs.range": "1.10.3..1.10.4",
        "inputs.by": "failure",
        "inputs.flaky": "false",
        "inputs.explain": "false",
    }
    passed, _, summary = Runner(project, "bisect.yml", **inputs).job("bisect", "job")
    assert passed
    assert "fixed in Julia 1.10.4; last affected 1.10.3" in summary


class Issues(Server):
    def answer(self, path):
        body = "On Julia 1.10.4:\n```julia\njulia> first(Int[])\nERROR: BoundsError: attempt to access 0-element\n```"
        return b"[]" if "comments" in path else json.dumps({"title": "`$(touch ran)`", "body": body}).encode()


def test_the_triage_workflow(project):
    issues = Issues()
    project.env["GITHUB_API_URL"] = issues.url
    inputs = {"inputs.issue": "https://github.com/o/r/issues/1", "inputs.until": "confirm"}
    passed, _, summary = Runner(project, "triage.yml", **inputs).job("triage", "job")
    issues.close()
    assert passed
    assert summary.startswith("**Confirmed: the reported error shows with Julia 1.10.4")
    assert issues.requests == ["/repos/o/r/issues/1", "/repos/o/r/issues/1/comments?per_page=100"]
