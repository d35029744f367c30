"""commands.txt: the plain commands that run a cell without jlrepro."""

from harness.base.text import command_line, redact
from harness.julia.model import Julia
from harness.matrix.model import THIS_OS
from harness.results.bundle import SCRIPTS
from harness.runner import workspace
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.recipe import Recipe
from harness.runner.staging import Staged

_ADD_REGISTRIES = "import Pkg; foreach(url -> Pkg.Registry.add(Pkg.RegistrySpec(url=url)), ARGS)"
_RUN_THE_TESTS = 'cd(joinpath(dirname(Base.find_package(popfirst!(ARGS))), "..", "test")); include("runtests.jl")'


def commands(recipe: Recipe, host: ScriptHost, staged: Staged, julia: Julia, *, has_packages: bool) -> str:
    where = "in this folder, in PowerShell" if THIS_OS == "win" else "in this folder"
    lines = [
        f"# To run this cell without jlrepro, type these {where}.",
        f"# It ran on Julia {julia.version} (source: {julia.source}), with a timeout of {recipe.limits.timeout:g} s.",
    ]
    lines += [f"# jlrepro {change}, as glibc 2.41 and later need." for change in julia.mended]
    program = [julia.executable, "--startup-file=no"]
    if recipe.julia.path is None and "DEV" not in julia.version and julia.source != "ci":
        program = ["julia", f"+{julia.version}", "--startup-file=no"]
        lines.append(f"juliaup add {julia.version}")
    if not recipe.test:
        lines.append(f"cd {SCRIPTS}")
    if staged.project and has_packages:
        lines.append(f"# If it activates {staged.project.as_posix()}, first copy the cell's .toml files and dev there.")
    if recipe.pass_env:
        lines.append(f"# It also had the values that these had where it ran: {', '.join(recipe.pass_env)}.")
    lines += [_assignment(name, value) for name, value in recipe.env.items()]
    if has_packages:
        program.append("--project=." if recipe.test else "--project=..")
        if others := [registry for registry in recipe.registries if registry != "General"]:
            lines.append(command_line([*program, "-e", _ADD_REGISTRIES, *others]))
        lines.append(command_line([*program, "-e", "import Pkg; Pkg.instantiate()"]))
    if recipe.patch:
        folder = "" if recipe.test else "../"
        program.append(f"--load={folder}{workspace.PATCH_FILE}")
    if host.by_hand:
        lines.append(f"# {host.by_hand}")
    file = [] if host.is_interactive else ["--", staged.script.as_posix()]
    if recipe.test:
        file = ["-e", _RUN_THE_TESTS, "--", recipe.test, *recipe.test_args]
    lines.append(command_line([*program, *recipe.flags, *file]))
    return redact("\n".join(lines) + "\n")


def _assignment(name: str, value: str) -> str:
    if THIS_OS != "win":
        return command_line(["export", f"{name}={value}"])
    quoted = value.replace("'", "''")
    return f"${{env:{name}}} = '{quoted}'"
