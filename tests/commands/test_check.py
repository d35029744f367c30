"""What `check` refuses, and its answer in each form. tests/integration/test_check.py has the checks themselves."""

import datetime
import json
import os

import msgspec
import pytest
import yaml

from harness.base import files
from harness.check.answers import Checked
from harness.matrix.projects import Project
from harness.packages import dependents, snapshots
from harness.packages.registry import Registry
from support.checks import HOSTILE, blocked
from support.registry import uuid_of
from support.releasing import DAY, checkout, dependent, extending, ladder


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere"], "'nowhere' is no package"),
        (["Mine", "--only", "bound"], "Did you mean 'bounds'?"),
        (["Mine", "--only", "julias", "--write"], "--write is for the bounds"),
        (["Mine", "--only", "bounds", "--dependent", "Top"], "--only leaves out the dependents"),
        (["Mine", "--shard", "3/2"], "is not a share"),
        (["Mine", "--julia", "1.9..1.9.4"], 'julia = "1.10", allows none of Julia 1.9.4 to 1.9.4'),
        (["Mine", "--dependent", "Top"], "Mine is not registered"),
        (["Leaf", "--dependent", "Tpo"], "Did you mean 'Top'?"),
    ],
)
def test_a_mistake_gets_its_cause_and_runs_nothing(project, dated, words, said):
    for name in ("Mine", "Leaf"):
        checkout(project.path / name, {}, "", julia="1.10")
    assert said in project.jlrepro("check", *words, "--registry", dated.path, status=2).stderr
    assert project.launcher.ran == []


@pytest.mark.slow
def test_a_registry_that_cannot_be_read_leaves_the_check_incomplete(project):
    checkout(project.path / "Mine", {}, "")
    words = ["--only", "bounds,dependents", "--registry", "http://me:hunter22@127.0.0.1:9/registry"]
    said = project.jlrepro("check", "Mine", *words, status=3).stdout
    assert said.startswith("The check of Mine 1.0.0 is incomplete.")
    assert "Its dependents cannot be looked up" in said
    assert "hunter22" not in said + (project.path / "results" / "check.json").read_text()


def test_a_file_of_the_users_stops_it_before_any_run(project, dated):
    checkout(project.path / "Mine", {}, "")
    notes = project.write("results/summary.md", "my notes")
    assert "is in the way" in project.jlrepro("check", "Mine", "--registry", dated.path, status=2).stderr
    assert notes.read_text() == "my notes"


def test_dependents_are_found_by_their_newest_release_and_ranked(own_registry, tmp_path):
    ladder(own_registry, "Core1", 3)
    for name in ("Plain", "Popular", "Former"):
        dependent(own_registry, name, None)
    dependent(own_registry, "Capped", None, bound="1.0", deps={"Popular": "1"})
    extending(own_registry, "Extends", "", "")
    own_registry.release("Former", "2.0.0", DAY)
    own_registry.release("Plain", "2.0.0", DAY, deps={"Core1": "1"}, julia="1.12-1")
    snapshots._pack(own_registry.path, tmp_path / "all.tar.gz")
    registries = [Registry(tmp_path / "all.tar.gz", None)]
    found = dependents.of(registries, Project("Core1", uuid_of("Core1"), "1.1.1-DEV"), "1.10.4")
    assert [(user.name, user.version, user.is_weak, user.release) for user in found] == [
        ("Popular", "1.0.0", False, "1.1.0"),
        ("Capped", "1.0.0", False, "1.0.0"),
        ("Extends", "1.0.0", True, "1.1.0"),
        ("Plain", "1.0.0", False, "1.1.0"),
    ]
    assert dependents.of(registries, Project("Core1", uuid_of("Another")), "1.10.4") is None


def save(project, folder, checked):
    files.write_atomically(project.path / folder / "check.json", files.to_json(checked))


def test_what_blocks_the_release_leads_in_each_form(project):
    save(project, "one", blocked())
    said = project.jlrepro("report", "one", status=1, COLUMNS=80).stdout
    headline = (
        "Mine 1.1.0 is not ready for release: it fails on 2 Julias, 1 lower bound is false, it breaks 1 dependent."
    )
    assert " ".join(said.split()).startswith(f"{headline} - On Julia 1.6.1, 1.6.5 the suite fails in sums.")
    assert '\n  Leaf = "1.2"\n' in said
    assert "Capped: Its compat rules out Mine 1.1.0." in said
    summary = (project.path / "results" / "summary.md").read_text("utf-8")
    assert summary.startswith(f"# jlrepro check\n\n**{headline}**")
    assert '```toml\n[compat]\nLeaf = "1.2"\n```' in summary
    assert not {"@", "<", "["} & set("".join(summary.split("`")[::2]).replace("[compat]", ""))
    cases = {case.get("name"): [child.tag for child in case] for case in project.junit().iter("testcase")}
    assert cases == {
        **{name: ["failure"] for name in ("Julia 1.6.1", "Julia 1.6.5", "Leaf", "Theirs")},
        **{name: [] for name in ("Julia 1.10.4", "Twig")},
        "Capped": ["skipped"],
        "Offline": ["error"],
    }
    assert HOSTILE in project.junit().find(".//testcase[@name='Theirs']/failure").get("message")


def test_shards_make_one_answer_and_a_lost_one_is_never_green(project):
    whole = blocked()
    first = msgspec.structs.replace(whole, julias=whole.julias[2:], bounds=[], dependents=[], shard_count=2, status=0)
    save(project, "shards/1", first)
    assert "only shard 1 of 2" in project.jlrepro("report", "shards", status=3).stdout
    assert project.junit().get("errors") == "1"
    save(project, "shards/2", msgspec.structs.replace(first, julias=[], bounds=whole.bounds[1:], shards=(2,)))
    assert "in 1 Julia, 1 lower bound." in project.jlrepro("report", "shards").stdout
    assert json.loads((project.path / "results" / "check.json").read_bytes())["shards"] == [1, 2]
    project.write("shards/2/check.json", "{")
    assert "check.json is damaged" in project.jlrepro("report", "shards", status=3).stderr


@pytest.mark.parametrize("difference", [{"content": "another commit"}, {"parts": ["bounds"]}])
def test_a_later_answer_of_another_check_hides_no_blocker(project, difference):
    save(project, "all/a", blocked())
    os.utime(project.path / "all" / "a" / "check.json", (0, 0))
    save(project, "all/b", Checked(package="Mine", version="1.1.0", status=0, **difference))
    assert "is of an earlier check" in project.jlrepro("report", "all", status=3).stderr


def test_only_a_package_gets_the_workflow_for_pull_requests(project):
    checkout(project.path / "Mine", {}, "")
    for folder in ("Mine", "other"):
        project.jlrepro("init", folder, "--github")
    workflow = yaml.safe_load((project.path / "Mine/.github/workflows/check.yml").read_bytes())
    assert "pull_request" in workflow[True]  # YAML reads `on` so
    assert not (project.path / "other/.github/workflows/check.yml").exists()


@pytest.mark.slow
def test_a_relative_date_is_spelled_out_in_the_command_that_repeats_a_run(project, dated):
    project.write("bug.jl", "println(1)")
    words = ["--julia", "1.10.4", "--package", "Leaf", "--registry", dated.path, "--as-of", "2 weeks ago"]
    cell = project.one("bug.jl", *words)
    age = datetime.date.fromisoformat(cell["started"][:10]) - datetime.date.fromisoformat(cell["as_of"])
    assert age.days in (14, 15)  # midnight may have passed
    assert cell["as_of"] in cell["rerun"]
    assert project.bisect("bug.jl", *words[:-1], "1000 months ago..yesterday", status=None)["axis"] == "as-of"
