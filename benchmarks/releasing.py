"""`jlrepro check` on a generated package with 10 dependencies and 20 dependents."""

import json
import shlex

from timing import JLREPRO, measure

# isort: split
from support import julias, releasing
from support.registry import Registry, commit, write

JULIA = "1.10.4"
RELEASES = 6
OFFLINE = "import Pkg; Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true"


def _package(folder, tests):
    registry = Registry(folder / "generated")
    names = [f"Dep{number}" for number in range(10)]
    for name in names:
        releasing.ladder(registry, name, RELEASES)
    bounds = dict.fromkeys(names, "1")
    repository = registry.repository("Core1")
    releasing.checkout(repository, bounds, tests, "f() = 1\ng() = 1")
    registry.release("Core1", "1.0.0", releasing.DAY, "f() = 1\ng() = 1", bounds)
    return registry, repository, bounds


def _check(folder, registry, repository, *words):
    words = [repository, "--registry", registry.path, "--julia", JULIA, *words]
    seconds, memory = measure(f"{JLREPRO} check {shlex.join(map(str, words))}", folder, status=1)
    return json.loads((folder / "results" / "check.json").read_bytes()), seconds, memory


def bounds(folder):
    """The suite counts its own runs."""
    registry, repository, declared = _package(folder, "")
    counter, needs = folder / "count", {"Dep2": 4, "Dep7": 1}
    tests = releasing.suite(**{name: f"{name}.level() >= {needs.get(name, 0)}" for name in declared})
    releasing.checkout(repository, declared, f"{releasing.flaky(counter, '1:0')}\n{tests}")
    answer, seconds, memory = _check(folder, registry, repository, "--only", "bounds")
    found = {bound["package"]: bound["needs"] for bound in answer["bounds"] if bound["needs"]}
    assert found == {name: f"1.{level}.0" for name, level in needs.items()}, found
    title = f"two false bounds among ten, in {counter.stat().st_size} runs"
    print(f"| {title} | {seconds:.0f} s | | | {memory:.0f} MB |", flush=True)


def dependents(folder):
    """One of them is broken, by one of eight commits. Neither side has compiled anything before."""
    registry, repository, declared = _package(folder, "")
    names = [f"User{number}" for number in range(20)]
    for name in names:
        releasing.dependent(registry, name, releasing.suite(own=f"Core1.{'f' if name == 'User7' else 'g'}() == 1"))
    commits = []
    for number in range(8):
        releasing.checkout(repository, declared, "", f"f() = {1 + (number > 4)}\ng() = 1 # {folder.name}{number}")
        commits.append(commit(repository, f"Change {number}"))
    answer, seconds, memory = _check(folder, registry, repository, "--only", "dependents")
    broken = {one["package"]: one["commits"][0]["hash"] for one in answer["dependents"] if one["status"] != "ok"}
    assert broken == {"User7": commits[5]}, broken

    (folder / "depot" / "registries").mkdir(parents=True)
    (folder / "depot" / "registries" / "General").symlink_to(registry.path)
    julia = julias.julia(JULIA)
    loop = [f"export JULIA_DEPOT_PATH={folder}/depot:{julia.parents[1]}/share/julia"]
    for name in names:
        for core in (f'Pkg.develop(path="{repository}")', 'Pkg.add("Core1")'):
            code = f'{OFFLINE}; {core}; Pkg.add("{name}"); Pkg.test("{name}")'
            loop.append(f"{julia} --project=$(mktemp -d -p {folder}) -e '{code}' && echo >> passed")
    write(folder / "loop.sh", "\n".join(loop))
    other, _ = measure("sh loop.sh", folder)
    assert (folder / "passed").stat().st_size == 39
    title = "20 dependents, to the commit; a loop of `Pkg.develop` and `Pkg.test`"
    print(f"| {title} | {seconds:.0f} s | {other:.0f} s | {seconds / other:.2f} | {memory:.0f} MB |", flush=True)
