"""When a cell is confined, and what a folder that this store did not write may ask for."""

import io
import json
import shutil
import sys

import pytest

from harness.base import forges
from harness.matrix.load import load
from harness.process import sandbox
from harness.reduce import flatten, tree
from support import outlines
from support.registry import write

REPORT = 'On Julia 1.10.4:\n```julia\nunused = 1\nerror("no luck at all")\n```\nERROR: no luck at all\n'
NONE, PARTIAL = sandbox.SandboxLack("this is a test"), sandbox.SandboxLack("this is a test", can_confine_partly=True)


def confined(project):
    """Whether the scripts that ran since the last call were."""
    found = {command.confinement is not None for command in project.launcher.commands}
    project.launcher.commands.clear()
    return found


def cell_folder(project, **keys):
    project.declare('x = 1\nbefore("1.12.5") and error("boom")', **keys)
    folder = project.path / "results" / project.one(DBPASS="hunter22")["id"]
    confined(project)
    return folder


def edit(folder, change):
    saved = json.loads((folder / "cell.json").read_bytes())
    change(saved["cell"])
    (folder / "cell.json").write_text(json.dumps(saved))


@pytest.mark.parametrize("words", [["import"], ["triage", "--until", "confirm", "--no-sandbox"]])
def test_an_entry_from_a_report_is_confined(project, monkeypatch, words):
    project.jlrepro(*words, project.write("bug.md", REPORT))
    assert load(project.path / "matrix.yaml").reproducers["bug"].sandbox
    confined(project)
    for lack in (NONE, PARTIAL):
        monkeypatch.setattr(sandbox, "what_is_lacking", lambda lack=lack: lack)
        assert "delete 'sandbox: true'" in project.one(status=3)["reason"]
    assert confined(project) == set()
    project.run(status=0, JLREPRO_SANDBOX="partial")
    assert confined(project) == {True}


@pytest.mark.parametrize("words", [["run"], ["bisect", "--julia", "1.10.4..1.12.5"], ["reduce", "-o", "small.jl"]])
def test_a_strangers_script_is_confined_under_its_path_too(project, words):
    words = words if "--julia" in words else [*words, "--julia", "1.10.4"]
    project.jlrepro("import", project.write("bug.md", REPORT))
    folder = project.path / "results" / project.one()["id"]
    confined(project)
    for script in (folder / "script" / "bug.jl", "reproducers/bug.jl"):
        project.jlrepro(*words, script, status=None)
        assert confined(project) == {True}
        project.jlrepro(*words, script, "--no-sandbox", status=None)
        assert confined(project) == {False}


def test_a_script_of_a_folder_is_confined_as_the_folder_is(project):
    script = cell_folder(project) / "script" / "bug.jl"
    project.write("matrix.yaml", "a mistake: [")
    project.run(script, "--julia", "1.10.4")
    assert confined(project) == {False}
    project.use_store(project.home / "another")
    project.run(script, "--julia", "1.10.4")
    assert confined(project) == {True}


@pytest.mark.parametrize("lack", [NONE, PARTIAL])
@pytest.mark.parametrize(("typed", "status"), [(None, 2), ("\n", 2), ("y\n", 0)])
def test_without_the_whole_sandbox_triage_asks_first(project, monkeypatch, lack, typed, status):
    project.write("bug.md", REPORT)
    keyboard = io.StringIO(typed or "y\n")
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr("sys.stdin", keyboard)
    monkeypatch.setattr(sandbox, "what_is_lacking", lambda: lack)
    assert "unused = 1" in project.jlrepro("triage", "bug.md", "--until", "confirm", status=status).stderr
    assert confined(project) == ({lack.can_confine_partly} if status == 0 else set())


@pytest.mark.parametrize(
    "words", [["replay"], ["run"], ["bisect", "--julia", "1.10.4..1.12.5"], ["reduce", "-o", "small.jl"]]
)
def test_a_folder_is_confined_in_another_store(project, words):
    folder = cell_folder(project)
    project.jlrepro(*words, folder, status=None)
    assert confined(project) == {False}
    project.use_store(project.home / "another")
    project.jlrepro(*words, folder, status=None)
    assert confined(project) == {True}
    project.jlrepro(*words, folder, "--no-sandbox", status=None)
    assert confined(project) == {False}


@pytest.mark.parametrize(
    ("name", "is_a_change"),
    [
        ("script/bug.jl", True),
        ("script/more.jl", True),
        ("cell.json", True),
        ("JuliaProject.toml", True),
        ("a.md", False),
    ],
)
def test_a_folder_is_confined_once_it_has_changed(project, name, is_a_change):
    folder = shutil.copytree(cell_folder(project), project.home / "copy")
    with (folder / name).open("a") as file:
        file.write("\n")
    project.jlrepro("replay", folder, status=1)
    assert confined(project) == {is_a_change}


def test_another_store_cannot_seal_a_folder_for_this_one_nor_a_replay_launder_it(project):
    folder = cell_folder(project, registries=["https://theirs.invalid/registry"])
    project.use_store(project.home / "another")
    project.jlrepro("replay", folder, "--out", "again", status=1)
    assert "runs in the sandbox" in project.jlrepro("replay", project.path / "again" / folder.name, status=1).stderr
    assert confined(project) == {True}
    assert "theirs.invalid" not in (project.path / "again" / folder.name / "cell.json").read_text()


@pytest.mark.parametrize("keys", [{"pass_env": ["DB*"]}, {"env": {"DBPASS": "https://me:hunter22@a.invalid"}}])
def test_a_foreign_folder_cannot_ask_for_variables(project, keys):
    folder = cell_folder(project, **keys)
    project.use_store(project.home / "another")
    for command in ("replay", "run", "shell"):
        assert "may not ask for your DBPASS" in project.jlrepro(command, folder, status=3, DBPASS="mine").stderr
    project.jlrepro("replay", folder, "--env", "DBPASS", status=1, DBPASS="mine", DBUSER="me")
    assert {name for name in project.launcher.commands[0].env if name.startswith("DB")} == {"DBPASS"}


def test_nor_does_it_get_those_that_its_pattern_matches(project):
    folder = cell_folder(project)
    edit(folder, lambda cell: cell["reproducer"].update(pass_env=["*"]))
    project.jlrepro("replay", folder, status=1, DBPASS="mine")
    assert "DBPASS" not in project.launcher.commands[0].env


@pytest.mark.parametrize("julia", [{"name": "own", "path": sys.executable}, {"name": "pr123"}])
def test_a_foreign_folder_cannot_name_a_julia_program(project, julia):
    folder = cell_folder(project)
    edit(folder, lambda cell: cell.update(julia=julia))
    project.jlrepro("replay", folder, status=1)
    assert project.launcher.ran[-1] == "1.10.4"
    edit(folder, lambda cell: cell["reproducer"].update(bug={"outcome": ["slow"], "baseline": {"julia": julia}}))
    assert "may not name the Julia" in project.jlrepro("replay", folder, status=3).stderr


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"subdir": "/home"}, "not a path inside"),
        ({"subdir": "../.."}, "not a path inside"),
        ({"rev": "-x"}, "revision"),
    ],
)
def test_a_foreign_folders_sources_are_checked_as_a_matrixs_are(project, keys, said):
    folder = cell_folder(project)
    edit(folder, lambda cell: cell.update(packages={"A": {"name": "a", "url": "https://github.com/o/A.jl", **keys}}))
    assert said in project.jlrepro("replay", folder, status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="links need special rights")
def test_a_foreign_folder_leads_to_no_file_of_the_users(project):
    (private := project.home / "private.jl").write_text('error("hush-hush")')
    folder = cell_folder(project)
    (folder / "script" / ".git").symlink_to(project.home)
    assert "no plain file" in project.jlrepro("replay", folder, status=3).stderr
    (folder / "script" / ".git").unlink()
    edit(folder, lambda cell: cell["reproducer"].update(script="~/private.jl"))
    assert "does not exist" in project.jlrepro("replay", folder, status=2).stderr
    (folder.parent / "bisect.txt").symlink_to(private)
    assert "hush" not in project.jlrepro("report", "results", "--out", "told", status=1).stdout
    assert confined(project) == set()


@pytest.mark.parametrize(
    ("address", "is_public"),
    [
        ("https://github.com/JuliaLang/Example.jl.git", True),
        ("https://gitlab.com/group/sub/Example.jl/", True),
        ("https://git.sr.ht/~me/Example.jl", True),
        ("http://github.com/o/r", False),
        ("git@github.com:o/r.git", False),
        ("https://github.com.a.invalid/o/r", False),
        ("https://github.com@a.invalid/o/r", False),
        ("https://token@github.com/o/r", False),
        ("https://github.com:8443/o/r", False),
        ("https://github.com/o/../r", False),
        ("https://githubXcom/o/r", False),
        ("https://github.com/o/r\n", False),
    ],
)
def test_the_public_forges(address, is_public):
    assert forges.is_public(address) == is_public


def test_a_strangers_package_brings_no_file_of_the_users_into_a_script(tmp_path):
    write(tmp_path / "private.jl", "hush")
    write(tmp_path / "Theirs" / "src" / "own.jl", "own = 1")
    main = tmp_path / "Theirs" / "src" / "Theirs.jl"
    write(main, f'include("own.jl")\ninclude("{tmp_path}/private.jl")\n')
    flat = flatten.flattened(main, lambda source: tree.read_outline(outlines.outline(source), source)).decode()
    assert ("own = 1" in flat, "hush" in flat) == (True, False)
