"""The commands with which a reader of a write-up repeats a run. They need juliaup and the script, and no jlrepro."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from harness.base.secrets import sounds_secret
from harness.base.text import redact
from harness.intake.packages import STANDARD, used_by
from harness.matrix.model import Cell
from harness.results.record import JuliaRecord, Result

SCRIPT = "bug.jl"


def _text(value: str) -> str:
    """As a Julia string."""
    return '"' + re.sub(r'(["\\$])', r"\\\1", value) + '"'


def _spec(name: str, cell: Cell, result: Result) -> str:
    declared = cell.packages.get(name)
    keys = [f"name={_text(name)}"]
    if name not in result.revisions:
        return f"(name={_text(name)}, version=v{_text(result.packages[name])})"
    if declared and (declared.url or "").startswith("https://"):  # else it is the registry's, or on this machine
        keys = [f"url={_text(redact(declared.url or ''))}"]
        if declared.subdir:
            keys.append(f"subdir={_text(declared.subdir)}")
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


def _public_variables(cell: Cell) -> dict[str, str]:
    """A path or an address is of this machine, and may hold a password."""
    plain = {name: value for name, value in cell.env.items() if re.fullmatch(r"[\w.,+-]{0,40}", value)}
    return {name: value for name, value in plain.items() if not sounds_secret(name.upper())}


def _beside_the_script(cell: Cell, result: Result) -> Iterator[str]:
    entry = cell.reproducer
    for name, checkout in result.checkouts.items():
        commit = f" at commit {checkout.commit[:10]}" if checkout.commit else ""
        changes = ", and its uncommitted changes" if checkout.dirty else ""
        yield f"a folder {name} with that package{commit}{changes}"
    if others := [Path(file).name for file in entry.files if file != entry.script]:
        yield f"the files {', '.join(others[:8])}"
    if edited := [name for name, spec in cell.packages.items() if spec.edit]:
        yield f"the edit that was made to {', '.join(edited)}"
    if cell.preferences:
        yield f"the preferences that were set for {', '.join(cell.preferences)}"
    if private := [*entry.pass_env, *(cell.env.keys() - _public_variables(cell))]:
        yield f"your own values of {', '.join(sorted(private))}"
    if result.packages and any(one != "General" and not one.startswith("https://") for one in entry.registries):
        yield "a registry that has these versions"


def _channel(ran: JuliaRecord) -> str:
    """The release that a channel stood for, with its architecture."""
    _, tilde, architecture = ran.requested.partition("~")
    is_a_release = ran.version and "DEV" not in ran.version
    if is_a_release:
        return f"{ran.version}{tilde}{architecture}"
    return ran.requested


def commands(cell: Cell, result: Result, script: str) -> Iterator[str]:
    entry, ran = cell.reproducer, result.julia
    julia = ["julia", "--startup-file=no"]
    if ran.source in ("path", "ci"):
        commit = f" at commit {ran.commit[:10]}" if ran.commit else ""
        yield f"# with the build of Julia {ran.version}{commit}"
    else:
        julia.insert(1, f"+{_channel(ran)}")
        yield shlex.join(["juliaup", "add", _channel(ran)])
    yield from (f"# it also needs {' '.join(need.split())}" for need in _beside_the_script(cell, result))
    # A measure times these packages' macros without them.
    timers = [
        name for name in used_by(script) if name in ("BenchmarkTools", "Chairmarks") and name not in result.packages
    ]
    if result.packages or timers:
        julia.append("--project=.")
        steps = [*_installing(cell, result), *(f"Pkg.add({_text(name)})" for name in timers)]
        yield shlex.join([*julia, "-e", "; ".join(steps)])
    public = _public_variables(cell)
    flags = [redact(flag) for flag in cell.flags]
    variables = [f"{name}={value}" for name, value in public.items()]
    if variables:
        variables.insert(0, "env")
    if entry.test:
        lists = {"julia_args": tuple(flags), "test_args": entry.test_args}
        keywords = [f", {key}=[{', '.join(map(_text, words))}]" for key, words in lists.items() if words]
        yield shlex.join([*variables, *julia, "-e", f"using Pkg; Pkg.test({_text(entry.test)}{''.join(keywords)})"])
    elif cell.host == "julia":
        yield shlex.join([*variables, *julia, *flags, SCRIPT])
    elif cell.host == "repl":
        yield f"{shlex.join([*variables, *julia, *flags])}  # then paste {SCRIPT} at the prompt"
    else:
        yield f"# then include {SCRIPT} from Python, through juliacall with that Julia and this project"
    if entry.bug.baseline:
        yield f"# and compare that with {' '.join(entry.bug.baseline.title.split())}"
