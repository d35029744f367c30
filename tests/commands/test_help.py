"""What the command line tells of itself: its help, and completion in a shell."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from harness.cli import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_help_fits_a_terminal_and_has_an_example(project, command):
    shown = project.finish(project.start(command, "--help", COLUMNS=80), 0).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert f"jlrepro {command}" in shown.partition("\nexample:\n")[2]
    for group in re.split(r"\n\n", shown):
        assert len(re.findall(r"(?m)^  -", group)) <= 12, group


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("--timout", "Did you mean '--timeout'?"), ("--os", "See 'jlrepro bisect --help'."), ("--tag", "See ")],
)
def test_only_a_slip_gets_a_suggestion(project, option, remedy):
    assert remedy in project.jlrepro("bisect", "bug.jl", f"{option}=1", status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a current bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("bis", ["bisect"]),
        ("re", ["reduce", "replay", "report"]),
        ("bisect --expl", ["--explain", "--explain-budget"]),
        ("run --by o", ["output"]),
        ("run --os w", ["win"]),
        ("run sl", ["slow-sort", "slower.jl"]),
    ],
)
@pytest.mark.slow
def test_bash_completes_commands_options_and_targets(project, typed, offered):
    project.declare("", "slow-sort")
    project.write("slower.jl", "")
    line = f"jlrepro {typed}"
    script = f"""
        eval "$(jlrepro completion bash)"
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_TYPE=9
        $(complete -p jlrepro | sed 's/.*-F //') 2>/dev/null
        echo "${{COMPREPLY[@]}}"
    """
    env = project.env | {"PATH": os.path.dirname(sys.executable) + os.pathsep + project.env["PATH"]}
    done = subprocess.run(["bash", "-c", script], cwd=project.path, env=env, capture_output=True, encoding="utf-8")
    assert sorted(done.stdout.split()) == offered, done.stderr
