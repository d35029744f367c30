"""The commands that the README and the tutorial print, run as they stand."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harness.base.files import copy_tree
from harness.packages.snapshots import GENERAL
from support.project import ROOT
from support.registry import commit, git, write_package


def blocks(name):
    """Each `sh` block, with the `text` block that follows it as its output, if one does."""
    text = (ROOT / name).read_text("utf-8")
    return re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text)


def shell(project, commands, **env):
    done = subprocess.run(
        ["bash", "-c", commands], cwd=project.path, env=project.env | env, capture_output=True, encoding="utf-8"
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def assert_shows(done, sample):
    """Numbers of runs and seconds vary; `...` stands for lines left out."""

    def plain(text):
        return re.sub(r"\d+ runs|[\d.]+ s\b|\s+", "", text)

    for line in sample.splitlines():
        assert line.strip() == "..." or plain(line) in plain(done.stdout), f"{line}\n{done.stdout}\n{done.stderr}"


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).exists():
            copy_tree(ROOT / name, folder / name)
    commit(folder, "copy")
    return folder


@pytest.mark.cold
@pytest.mark.thorough
def test_the_readme_from_a_fresh_clone(project, clone):
    (main, shown), (tests, _), *others = blocks("README.md")
    assert tests.strip() in (ROOT / ".ci" / "run").read_text()
    project.path = clone
    path = os.pathsep.join([os.path.dirname(sys.executable), project.env["PATH"]])
    done = shell(project, main, PATH=path, HOME=os.path.expanduser("~"), JULIAUP_DEPOT_PATH=str(project.home))
    assert done.returncode == 0, done.stderr
    assert_shows(done, shown)
    cells = project.cells()
    assert [cell["outcome"] for cell in cells[::2]] == ["error", "crash", "internal-error", "hang"]
    assert [cell["verdict"] for cell in cells] == ["reproduced", "clean"] * 4
    assert len({cell["julia"]["version"] for cell in cells}) <= 5
    assert "spinning in the compiler" in cells[6]["reason"]
    for commands, shown in others:
        done = shell(project, f"exec 2>&1\n{commands}", PATH=f"{clone / '.venv' / 'bin'}{os.pathsep}{path}")
        assert done.returncode == 0, done.stdout
        assert_shows(done, shown)


@pytest.mark.thorough
def test_the_tutorial_with_a_wheel_built_from_a_git_url(project, clone, tmp_path):
    installed = tmp_path / "installed"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        f"--target={installed}",
        f"git+{clone.as_uri()}",
    ]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree(clone)
    path = os.pathsep.join([str(installed / "bin"), os.path.dirname(sys.executable), project.env["PATH"]])
    env = {"PATH": path, "PYTHONPATH": str(installed)}
    assert str(installed) in shell(project, "python -c 'import harness; print(harness.__file__)'", **env).stdout
    for commands, shown in blocks("docs/tutorial.md"):
        done = shell(project, commands, **env)
        assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"
        assert_shows(done, shown)


@pytest.mark.thorough
@pytest.mark.compiled
def test_the_cookbook(project, dated):
    """In a package that needs Leaf, beside a checkout of that. General is the local registry."""
    write_package(project.path, "MyPkg", "1.0.0", "", ["Leaf"])
    project.write("test/runtests.jl", "using MyPkg\n@assert MyPkg.Leaf.twice(21) == 42")
    write_package(project.path.parent / "Leaf.jl", "Leaf", "1.2.1", "twice(x) = 2x")
    project.declare("", "enzyme", os=["win"], default=False)
    redirect = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{dated.path}.insteadOf",
        "GIT_CONFIG_VALUE_0": GENERAL,
    }
    path = os.pathsep.join([os.path.dirname(sys.executable), project.env["PATH"]])
    for commands, shown in blocks("docs/cookbook.md"):
        done = shell(project, f"exec 2>&1\n{commands}", PATH=path, **redirect)
        assert shown
        assert_shows(done, shown)
