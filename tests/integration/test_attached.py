"""A reporter's Project and Manifest."""

import shutil

import pytest

from harness.base.files import tree_digest
from support.marks import last_of
from support.project import QUICK, verdicts
from support.registry import commit, git, uuid_of, write, write_package
from support.suites import attach, targets

SCRIPT = "using Top\nTop.answer() == 42 || exit(1)"
BAD = {"Top": "1.0.0", "Leaf": "1.2.0", "Other": "1.0.0"}


def test_a_project_runs_exactly_and_is_left_untouched(project, dated, tmp_path):
    """Leaf 1.5.0 is yanked, the branch has moved on, and the project is a package that its Manifest leaves out."""
    repository = write_package(tmp_path / "Branch", "Branch", "0.1.0", "const SAYS = 1")
    pinned, tree = commit(repository, "then"), git(repository, "rev-parse", "HEAD^{tree}")
    commit(write_package(repository, "Branch", "0.1.0", "const SAYS = 2"), "now")
    branch = {"git-tree-sha1": tree, "repo-rev": "main", "repo-url": repository.as_uri(), "version": "0.1.0"}
    packages = BAD | {"Leaf": "1.5.0", "Branch": branch, "Near": {"path": "dev/Near"}}
    folder = attach(project.path / "report", dated, [], packages)
    write_package(folder, "Report", "0.0.1", "", ["Top", "Branch", "Near"], targets("Leaf"))
    write_package(folder / "dev" / "Near", "Near", "0.2.0", "")
    write(folder / "LocalPreferences.toml", '[Leaf]\nspeed = "high"\n[Lost]\nkey = 1\n')
    preferred = f'Base.get_preferences(Base.UUID("{uuid_of("Leaf")}"))["speed"]'
    project.write("bug.jl", f'using Report, Branch, Near\n@assert (Branch.SAYS, {preferred}) == (1, "high")')
    before = tree_digest(folder)

    cell = project.one("bug.jl", "--project", "report", "--registry", dated.path, QUICK, status=0)
    assert (cell["julia"]["version"], cell["reason"], cell["revisions"]) == ("1.10.4", "passed", {"Branch": pinned})
    assert cell["packages"] == BAD | {"Leaf": "1.5.0", "Branch": "0.1.0", "Near": "0.2.0", "Report": "0.0.1"}
    assert tree_digest(folder) == before
    shutil.rmtree(folder)
    project.jlrepro("replay", f"results/{cell['id']}", "--out", "again")


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_one_package_changes_and_the_rest_is_held(project, dated, julia):
    attach(project.path / "report", dated, ["Top", "Test"], BAD | {"Test": ""}, None if julia == "1.6.5" else julia)
    project.declare(SCRIPT, julia=julia, project="report", registries=[dated.path])
    cell = project.one("bug", "--package", "Leaf=1.1.0", status=0)
    assert (cell["packages"]["Leaf"], cell["packages"]["Other"], cell["moved"]) == ("1.1.0", "1.0.0", {})


def test_on_another_julia_only_what_must_move_does(project, dated):
    attach(project.path / "report", dated, ["Top", "Modern"], BAD | {"Leaf": "1.5.0", "Modern": "2.0.0"}, "1.12.5")
    project.declare(SCRIPT, project="report", registries=[dated.path])
    cell = project.one("bug", status=0)
    assert cell["packages"] == BAD | {"Leaf": "1.5.0", "Modern": "1.0.0"}
    assert cell["moved"] == {"Modern": ["2.0.0", "1.0.0"]}
    assert cell["reason"] == "passed; moved from the Manifest: Modern 2.0.0 -> 1.0.0"


@pytest.mark.thorough
def test_a_manifest_of_format_1_on_old_and_new_julias(project, dated):
    attach(project.path / "report", dated, ["Top", "Random"], BAD | {"Random": ""}, julia=None)
    project.declare(SCRIPT, julia=["1.6.5", "1.7.2", "1.12.5"], project="report", registries=[dated.path])
    cells = project.run("bug", status=1)
    assert set(verdicts(cells).values()) == {"reproduced"}
    assert [cell["moved"] for cell in cells] == [{}] * 3


@pytest.mark.thorough
def test_a_missing_folder_can_be_replaced_and_a_project_alone_is_resolved(project, dated):
    folder = attach(project.path / "report", dated, ["Top"], BAD | {"Leaf": {"path": "/home/someone/Leaf"}})
    project.declare(SCRIPT, project="report", registries=[dated.path])
    assert "has Leaf at the path /home/someone/Leaf, which is not here" in project.one("bug", status=3)["reason"]
    assert project.one("bug", "--package", "Leaf=1.2.0")["packages"] == BAD
    (folder / "Manifest.toml").unlink()
    write(folder / "Project.toml", f'Leaf = "{uuid_of("Leaf")}"\n[compat]\nLeaf = "~1.3"\n', "a")
    assert project.one("bug")["packages"] == BAD | {"Leaf": "1.3.0", "Other": "1.1.0"}


def between(project, registry, script, old, new, *more, julias=("1.10.4", "1.10.4")):
    for name, packages, julia in zip(("works", "fails"), (old, new), julias, strict=True):
        attach(project.path / name, registry, list(packages), packages, julia)
    project.write("bug.jl", script)
    manifests = ["--manifests", "works/Manifest.toml", "fails/Manifest.toml"]
    (change,) = project.bisect("bug.jl", *manifests, "--registry", registry.path, QUICK, *more)["changes"]
    return change


def test_the_difference_that_matters(project, dated):
    change = between(
        project, dated, SCRIPT, BAD | {"Leaf": "1.0.0"}, BAD | {"Other": "1.1.0"}, julias=["1.10.3", "1.10.4"]
    )
    assert (change["kind"], change["guilty"], change["packages"]) == (
        "introduced",
        ["Leaf"],
        {"Leaf": ["1.0.0", "1.2.0"]},
    )
    assert "introduced by Leaf 1.0.0 -> 1.2.0\n" in project.said


@pytest.mark.thorough
def test_a_julia_difference_is_told_from_a_packages_also_by_output(project, dated):
    old, new = BAD | {"Leaf": "1.0.0"}, BAD | {"Leaf": "1.1.0", "Other": "1.1.0"}
    between(project, dated, 'println(VERSION > v"1.10")', old, new, "--by", "output", julias=["1.9.4", "1.10.4"])
    assert "the output changed through Julia 1.9.4 -> 1.10.4, and by no package" in project.said


@pytest.mark.thorough
@pytest.mark.parametrize("are_tied", [False, True])
def test_two_packages_that_move_together(project, own_registry, are_tied):
    for number in (1, 2):
        for name in ("A", "B", "C"):
            own_registry.release(name, f"{number}.0.0", "2024-01-01", f"const N = {number}")
        deps = {"A": str(number)} if are_tied else {}
        own_registry.release("D", f"{number}.0.0", "2024-01-01", f"const N = {number}", deps)
    old, new = (dict.fromkeys("ABCD", version) for version in ("1.0.0", "2.0.0"))
    script = "using A, D\n" + ("D.N == 2 && exit(1)" if are_tied else "A.N + D.N == 4 && exit(1)")
    assert between(project, own_registry, script, old, new)["guilty"] == ["A", "D"]
    assert "introduced by A 1.0.0 -> 2.0.0 together with D 1.0.0 -> 2.0.0" in project.said


@pytest.mark.thorough
def test_sixty_differences_take_at_most_twelve_environments(project, own_registry):
    names = [f"P{number}" for number in range(60)]
    for number in (0, 1):
        for name in names:
            own_registry.release(name, f"1.{number}.0", "2024-01-01", f"const N = {number}")
    old, new = (dict.fromkeys(names, version) for version in ("1.0.0", "1.1.0"))
    change = between(project, own_registry, "using P37\nexit(P37.N)", old, new, "--flag=--compiled-modules=no")
    assert change["guilty"] == ["P37"]
    assert len({str(cell["packages"]) for cell in project.cells()}) <= 12
