"""The commands with which a reader of a write-up repeats a run. They need juliaup and the script, and no jlrepro."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from harness.base.text import redact
from harness.intake.packages import STANDARD
from harness.matrix import versions
from harness.matrix.model import Cell
from harness.results.record import Result

SCRIPT = "bug.jl"


def _text(value: str) -> str:
    """As a Julia string."""
    return '"' + re.sub(r'(["\\$])', r"\\\1", value) + '"'


def _spec(name: str, cell: Cell, result: Result) -> str:
    declared, keys = cell.packages.get(name), [f"name={_text(name)}"]
    if name not in result.revisions:
        return f"(name={_text(name)}, version=v{_text(result.packages[name])})"
    if declared and (declared.url or "").startswith("https://"):  # else it is the registry's, or on this machine
        keys = [f"url={_text(redact(declared.url or ''))}"]
        keys += [f"subdir={_text(declared.subdir)}"] if declared.subdir else []
    return f"({', '.join(keys)}, rev={_text(result.revisions[name])})"


def _installing(cell: Cell, result: Result) -> list[str]:
    """Every package is pinned, since an indirect one may be what has the bug."""
    pinned = [name for name in result.packages if name not in STANDARD and name not in result.checkouts]
    steps = ["using Pkg"]
    for registry in cell.reproducer.registries:
        if registry.startswith("https://"):
            steps.append(f"Pkg.Registry.add(RegistrySpec(url={_text(redact(registry))}))")
    steps += [f"Pkg.develop(path={_text(name)})" for name in result.checkouts]
    if pinned:
        specs = ", ".join(f"PackageSpec{_spec(name, cell, result)}" for name in pinned)
        steps.append(f"Pkg.add([{specs}])")
    return steps


def _beside_the_script(cell: Cell, result: Result) -> Iterator[str]:
    entry = cell.reproducer
    for name, checkout in result.checkouts.items():
        commit = f" at commit {checkout.commit[:10]}" if checkout.commit else ""
        yield f"a folder {name} with that package{commit}{', and its uncommitted changes' if checkout.dirty else ''}"
    if others := [Path(file).name for file in entry.files if file != entry.script]:
        yield f"the files {', '.join(others[:8])}"
    if edited := [name for name, spec in cell.packages.items() if spec.edit]:
        yield f"the edit that was made to {', '.join(edited)}"
    if cell.preferences:
        yield f"the preferences that were set for {', '.join(cell.preferences)}"
    if entry.pass_env:
        yield f"your own values of {', '.join(entry.pass_env)}"


def commands(cell: Cell, result: Result) -> Iterator[str]:
    entry, ran = cell.reproducer, result.julia
    channel = ran.version if ran.version and versions.is_release(ran.version) and "DEV" not in ran.version else None
    julia = ["julia", "--startup-file=no"]
    if ran.source in ("path", "ci"):
        yield f"# with the build of Julia {ran.version}{f' at commit {ran.commit[:10]}' if ran.commit else ''}"
    else:
        julia.insert(1, f"+{channel or ran.requested}")
        yield shlex.join(["juliaup", "add", channel or ran.requested])
    yield from (f"# it also needs {' '.join(need.split())}" for need in _beside_the_script(cell, result))
    if result.packages:
        julia.append("--project=.")
        yield shlex.join([*julia, "-e", "; ".join(_installing(cell, result))])
    variables = ["env", *(f"{name}={value}" for name, value in cell.env.items())] if cell.env else []
    if entry.test:
        lists = {"julia_args": cell.flags, "test_args": entry.test_args}
        keywords = [f", {key}=[{', '.join(map(_text, words))}]" for key, words in lists.items() if words]
        yield shlex.join([*variables, *julia, "-e", f"using Pkg; Pkg.test({_text(entry.test)}{''.join(keywords)})"])
    elif cell.host == "julia":
        yield shlex.join([*variables, *julia, *cell.flags, SCRIPT])
    elif cell.host == "repl":
        yield f"{shlex.join([*variables, *julia, *cell.flags])}  # then paste {SCRIPT} at the prompt"
    else:
        yield f"# then include {SCRIPT} from Python, through juliacall with that Julia and this project"
