"""A cell sees a known set of variables."""

import contextlib
import uuid

import pytest

from support.project import by_name
from support.registry import commit, write, write_package
from support.stack import ArtifactServer

SECRETS = {"DBPASS": "hunter2-db", "DEPLOYKEY": "hunter2-deploy", "SLACK_HOOK_URL": "https://hooks.invalid/hunter2"}


def all_that_is_kept(project):
    project.jlrepro("report", "results", status=None)
    stored = [file.read_text("utf-8") for file in project.path.glob("results/**/*") if file.is_file()]
    return "".join([project.last.stdout, project.last.stderr, *stored])


@pytest.mark.parametrize("words", [[], ["--env", "DBPASS,DEPLOYKEY,SLACK_*"]])
def test_a_printed_environment_holds_no_secret(project, words):
    project.declare('foreach(println, ENV); run(addenv(`false`, "A" => "1"))')
    cell = project.one("-v", *words, status=1, **SECRETS)
    assert "hunter2" not in all_that_is_kept(project)
    assert ("DBPASS" in project.log(cell)) == bool(words)


def test_what_a_package_reads_as_it_compiles_does_not_depend_on_earlier_runs(project):
    code = 'const FAST, IN_CI = get(ENV, "CFG_FAST", "0") == "1", get(ENV, "BUILDKITE", "") == "true"'
    packages = {"Cfg": {"path": write_package(project.path / "Cfg", "Cfg", "1.0.0", code)}}
    project.declare('using Cfg\n(Cfg.FAST || Cfg.IN_CI) && error("fast path")', packages=packages, registries=[])
    withheld = project.one(CFG_FAST=1)
    assert withheld["verdict"] == "clean"
    assert "Cfg names your CFG_FAST, which it does not see: give --env CFG_FAST" in withheld["reason"]
    passed = [project.one("--env", "CFG_FAST", CFG_FAST=value)["verdict"] for value in (0, 1)]
    assert passed == ["clean", "reproduced"]
    assert project.one(BUILDKITE="true")["verdict"] == "reproduced"


def test_tests_or_a_computed_name_that_miss_a_variable(project):
    folder = write_package(project.path / "Mine", "Mine", "1.0.0", "")
    write(folder / "test" / "runtests.jl", 'include("more/groups.jl")')
    write(folder / "test" / "more" / "groups.jl", 'get(ENV, "GROUP", "") == "gpu" && error("gpu bug")')
    project.declare_file(None, "suite", test="Mine", packages={"Mine": {"path": folder}}, registries=[])
    project.declare('ENV[uppercase("group")] == "gpu" && error("gpu bug")', "computed")
    cells = by_name(project.run(GROUP="gpu"))
    assert {(cell["verdict"], "give --env GROUP" in cell["reason"]) for cell in cells.values()} == {
        ("untestable", True)
    }
    assert {cell["verdict"] for cell in project.run("--env", "GROUP", GROUP="gpu")} == {"reproduced"}


@pytest.mark.parametrize("julia", ["1.10.4", pytest.param("1.12.5", marks=pytest.mark.thorough)])
def test_nothing_that_pkg_starts_publishes_a_secret(project, own_registry, julia):
    with contextlib.closing(ArtifactServer()) as server:
        files = {"Artifacts.toml": server.offer(f"a{uuid.uuid4().hex}")}
        selector = 'foreach(pair -> println(stderr, pair[1], " is ", pair[2]), ENV); exit(1)'
        own_registry.release("Chooses", "1.0.0", "2024-01-01", files=files | {".pkg/select_artifacts.jl": selector})
        project.declare("", packages={"Chooses": "1.0.0"}, registries=[own_registry.path], julia=julia)
        cell = project.one(status=3, **SECRETS)
    assert "\nLC_TEST_PROJECT is " in "\n" + project.log(cell, "resolve")
    assert "hunter2" not in all_that_is_kept(project)


def test_fetching_keeps_the_variables_that_the_users_git_needs(project, tmp_path):
    commit(write_package(tmp_path / "elsewhere" / "Mine.jl", "Mine", "1.0.0", ""), "first")
    rewrite = {"GIT_CONFIG_KEY_0": f"url.{tmp_path}/elsewhere/.insteadOf", "GIT_CONFIG_VALUE_0": "https://own.invalid/"}
    project.declare(
        "using Mine", packages={"Mine": {"url": "https://own.invalid/Mine.jl"}}, registries=[], sandbox=True
    )
    assert project.one(GIT_CONFIG_COUNT=1, **rewrite)["verdict"] == "clean"
