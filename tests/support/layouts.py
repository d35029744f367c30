"""Seeded packages and scripts for the differential check, on the example registry.

Nothing here knows what is right: plain Julia decides. Each prints what it finds, on lines that start with "fact".
"""

import random
from pathlib import Path
from typing import NamedTuple

from support.registry import uuid_of, write, write_package
from support.suites import attach

FACT = 'fact(name, value) = println("fact ", name, ": ", repr(value))\n'
QUIET = """
struct Quiet <: Test.AbstractTestSet; description::String; results::Vector{Any}; end
Quiet(description) = Quiet(description, [])
Test.record(set::Quiet, result) = (push!(set.results, result); result)
function Test.finish(set::Quiet)
    Test.get_testset_depth() > 0 && return Test.record(Test.get_testset(), set)
    failed = filter(result -> result isa Test.Fail, set.results)
    foreach(result -> println(set.description, ": ", result), failed)
    isempty(failed) || error("some tests failed")
end
"""
CHILD_CRASHES = 'pipeline(`$(Base.julia_cmd()) -e "ccall(:abort, Cvoid, ())"`; stderr)'
ENDINGS = {
    "passes": '@testset "all" begin @test true; @test_broken false end',
    "nested failures": """
        @testset "all" begin
            @testset "loop $n" for n in 1:3 @test n != 2 end
            @testset "a/b" begin @test error("thrown") end
            @testset "outside a test" begin error("thrown") end
        end""",
    "two at the top": '@testset "first" begin @test false end\n@testset "second" begin @test false end',
    "custom": QUIET + '@testset Quiet "arith" begin @test 1 + 1 == 3 end',
    "custom and lenient": QUIET + '@testset Quiet "arith" begin @test error("thrown") end',
    "caught": 'try @testset "optional" begin @test 1 == 2 end catch end',
    "caught, then another": """
        try @testset "optional" begin @test false end catch end
        @testset "due" begin @test false end""",
    "bare": "try @test false catch end\n@test Test.get_testset_depth() == 0",
    "bare and failing": '@test 1 == 2\n@testset "later" begin @test false end',
    "exit after a failure": '@testset "all" begin @test false; exit(0) end',
    "exit before a failure": '@testset "all" begin @test true end\nexit(0)\n@testset "later" begin @test false end',
    "exit 2": '@testset "all" begin @test true end\nexit(2)',
    "exit in a hook": '@testset "all" begin @test true end\natexit(() -> exit(1))',
    "unexpected pass": '@testset "all" begin @test_broken true end',
    "threads": '@testset "all" begin Threads.@threads for n in 1:4 @test n != 3 end end',
    "a task that nobody waits for": '@testset "all" begin Threads.@spawn(@test false); sleep(0.5) end',
    "a worker passes": "addprocs(1)\n@everywhere using Test\n@test remotecall_fetch(myid, 2) == 2",
    "a worker fails": """
        addprocs(1)
        @everywhere using Test
        @testset "all" begin remotecall_fetch(Core.eval, 2, Main, :(@test false)) end""",
    "a child crashes": f"@test !success({CHILD_CRASHES})",
}
_MANIFESTS = {"Manifest": "1.0.0", "JuliaManifest": "1.1.0", "Manifest-v1.10": "1.2.0", "Manifest-v1.12": "1.3.0"}
_VERSION_OF_LEAF = 'fact("Leaf", match(r"version = .(.*).", read(joinpath(pkgdir({}), "Project.toml"), String))[1])\n'


class Layout(NamedTuple):
    path: Path
    """The script, or the package's folder."""
    flags: tuple[str, ...]
    project: Path | None = None
    files: tuple[Path, ...] = ()
    """What a user would give as --file, once told to."""


def facts(output):
    return [line for line in output.splitlines() if line.startswith("fact ")]


def _table(name, packages):
    return f"[{name}]\n" + "".join(f'{package} = "{uuid_of(package)}"\n' for package in packages)


def _ending(seed):
    """In turn, so that a run of seeds has them all."""
    return list(ENDINGS.values())[seed % len(ENDINGS)] + "\n"


def _flags(seed, chance):
    needs_threads = "Threads." in _ending(seed) or chance.random() < 0.2
    return ("--compile=min", "--threads=2") if needs_threads else ("--compile=min",)


def _manifests(folder, chance, registry, julia, count):
    """Each has another version of Leaf. Every Julia reads the first, unless it prefers another."""
    names = [chance.choice(["Manifest", "JuliaManifest"]), *chance.sample(sorted(_MANIFESTS), 3)]
    for name in dict.fromkeys(names[:count]):
        draft = attach(folder.parent / "draft", registry, ["Leaf"], {"Leaf": _MANIFESTS[name]}, julia)
        (draft / "Project.toml").unlink()
        folder.mkdir(parents=True, exist_ok=True)
        (draft / "Manifest.toml").rename(folder / f"{name}.toml")
        draft.rmdir()


def _preferences(folder, chance):
    """Gives what its Project.toml is to end with."""
    if chance.random() < 0.5:
        name = chance.choice(["LocalPreferences.toml", "JuliaLocalPreferences.toml"])
        tables = (f'[{owner}]\nfrom = "{folder.name}"\n{folder.name} = 1\n' for owner in ("Mine", "Leaf"))
        write(folder / name, "".join(tables))
    return f'[preferences.Leaf]\nfrom = "exported by {folder.name}"\n' if chance.random() < 0.3 else ""


def _preferences_seen(*names):
    return "".join(
        f'fact("preferences", sort(collect(Base.get_preferences(Base.UUID("{uuid_of(name)}"))); by=first))\n'
        for name in names
    )


def _own_folders(folder, chance):
    for name in chance.sample(["results", "build", ".hidden", "venv", ".nox", "node_modules", "two words"], 3):
        write(folder / name / "data.txt", name)
    (folder / "empty").mkdir()
    write(folder / "test" / "tool.sh", "#!/bin/sh\necho ran\n")
    (folder / "test" / "tool.sh").chmod(0o755)
    for link, target in {"to-file": "tool.sh", "to-folder": "../empty", "to-nothing": "gone"}.items():
        if chance.random() < 0.6:
            (folder / "test" / link).symlink_to(target)
    return """
fact("folders", filter(name -> isdir(joinpath("..", name)), readdir("..")))
fact("links", [(name, readlink(name), ispath(name)) for name in readdir() if islink(name)])
fact("program", readchomp(`./tool.sh`))
"""


def package(root, seed, registry, julia):
    chance, folder = random.Random(seed), root / "Mine"
    kind = chance.choice(["targets", "project", "workspace"])
    needs, own, of_the_tests = ["Test", "Other", "Distributed"], "", ""
    tests = FACT + "using Mine\n" + 'fact("extension", !isempty(methods(Mine.extended)))\n'
    tests += "using Test, Other, Distributed\n" + _VERSION_OF_LEAF.format("Mine.Leaf")
    tests += 'fact("extension", !isempty(methods(Mine.extended)))\n' + _preferences_seen("Mine", "Leaf")
    tests += 'fact("loadable", [Base.find_package(name) !== nothing for name in ("Leaf", "Random", "Pkg")])\n'
    tests += 'fact("run", (Threads.nthreads(), ARGS, PROGRAM_FILE, isinteractive(), basename(pwd()), @__MODULE__))\n'
    tests += (
        'fact("flags", (Base.JLOptions().check_bounds, Base.JLOptions().depwarn, Base.JLOptions().warn_overwrite))\n'
    )
    tests += _own_folders(folder, chance)

    sources = chance.choice(["", "", "Other", "Helper"])
    if sources:
        write_package(folder / "test" / sources, sources, "1.0.7", "is_local = true")
        needs = sorted({*needs, sources})
        path = f"test/{sources}" if kind == "targets" else sources
        of_the_tests += f'[sources]\n{sources} = {{path = "{path}"}}\n'
        tests += f'import {sources}\nfact("source", isdefined({sources}, :is_local))\n'
    if chance.random() < 0.5:
        write(folder / "ext" / "MineOther.jl", "module MineOther\nimport Mine, Other\nMine.extended() = 1\nend\n")
        own += _table("weakdeps", ["Other"]) + '[extensions]\nMineOther = "Other"\n'
    if chance.random() < 0.5:
        write_package(folder / "test" / "Nested", "Nested", "0.1.0", "answer() = 7")
        child = '`$(Base.julia_cmd()) --project=Nested -e "using Nested; print(Nested.answer())"`'
        tests += f'fact("nested", readchomp({child}))\n'
    own += '[compat]\nLeaf = "~1.0, ~1.1, ~1.2, ~1.3"\n' if chance.random() < 0.5 else ""
    own += _preferences(folder, chance)

    if kind == "targets":
        own += of_the_tests + _table("extras", needs) + f"[targets]\ntest = {needs}\n".replace("'", '"')
    else:
        of_the_tests += '[compat]\nOther = "~1.0"\n' if chance.random() < 0.5 else ""
        needs += chance.sample(["Leaf"], chance.randint(0, 1)) + (["Mine"] if kind == "workspace" else [])
        of_the_tests += _preferences(folder / "test", chance)
        write(folder / "test" / "Project.toml", _table("deps", needs) + of_the_tests)
    if kind == "workspace":
        own += '[workspace]\nprojects = ["test", "docs"]\n'
        bound = chance.choice(["1", "~1.1"])
        write(folder / "docs" / "Project.toml", _table("deps", ["Leaf"]) + f'[compat]\nLeaf = "{bound}"\n')
    else:
        _manifests(folder, chance, registry, julia, chance.randint(0, 3))
    write_package(folder, "Mine", "0.1.0", "function extended end", ["Leaf"], own)

    write(folder / "test" / "parts" / "ending.jl", _ending(seed))
    included = 'for part in readdir("parts"; join=true) include(part) end\n'
    write(folder / "test" / "runtests.jl", tests + chance.choice([included, _ending(seed)]))
    return Layout(folder, _flags(seed, chance))


def _data(folder, chance):
    """Code that finds a file without naming it whole, and fails if that file is bad."""
    row = chance.choice(["1,2", "1,2", "1,x"])
    write(folder / "data" / "a.csv", row)
    write(folder.parent / "above.csv", row)
    (folder / "link.csv").symlink_to("data/a.csv")
    write(folder / "part1.jl", f'check("{folder / "data" / "a.csv"}")')
    finders = [
        'foreach(check, filter(endswith(".csv"), readdir(@__DIR__; join=true)))',
        'for (folder, _, names) in walkdir("data"; onerror=identity), name in names check(joinpath(folder, name)) end',
        'let file = string("li", "nk.csv"); isfile(file) && check(file) end',
        'check(joinpath("data", string("a", ".csv")))',
        'let file = joinpath(@__DIR__, "..", "above.csv"); isfile(file) && check(file) end',
        'for n in 1:2 isfile("part$n.jl") && include("part$n.jl") end',
        'try check("link.csv") catch problem; problem isa SystemError || rethrow() end',
    ]
    return f'check(file) = parse.(Int, split(readline(file), ","))\n{chance.choice(finders)}\n'


def script(root, seed, registry, julia):
    chance, folder = random.Random(seed), root / "report"
    text, project, files = FACT, None, ()
    kind = chance.choice(["none", "beside", "nested", "workspace"])
    if kind != "none":
        project = folder if kind == "beside" else folder / "env"
        write(project / "Project.toml", _table("deps", ["Leaf"]) + _preferences(project, chance))
        _manifests(project, chance, registry, julia, chance.randint(0, 3))
        if kind == "workspace":
            own = _table("deps", chance.sample(["Leaf"], chance.randint(0, 1))) + _preferences(folder, chance)
            write(folder / "Project.toml", own + '[workspace]\nprojects = ["env"]\n')
            if any(project.glob("*Manifest*")):  # without the root's, Pkg and `using` would differ between them
                _manifests(folder, chance, registry, julia, 1)
        if chance.random() < 0.5:
            place = "@__DIR__" if kind == "beside" else 'joinpath(@__DIR__, "env")'
            text += f"import Pkg; Pkg.activate({place}); Pkg.instantiate()\n"
        text += "using Leaf\n" + _VERSION_OF_LEAF.format("Leaf") + _preferences_seen("Leaf")
    text += 'fact("run", (Threads.nthreads(), ARGS, abspath(PROGRAM_FILE) == @__FILE__, isinteractive()))\n'
    if chance.random() < 0.7:
        text += _data(folder, chance)
        files = (folder / "data", folder / "link.csv", folder / "part1.jl")
        files += (root / "above.csv",) if "above.csv" in text else ()
    write(folder / "parts" / "ending.jl", _ending(seed))
    text += "using Test, Distributed\n" + chance.choice(['include("parts/ending.jl")\n', _ending(seed)])
    write(folder / "bug.jl", text)
    return Layout(folder / "bug.jl", _flags(seed, chance), project, files)
