"""jlrepro beside what one would do without it. Arguments name the benchmarks to run; the default is all of them.

Both sides of a ratio take turns in one run, and the figure is the median. Needs Linux, and conda-forge for the Julias.
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import ENV, JLREPRO, NOX, ROOT, compare, declare, measure

# isort: split
from releasing import bounds, dependents
from sizes import commits, general, loading
from sweeps import sweep

from harness.matrix import versions
from support import julias, planted, registry, stack
from support.padding import padded, size
from support.results import result, save

SHORT = ["generated-codeinfo", "ntuple-assert-unreachable", "typevar-splat-inference", "view-empty-cartesian"]
FIXED = ["1.10.2", "1.10.3", "1.10.4", "1.12.1", "1.12.2", "1.12.5"]


def script(name):
    return ROOT / "reproducers" / f"{name}.jl"


def julia_line(version, path):
    return [str(julias.julia(version)), "--startup-file=no", str(path)]


def xargs(folder, lines):
    (folder / "commands").write_text("".join(f"{shlex.join(line)}\n" for line in lines))
    return "xargs -P2 -L1 env < commands"


def grid(folder):
    declare(folder, {name: {"script": script(name), "julia": FIXED[::2]} for name in SHORT})
    lines = [julia_line(version, script(name)) for name in SHORT for version in FIXED[::2]]
    compare("12 short cells, `run -j2`; `xargs -P2`", f"{JLREPRO} run -j2", xargs(folder, lines), folder, 9)
    (folder / "plain.py").write_text(
        f"import nox\nLINES = {lines!r}\n@nox.session(venv_backend='none', allow_parallel=True)\n"
        "@nox.parametrize('n', range(len(LINES)))\ndef cell(session, n):\n    session.run(*LINES[n], external=True)\n"
    )
    for jobs in ("", " -j2"):
        compare(f"the same, `nox{jobs}`; a plain noxfile", f"{NOX}{jobs}", f"{NOX} -f plain.py{jobs}", folder, 9)


def mixed(folder):
    hang = {"script": script("linked-list-compile-hang"), "julia": "1.9.4", "timeout": 10}
    hang["bug"] = {"outcome": "hang", "affects": [{}]}
    (slow := folder / "slow.jl").write_text("t = time(); while time() < t + 2 end")
    declare(
        folder,
        {"short": {"script": script(SHORT[0]), "julia": FIXED}, "slow": {"script": slow, "julia": FIXED}, "hang": hang},
    )
    lines = [julia_line(version, path) for path in (script(SHORT[0]), slow) for version in FIXED]
    lines.append(["timeout", "--foreground", "-s", "KILL", "10", *julia_line("1.9.4", hang["script"])])
    compare(
        "13 mixed cells, one hang; `xargs -P2`", f"{JLREPRO} run -j2", f"{xargs(folder, lines)}; true", folder, 1, False
    )


def packages(folder):
    dated, releases, leaves = registry.example(folder / "dated"), FIXED[:3] + FIXED[-1:], ["1.0.0", "1.1.0", "1.4.0"]
    (path := folder / "bug.jl").write_text("using Top\n@assert Top.answer() == 42")
    pins = {"Top": "1.0.0", "Leaf": leaves}
    declare(folder, {"bug": {"script": path, "julia": releases, "packages": pins, "registries": [dated.path]}})
    (folder / "depot" / "registries").mkdir(parents=True)
    (folder / "depot" / "registries" / "General").symlink_to(dated.path)
    loop = ["set -e"]
    for version in releases:
        julia = (
            f"JULIA_DEPOT_PATH={folder}/depot:{julias.julia(version).parents[1]}/share/julia {julias.julia(version)}"
        )
        for leaf in leaves:
            add = f'import Pkg; Pkg.add([Pkg.PackageSpec(name="Top"), Pkg.PackageSpec(name="Leaf", version=v"{leaf}")])'
            loop += [f"p=$(mktemp -d -p {folder})", f"{julia} --project=$p -e '{add}'", f"{julia} --project=$p bug.jl"]
    (folder / "loop.sh").write_text("\n".join(loop))
    measure("sh loop.sh", folder)
    compare("12 package cells, `run -j1`; a `Pkg.add` loop", f"{JLREPRO} run -j1", "sh loop.sh", folder, 1)


def stacks(folder):
    """Its packages are tiny, so that it shows what jlrepro itself costs."""
    artifacts = stack.ArtifactServer()
    generated = registry.Registry(folder / "generated")
    stack.generate(generated, artifacts, layers=5, width=12, versions=32)
    for version in ("1.10.4", "1.12.5"):
        (here := folder / version).mkdir()
        _stack(here, version, generated, artifacts)
    artifacts.close()


def _stack(folder, version, generated, artifacts):
    (folder / "bug.jl").write_text("using Top\nTop.answer() < 20 || exit(1)")
    julia = julias.julia(version)
    entry = {"script": "bug.jl", "julia": {"path": julia}, "registries": [generated.path]}
    for work, count in (("one cold cell", 1), ("a cold grid of six versions", 6)):
        tops = [f"1.{number}.0" for number in range(count)]
        declare(folder, {"bug": entry | {"packages": {"Top": tops}}})
        loop = [
            "set -e; d=$(mktemp -d -p $PWD); mkdir $d/registries",
            f"cp -r {generated.path} $d/registries/General; rm -rf $d/registries/General/.git",
            f"export JULIA_DEPOT_PATH=$d:{julia.parents[1]}/share/julia",
        ]
        for top in tops:
            add = f'import Pkg; Pkg.add(name="Top", version=v"{top}")'
            loop += [f"{julia} --project=$d/{top} -e '{add}'", f"{julia} --project=$d/{top} bug.jl"]
        (folder / "loop.sh").write_text("\n".join(loop))
        compare(
            f"Julia {version}, {work}; Pkg",
            f"JLREPRO_HOME=$(mktemp -d -p .) {JLREPRO} run",
            "sh loop.sh",
            folder,
            3,
            False,
        )

    def count_work(words):
        (noted := folder / "compiled").write_text("")
        artifacts.requests.clear()
        seconds, _ = measure(f"COMPILED={noted} JLREPRO_HOME=store {JLREPRO} {words} --env COMPILED", folder)
        names = [name for name in noted.read_text().split() if name != "Top"]
        tops = noted.read_text().split().count("Top")
        done = f"{len(names)} compilations of {len(set(names))} dependencies, {tops} of Top"
        print(f"| `{words}`: {done}, {len(artifacts.requests)} downloads | {seconds:.1f} s | | | |", flush=True)

    for words in ("bisect bug --package Top=1.0.0..1.31.0", "run", "run"):
        count_work(words)


def bisect(folder):
    every = ",".join(version for version in julias.offered() if versions.at_least(version, "1.6"))
    common = f"ntuple-assert-unreachable -m {ROOT / 'matrix.yaml'}"
    cold = "env -u RATTLER_CACHE_DIR JLREPRO_HOME=$(mktemp -d -p .)"
    ours, theirs = (
        f"{cold} {JLREPRO} bisect {common} --julia 1.6..",
        f"{cold} {JLREPRO} run {common} -j1 --julia {every}",
    )
    compare(f"cold bisect; installing and running all {every.count(',') + 1}", ours, theirs, folder, 1, False)


def listing(folder):
    (folder / "empty.py").write_text("import nox\n@nox.session\ndef nothing(session): pass\n")
    compare("`nox -l`; an empty noxfile", f"{NOX} -l -f {ROOT / 'noxfile.py'}", f"{NOX} -l -f empty.py", folder, 9)


def scale(folder):
    for count in (1000, 10_000):
        entry = {
            "script": script(SHORT[0]),
            "julia": "1.10.0..1.10.9",
            "packages": {"A": [f"1.0.{n}" for n in range(10)]},
        }
        declare(folder, {f"bug{n}": entry for n in range(count // 100)}, f"{count}.yaml")
        for n in range(count):
            kind, evidence = ("reproduced", f"frame {n} at bug.jl:1\n" * 40) if n % 10 < 3 else ("clean", "")
            cell = result(kind, f"1.10.{n % 10}", name=f"bug{n // 100}", A=f"1.0.{n // 10 % 10}", evidence=evidence)
            save(folder / str(count) / cell.id, [cell])
    for command in ("list -m {}.yaml", "plan -m {}.yaml", "report {} --out report"):
        large, small = (f"{JLREPRO} {command.format(count)}" for count in (10_000, 1000))
        compare(f"`{command.split()[0]}` at 10,000 cells; at 1,000", large, small, folder, 3)


def reduce(folder):
    cases = {
        "view-empty-cartesian": "1.10.1",
        "ntuple-assert-unreachable": "1.10.0",
        "linked-list-compile-hang": "1.9.4",
    }
    for name, version in cases.items():
        (folder / "long.jl").write_text(padded(script(name).read_text()))
        seconds, _ = measure(f"{JLREPRO} reduce long.jl --julia {version} --timeout 15 -o small.jl > said", folder)
        said = (folder / "said").read_text().partition(":")[0]
        print(
            f"| `reduce`, {name} ({size(script(name).read_text())} lines): {said} | {seconds:.0f} s | | | |", flush=True
        )


def into(folder):
    empty = registry.Registry(folder)
    for kind in planted.BUGS:
        text, lines = planted.write_planted(folder / "Almanac", kind)
        (folder / "bug.jl").write_text(text)
        cell = f"--julia 1.10.4 --package Almanac=./Almanac --registry {empty.path}"
        seconds, _ = measure(f"{JLREPRO} reduce bug.jl {cell} --into Almanac -o small.jl > said", folder)
        said = (folder / "said").read_text().partition(":")[0].partition(" to ")[2]
        print(f"| `reduce --into`, {kind}: {lines} lines to {said} | {seconds:.0f} s | | | |", flush=True)


def explain(folder):
    """With no repository, so that no time goes to fetching one."""
    ENV["JLREPRO_JULIA_REPOSITORY"] = str(folder)
    bugs = {
        "reproducers/generated-codeinfo": "1.7.1..1.7.2",
        "reproducers/view-empty-cartesian": "1.10.1..1.10.2",
        "reproducers/typevar-splat-inference": "1.10.0..1.10.1",
        "tests/corpus/self-assign-ref": "1.10.0..1.10.1",
        "tests/corpus/threads-interactive-pool": "1.9.2..1.9.3 --flag=--threads=2,1",
        "tests/corpus/precompile-ext-collision": "1.10.3..1.10.4",
        "reproducers/waitall-deadlock": "1.12.1..1.12.2 --flag=--threads=2 --timeout 15 --flaky",
        "reproducers/ntuple-assert-unreachable": "1.10.0..1.10.1",
    }
    for bug, releases in bugs.items():
        seconds, _ = measure(f"{JLREPRO} bisect {ROOT / bug}.jl --julia {releases} --explain --json > answer", folder)
        found = json.loads((folder / "answer").read_bytes())["changes"][0]["explanation"]
        names = ", ".join(one["name"] for one in found["definitions"]) or "not confirmed"
        print(f"| `--explain`, {Path(bug).name}: {names}; {found['runs']} runs | {seconds:.0f} s | | | |", flush=True)


def noise(folder):
    """One release against itself, while another process keeps a core busy."""
    scripts = {
        "sorting": ("time", "x = rand(100_000)\n@time sort!(x)"),
        "nanoseconds": ("time", "x = 0.7\n@btime sin($x)"),
        "allocating": ("time", "@time Dict(string(i) => i for i in 1:100_000)"),
        "compiling": ("compile-time", "@time inv(rand(Float32, 4, 4)) .+ 1"),
    }
    for name, (by, text) in scripts.items():
        (folder / f"{name}.jl").write_text(text)
        # Every variant is the same cell, and each is measured against the first.
        bug = {"measure": by, "baseline": {"variant": "0"}}
        variants = {str(number): {"env": {"COPY": number}} for number in range(6)}
        entry = {"script": f"{name}.jl", "julia": "1.10.4", "variants": variants, "exclude": {"variant": "0"}}
        scripts[name] = entry | {"bug": bug}
    declare(folder, scripts)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            seconds, _ = measure(f"{JLREPRO} run || true", folder)
        finally:
            busy.kill()
    duels = [
        cell["measures"]["baseline"] for cell in json.loads((folder / "results/results.json").read_bytes())["cells"]
    ]
    said, ratios = dict(Counter(duel["verdict"] for duel in duels)), sorted(duel["ratio"] for duel in duels)
    runs = statistics.mean(len(duel["before_samples"] + duel["after_samples"]) for duel in duels)
    print(
        f"| against itself: {said}, {runs:.0f} runs each | {seconds:.0f} s | | {ratios[0]:.2f} to {ratios[-1]:.2f} | |"
    )


if __name__ == "__main__":
    every = (grid, mixed, packages, stacks, bisect, listing, scale, reduce, into, explain, noise)
    every += (general, loading, commits, bounds, dependents, sweep)
    known = {work.__name__: work for work in every}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    print("| work; beside | jlrepro | beside | ratio | peak memory |\n| --- | --- | --- | --- | --- |")
    for chosen in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as scratch:
            known[chosen](Path(scratch))
