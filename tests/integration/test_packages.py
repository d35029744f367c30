import json
import shutil
import subprocess

import pytest

from support import julias
from support.http import dead_url
from support.marks import last_of
from support.project import by_name, verdicts, wait_until
from support.registry import commit, git, uuid_of, write, write_package

# An exception would take a second or two longer, to print its backtrace.
SCRIPT = 'using Top, Random\nTop.answer() == 42 || (println(stderr, "wrong answer"); exit(1))'
BUG = {"outcome": "error", "match": "wrong answer"}
EVERY_JULIA = pytest.mark.parametrize("julia", last_of("1.6.5", "1.10.4", "1.12.5"))
OLDEST_AND_NEWEST = pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5"))


def top(registry, **keys):
    return {"packages": {"Top": "1.0.0"}, "registries": [registry.path], "bug": BUG} | keys


@EVERY_JULIA
def test_a_date_decides_a_bug_in_an_indirect_dependency(project, dated, julia):
    days = {"before": "2024-02-29", "that_day": "2024-03-01", "today": None}
    for name, day in days.items():
        project.declare(SCRIPT, name, **top(dated, julia=julia, as_of=day))
    cells = project.run(TZ="Asia/Tokyo")
    assert [(cell["verdict"], cell["packages"]["Leaf"]) for cell in cells] == [
        ("clean", "1.1.0"),
        ("reproduced", "1.2.0"),
        ("clean", "1.4.0"),
    ]
    assert cells[1]["packages"] == {"Top": "1.0.0", "Leaf": "1.2.0", "Other": "1.1.0"}
    assert list(cells[1]["phases"]) == ["install", "resolve", "precompile", "run"]
    assert 'version = "1.2.0"' in (project.path / "results" / cells[1]["id"] / "Manifest.toml").read_text()
    assert list(project.home.iterdir()) == []


@pytest.mark.parametrize("julia", ["1.6.5", "1.12.5"])
def test_every_kind_of_source(project, dated, julia):
    local = write_package(project.path / "my $leaf's", "Leaf", "1.9.0", "twice(x) = 2x")
    edit = [{"file": "src/Leaf.jl", "find": "2x", "replace": "3x"}]
    sources = [
        {"url": dated.repository("Leaf").as_uri(), "rev": "v1.3.0"},
        {"path": local, "label": "mine"},
        {"version": "1.1.0", "edit": edit, "label": "edited"},
        "1.1.0",
    ]
    project.declare(SCRIPT, **top(dated, julia=julia, packages={"Top": "1.0.0", "Leaf": sources}))
    cells = project.run()
    assert verdicts(cells, lambda cell: (cell["axes"]["Leaf"], cell["packages"].get("Leaf"))) == {
        ("v1.3.0", "1.3.0"): "reproduced",
        ("mine", "1.9.0"): "clean",
        ("edited", "1.1.0"): "reproduced",
        ("1.1.0", "1.1.0"): "clean",
    }
    assert cells[0]["revisions"] == {"Leaf": git(dated.repository("Leaf"), "rev-parse", "v1.3.0")}


@OLDEST_AND_NEWEST
@pytest.mark.cold
def test_the_package_server_is_used_without_a_date(project, package_server, julia):
    project.declare(SCRIPT, julia=julia, packages={"Top": "1.0.0", "Leaf": "1.2.0"}, bug=BUG)
    assert project.one()["verdict"] == "reproduced"
    assert package_server.count("/registry/") == 1
    assert package_server.count(f"/package/{uuid_of('Leaf')}") == 1
    package_server.requests.clear()
    assert project.one()["verdict"] == "reproduced"
    assert package_server.requests == []


@pytest.mark.cold
def test_in_ci_the_server_is_asked_for_the_registry_that_pkg_would_get(project, package_server):
    project.declare("", packages={"Leaf": "1.2.0"})
    project.one(status=0, CI="true", GITHUB_ACTIONS="true", TRAVIS="no", JULIA_PKG_SERVER_REGISTRY_PREFERENCE="eager")
    ours, pkgs = package_server.headers[0], package_server.headers[-1]
    assert (ours["User-Agent"], pkgs["Julia-Version"]) == ("jlrepro", "1.10.4")
    assert ours["Julia-CI-Variables"] == pkgs["Julia-CI-Variables"]
    assert ours["Julia-Registry-Preference"] == pkgs["Julia-Registry-Preference"] == "eager"


@OLDEST_AND_NEWEST
def test_causes_are_told_apart(project, dated, julia):
    cases = {
        "unknown package Tpo": {"packages": {"Tpo": "1.0.0"}},
        "unknown version 1.9.9 of Leaf": {"packages": {"Leaf": "1.9.9"}},
        "Leaf 1.5.0 was yanked": {"packages": {"Leaf": "1.5.0"}},
        "Leaf 1.4.0 is newer than as_of": {"packages": {"Leaf": "1.4.0"}, "as_of": "2024-03-01"},
        "did not exist yet": {"as_of": "2020-01-01"},
        "requirements conflict among": {"packages": {"Picky": "1.0.0", "Leaf": "1.4.0"}},
        "is not a git repository": {"registries": ["nowhere"]},
        "has no revision 'nope'": {"packages": {"Leaf": {"url": dated.repository("Leaf"), "rev": "nope"}}},
    }
    for number, keys in enumerate(cases.values()):
        project.declare("", f"case{number}", **top(dated, julia=julia) | keys)
    for cause, cell in zip(cases, project.run(status=3), strict=True):
        assert (cell["verdict"], cell["phase"]) == ("untestable", "resolve")
        assert cause in cell["reason"]


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.10.4"))
def test_a_julia_bound_skips_the_cell(project, dated, julia):
    local = write_package(project.path / "New", "New", "1.0.0", "", extra='[compat]\njulia = "1.12"\n')
    for name, packages in {"direct": {"Modern": "2.0.0"}, "indirect": {"NeedsModern": "1.0.0"}}.items():
        project.declare("", name, **top(dated, julia=julia, packages=packages))
    project.declare("", "local", **top(dated, julia=julia, packages={"New": {"path": local}}))
    cells = by_name(project.run(status=0))
    assert {cell["verdict"] for cell in cells.values()} == {"skipped"}
    assert cells["direct"]["reason"] == f"Modern 2.0.0 needs Julia 1.12-1, not {julia}"
    assert "Modern" in cells["indirect"]["reason"]
    assert len(project.junit().findall(".//skipped")) == 3


def test_an_edit_that_finds_nothing_is_an_error(project, dated):
    edited = {"version": "1.0.0", "label": "x", "edit": {"file": "src/Top.jl", "find": "absent", "replace": ""}}
    project.declare(SCRIPT, **top(dated, packages={"Top": edited}))
    assert "does not find 'absent' in src/Top.jl" in project.one(status=3)["reason"]


@pytest.mark.cold
def test_server_faults_are_retried_and_a_dead_server_is_untestable(project, package_server):
    project.declare(SCRIPT, packages={"Top": "latest"})
    package_server.faults = {"/registries": [503], "/registry/": ["cut"]}
    assert project.one(status=0)["verdict"] == "clean"
    cell = project.one(status=3, JULIA_PKG_SERVER=dead_url())
    assert "package server" in cell["reason"]
    assert "cannot be reached" in cell["reason"]


@pytest.mark.cold
def test_a_failed_package_download_is_retried(project, package_server):
    entry = package_server.registry.path / "Leaf" / "Package.toml"
    entry.write_text(entry.read_text().partition("repo")[0] + f'repo = "{dead_url()}/Leaf.git"\n')
    commit(package_server.registry.path, "move Leaf", "2024-07-01")
    package_server.faults = {"/package/": [500]}
    project.declare("using Leaf", packages={"Leaf": "1.0.0"})
    cell = project.one(status=0)
    assert "try 1 of 4 failed" in project.log(cell, "resolve")


def test_moving_sources_are_never_stale(project, package_server):
    registry = package_server.registry
    local = write_package(project.path / "Leaf", "Leaf", "1.0.0", "twice(x) = 2x")
    sources = ["latest", {"url": registry.repository("Leaf").as_uri(), "rev": "main"}, {"path": local}]
    project.declare("using Leaf\n@assert Leaf.twice(1) == 2", packages={"Leaf": sources})
    assert [cell["verdict"] for cell in project.run()] == ["clean"] * 3
    registry.release("Leaf", "1.6.0", "2024-07-01", "twice(x) = 3x")
    write_package(local, "Leaf", "1.0.0", "twice(x) = 3x")
    assert [cell["verdict"] for cell in project.run()] == ["reproduced"] * 3


@pytest.mark.cold
@pytest.mark.thorough
def test_general_is_mirrored_thinly_and_once(project, dated):
    rewrite = f"url.{dated.path.as_uri()}.insteadOf"
    general = {"GIT_CONFIG_COUNT": 1, "GIT_CONFIG_KEY_0": rewrite}
    general["GIT_CONFIG_VALUE_0"] = "https://github.com/JuliaRegistries/General.git"
    project.declare(SCRIPT, packages={"Top": "1.0.0"}, as_of="2024-03-05")
    assert project.one(**general)["packages"]["Leaf"] == "1.2.0"
    assert project.one("--as-of", "2024-02-05", **general)["packages"]["Leaf"] == "1.1.0"
    assert "fetching" not in project.last.stderr
    (mirror,) = (project.store / "repositories").iterdir()
    assert git(mirror, "rev-list", "--objects", "--missing=print", "refs/tip").count("\n?") > 10
    assert not list(project.store.rglob("Registry.toml"))
    assert project.one()["packages"]["Leaf"] == "1.2.0"  # with General out of reach


def counted(project, own_registry, julia="1.10.4", **keys):
    """Two packages that note each time they are compiled, on a Julia that notes each start."""
    # Julia's own "a" mode only seeks to the end, so cells that run together would overwrite each other's lines.
    note = 'run(pipeline(`echo $(@__MODULE__)`; stdout=ENV["COMPILED"], append=true))'
    own_registry.release("Low", "1.0.0", "2024-01-01", note)
    own_registry.release("High", "1.0.0", "2024-01-01", note, {"Low": "1"})
    wrapper = project.write(
        "julia", f'#!/bin/sh\necho "$@" >> {project.path}/starts\nexec {julias.julia(julia)} "$@"\n'
    )
    wrapper.chmod(0o755)
    settings = {
        "julia": {"path": wrapper},
        "packages": {"High": "1.0.0"},
        "env": {"COMPILED": project.path / "compiled"},
    }
    project.declare("using High", registries=[own_registry.path], **settings | keys)
    return lambda: (project.path / "compiled").read_text().split()


@EVERY_JULIA
def test_caches_are_reused_but_not_across_flags(project, own_registry, julia):
    variants = {
        "plain": {},
        "checked": {"flags": ["--check-bounds=yes"]},
        "coverage": {"flags": ["--code-coverage=user"]},
    }
    compiled = counted(project, own_registry, julia, variants=variants)
    project.run(status=0)
    assert sorted(compiled()) == ["High"] * 3 + ["Low"] * 3
    (project.path / "starts").unlink()
    project.run(status=0)
    assert len(compiled()) == 6
    assert "resolve.jl" not in (project.path / "starts").read_text()
    assert "compile.jl" not in (project.path / "starts").read_text()


@OLDEST_AND_NEWEST
def test_recompile_forces_only_the_named_package(project, own_registry, julia):
    compiled = counted(project, own_registry, julia, recompile=["High"], repeat=2)
    project.run(status=0)
    assert compiled() == ["Low", "High", "High"]


@pytest.mark.cold
@pytest.mark.thorough
def test_a_damaged_store_is_rebuilt_and_is_never_the_bug(project, own_registry):
    compiled = counted(project, own_registry)
    project.run(status=0)
    (in_use,) = project.store.glob("compiled/*/packages/Low")
    shutil.rmtree(in_use)
    project.run(status=0)
    assert compiled() == ["Low", "High"]
    for every_copy in list(project.store.rglob("packages/Low")):
        shutil.rmtree(every_copy)
    project.run(status=0)
    assert compiled() == ["Low", "High"] * 2
    for cache in project.store.rglob("High/*.ji"):
        cache.write_bytes(b"")
    project.run(status=0)
    assert compiled() == ["Low", "High"] * 2 + ["High"]


@pytest.mark.parametrize("julia", last_of("1.10.4", "1.12.5"))
@pytest.mark.compiled
def test_extensions_are_compiled_before_the_run(project, julia):
    extra = f'[weakdeps]\nGuest = "{uuid_of("Guest")}"\n[extensions]\nBoth = "Guest"\n'
    host = write_package(project.path / "Host", "Host", "1.0.0", "", extra=extra)
    write(host / "ext" / "Both.jl", 'module Both\nprintln(stderr, "compiling Both")\nend')
    packages = {"Host": {"path": host}, "Guest": {"path": write_package(project.path / "Guest", "Guest", "1.0.0", "")}}
    script = "using Host, Guest\n@assert Base.get_extension(Host, :Both) !== nothing"
    project.declare(script, julia=julia, packages=packages, registries=[])
    cell = project.one(status=0)
    assert "compiling Both" in project.log(cell, "precompile")
    assert project.log(cell) == ""


@OLDEST_AND_NEWEST
def test_failures_while_precompiling(project, julia):
    warns = 'println(stderr, "early warning")'
    cases = {
        "throws": ('error("no good")', {"outcome": "error", "match": "no good", "phase": "precompile"}),
        "segfaults": ("unsafe_store!(Ptr{Int}(8), 1)", {"outcome": "crash"}),
        "unrelated": ('error("no good")', {"phase": "run"}),
        "warns": (warns, {"match": r"early warning[\s\S]*in the script"}),
    }
    for name, (code, bug) in cases.items():
        packages = {"Bad": {"path": write_package(project.path / name, "Bad", "1.0.0", code)}}
        project.declare(
            'using Bad\nerror("in the script")', name, julia=julia, packages=packages, registries=[], bug=bug
        )
    for _ in ("cold", "warm"):
        assert [(cell["verdict"], cell["outcome"], cell["phase"]) for cell in project.run()] == [
            ("reproduced", "error", "precompile"),
            ("reproduced", "crash", "precompile"),
            ("other", "error", "precompile"),
            ("reproduced", "error", "run"),
        ]


@pytest.mark.compiled
def test_an_internal_error_while_precompiling_shows_on_every_run(project):
    code = "fresh(parts) = TypeVar(parts...)\nfresh(Any[:Elem, Number])"
    packages = {"Odd": {"path": write_package(project.path / "Odd", "Odd", "1.0.0", code)}}
    project.declare("using Odd", julia="1.10.0", packages=packages, registries=[], bug={"outcome": "internal-error"})
    assert [project.one()["verdict"] for _ in ("cold", "warm")] == ["reproduced"] * 2


@OLDEST_AND_NEWEST
@pytest.mark.cold
def test_replay_needs_only_the_folder(project, package_server, tmp_path, julia):
    local = write_package(project.path / "Mine", "Mine", "1.0.0", "", ["Top"])
    project.write("reproducers/data.txt", "42")
    script = (
        f'using Mine\n@assert isfile("data.txt") && ENV["SET"] == "1" && Base.JLOptions().check_bounds == 1\n{SCRIPT}'
    )
    keys = {
        "files": ["reproducers/data.txt"],
        "env": {"SET": 1},
        "flags": ["--check-bounds=yes", "--compile=min"],
        "as_of": "2024-03-05",
    }
    packages = {"Top": "1.0.0", "Mine": {"path": local}}
    project.declare(script, **top(package_server.registry, julia=julia, packages=packages, **keys))
    cell = project.one(status=1)
    sent = shutil.move(project.path / "results" / cell["id"], tmp_path / "sent")
    for folder in (project.path, project.store):
        shutil.rmtree(folder)
    project.path.mkdir()
    assert "Now:  reproduced" in project.jlrepro("replay", sent, status=1).stdout
    assert project.cells()[0]["packages"] == cell["packages"]

    # With -e, a registry that cannot be added stops the script before Pkg would look for General.
    plain = project.env | {"JULIA_PKG_SERVER": "", "JULIA_PKG_PRECOMPILE_AUTO": "0"}
    done = subprocess.run(["sh", "-e", "commands.txt"], cwd=sent, env=plain, capture_output=True, text=True)
    assert "wrong answer" in done.stderr


@pytest.mark.cold
@pytest.mark.thorough
def test_cache_cleans_only_what_is_ours_and_idle(project, dated):
    project.declare(SCRIPT, "first", **top(dated, julia="1.10.3"))
    project.declare('touch(ENV["UP"]); while !isfile(ENV["GO"]) sleep(0.1) end', "busy",
                    env={"UP": project.path / "up", "GO": project.path / "go"})  # fmt: skip
    project.run("first", status=0)
    write(foreign := project.store / "sources" / "thesis.txt", "mine")
    busy = project.start("run", "busy")
    wait_until((project.path / "up").exists, "the cell starts")
    listed = json.loads(project.jlrepro("cache", "--json").stdout)["items"]
    assert {"julias", "downloads", "environments", "compiled"} <= {item["kind"] for item in listed if item["bytes"]}
    assert "kept 1 in use" in project.jlrepro("cache", "clean").stdout
    assert [path.name for path in (project.store / "julias").iterdir()] == ["juliaup-1.10.4"]
    assert foreign.exists()
    assert julias.julia("1.10.3").exists()
    project.write("go", "")
    project.finish(busy, 0)
    project.run("first", status=0)
