"""From a package's release, a day or two Manifests to the commit."""

import pytest

from support.project import changes
from support.registry import commit, git, uuid_of, write, write_package
from support.suites import attach

SCRIPT = "using Leaf\nLeaf.twice(1) == 2 || exit(1)"
GOOD, BAD = "twice(x) = 2x", "twice(x) = 3x"


def edit(registry, code, subject):
    return commit(write_package(registry.repository("Leaf"), "Leaf", "1.0.0", code), subject, "2024-02-02")


def release(registry, version, day):
    """Of what the repository has, with no tag."""
    project = registry.repository("Leaf") / "Project.toml"
    write(project, project.read_text().replace('"1.0.0"', f'"{version}"'))
    registry.register("Leaf", uuid_of("Leaf"), version, day, {}, {"julia": "1"})
    git(registry.repository("Leaf"), "tag", "-d", f"v{version}")


def explained(project, registry, *words, script=SCRIPT):
    packages = {} if "--manifests" in words else {"packages": {"Leaf": "latest"}}
    project.declare(script, registries=[registry.path], **packages)
    (change,) = project.bisect("bug", *words, "--explain")["changes"]
    return change["explanation"]


@pytest.mark.thorough
def test_down_into_a_merged_branch_with_no_tags(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", GOOD)
    repository = own_registry.repository("Leaf")
    git(repository, "tag", "-d", "v1.0.0")
    git(repository, "checkout", "-qb", "side")
    guilty = edit(own_registry, BAD, "Speed up `twice` <b>")
    edit(own_registry, f"{BAD} # tidied", "Tidy")
    git(repository, "checkout", "-q", "main")
    git(repository, "merge", "--no-ff", "-qm", "Merge pull request #12 from someone/side", "side")
    merge = git(repository, "rev-parse", "HEAD")
    release(own_registry, "1.1.0", "2024-03-01")

    explanation = explained(project, own_registry, "--package", "Leaf=1.0.0..1.1.0")
    (found,) = explanation["commits"]
    assert (explanation["confirmed"], explanation["definitions"]) == (True, [])
    assert (found["hash"], found["subject"], found["date"]) == (guilty, "Speed up `twice` <b>", "2024-02-02")
    assert (found["files"], found["pull_request"], found["merged_by"]) == (["src/Leaf.jl"], 12, merge)
    assert f"The change is in Leaf commit {guilty[:10]}." in project.said
    assert "`` Speed up `twice` <b> ``" in (project.path / "results" / "bisect.md").read_text()


@pytest.mark.thorough
@pytest.mark.parametrize("is_beside_it", [False, True])
def test_a_commit_that_does_not_load_is_stepped_around(project, own_registry, is_beside_it):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", GOOD)
    broken = [edit(own_registry, f"twice(x) = ({number}", "Break the syntax") for number in range(2)]
    if not is_beside_it:
        edit(own_registry, f"{GOOD} # mended", "Mend the syntax")
    guilty = edit(own_registry, BAD, "Triple (#7)")
    release(own_registry, "1.1.0", "2024-03-01")

    explanation = explained(project, own_registry, "--package", "Leaf=1.0.0..1.1.0")
    assert [one["hash"] for one in explanation["commits"]] == ([*broken, guilty] if is_beside_it else [guilty])
    assert explanation["confirmed"] != is_beside_it
    assert ("Commits that may have it" in project.said) == is_beside_it


@pytest.mark.thorough
def test_a_commit_that_does_not_load_is_not_where_the_bug_gave_way_to_another_failure(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", 'twice(x) = error("the bug")')
    broken = edit(own_registry, "twice(x) = (", "Break the syntax")
    guilty = edit(own_registry, "twice(x) = throw(DomainError(x))", "Refuse it")
    release(own_registry, "1.1.0", "2024-03-01")

    explanation = explained(project, own_registry, "--package", "Leaf=1.0.0..1.1.0", "--match", "the bug")
    assert ([one["hash"] for one in explanation["commits"]], explanation["confirmed"]) == ([broken, guilty], False)


@pytest.mark.thorough
@pytest.mark.parametrize("words", ["--as-of 2024-01-10..2024-03-10", "--manifests old/Manifest.toml new/Manifest.toml"])
def test_on_from_the_guilty_package(project, own_registry, words):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", GOOD)
    own_registry.release("Other", "1.0.0", "2024-01-01")
    own_registry.release("Other", "1.1.0", "2024-03-01")
    edit(own_registry, f"{GOOD} # tidied", "Tidy")
    guilty = edit(own_registry, BAD, "Triple (#7)")
    release(own_registry, "1.1.0", "2024-03-01")
    for name, version in (("old", "1.0.0"), ("new", "1.1.0")):
        attach(project.path / name, own_registry, ["Leaf", "Other"], {"Leaf": version, "Other": version})

    explanation = explained(project, own_registry, *words.split())
    assert explanation["confirmed"]
    assert [(one["package"], one["hash"], one["pull_request"]) for one in explanation["commits"]] == [
        ("Leaf", guilty, 7)
    ]


@pytest.mark.thorough
def test_a_release_that_no_commit_has_leaves_the_bisect_standing(project, dated, package_server):
    """Its history was rewritten, and only the package server still has the release."""
    registry = package_server.registry
    project.declare(SCRIPT)
    repository = registry.repository("Leaf")
    kept = registry.folder / "kept"
    git(registry.folder, "init", "-q", "-b", "main", kept)
    commit(write_package(kept, "Leaf", "2.0.0", GOOD), "Start again")
    entry = registry.path / "Leaf" / "Package.toml"
    write(entry, entry.read_text().replace(repository.as_posix(), kept.as_posix()))
    commit(registry.path, "Move Leaf", "2024-07-01")

    answer = project.bisect("bug", "--package", "Leaf=1.1.0..1.2.0", "--explain")
    assert changes(answer) == [("introduced", "1.1.0", "1.2.0", [])]
    assert not answer["changes"][0]["explanation"]["confirmed"]
    assert "has no commit with the content of Leaf 1.1.0" in project.said


@pytest.mark.thorough
@pytest.mark.parametrize("is_fixed_before_the_merge", [False, True])
def test_a_release_that_was_made_on_a_branch(project, own_registry, is_fixed_before_the_merge):
    """In one case the main line never had the bug, and in the other the two shared it."""
    own_registry.release("Leaf", "1.0.0", "2024-01-01", BAD if is_fixed_before_the_merge else GOOD)
    repository = own_registry.repository("Leaf")
    git(repository, "checkout", "-qb", "side")
    edit(own_registry, BAD, "Have the bug")
    release(own_registry, "1.1.0", "2024-02-03")
    git(repository, "checkout", "-q", "main")
    commit(repository, "Nothing")
    early = edit(own_registry, GOOD, "Mend it, if it is there")
    git(repository, "merge", "--no-ff", "-qm", "Merge", "side")
    late = edit(own_registry, GOOD, "Mend it, if it is still there")
    release(own_registry, "1.2.0", "2024-03-01")

    explanation = explained(project, own_registry, "--package", "Leaf=1.1.0..1.2.0")
    assert [one["hash"] for one in explanation["commits"]] == [early if is_fixed_before_the_merge else late]


@pytest.mark.thorough
def test_an_output_that_changed_several_times(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", GOOD)
    for code in ('twice(x) = (println("debug"); 2x)', 'twice(x) = (println("debug"); 2x) # again', GOOD):
        edit(own_registry, code, "Debug")
    guilty = edit(own_registry, BAD, "Triple")
    release(own_registry, "1.1.0", "2024-03-01")
    words = ("--package", "Leaf=1.0.0..1.1.0", "--by", "output")
    explanation = explained(project, own_registry, *words, script="using Leaf\nprintln(Leaf.twice(1))")
    assert (explanation["confirmed"], [one["hash"] for one in explanation["commits"]]) == (True, [guilty])
