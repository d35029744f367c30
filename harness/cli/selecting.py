"""From options to the cells that they mean."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.settings import Settings
from harness.cli.options import Options
from harness.cli.reading import all_julias, optional, packages, read, split
from harness.matrix import paths, targets, values
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, Reproducer
from harness.matrix.selection import Overrides, Selection, shard
from harness.results.stored import CELL
from harness.workflows.confined_scripts import is_confined


def one_target(options: Options) -> str:
    """Its name."""
    given = options.targets
    remedy = "Give one: a reproducer's name, a .jl file or a package's folder."
    if len(given) > 1:
        raise UsageError(f"{len(given)} targets are given", remedy)
    if not (given or options.test):
        raise UsageError("TARGET is required", remedy)
    with targets.as_usage():
        return targets.name_of(given[0]) if given else options.test[0]


def variables(options: Options) -> Overrides:
    """What --env passes and sets."""
    env, pass_env = {}, []
    for text in options.env:
        name, equals, value = text.partition("=")
        if equals:
            env[read("--env", values.variable_name, name)] = value
        else:
            pass_env += [read("--env", values.variable_pattern, piece) for piece in name.split(",")]
    return Overrides(env=env, pass_env=tuple(pass_env))


def _confined(options: Options, settings: Settings) -> tuple[str, ...]:
    scripts = [target for target in options.targets if targets.is_script(target) and options.sandbox is None]
    return tuple(script for script in scripts if is_confined(Path(script), options.matrix, settings))


def _opened(given: tuple[str, ...], settings: Settings, overrides: Overrides) -> dict[str, Reproducer]:
    folders = [target for target in given if os.path.isfile(os.path.join(target, CELL))]
    if not folders:  # `list` is quick only without these
        return {}
    from harness.report.live import Board
    from harness.workflows.cell_folders import open_folder

    notice = Board(settings.terminal).notice
    return {target: open_folder(Path(target), settings, overrides, notice).reproducer() for target in folders}


def with_the_scripts_packages(selection: Selection, settings: Settings, moving: str = "") -> Selection:
    """A script with no entry gets the packages of its `using` lines. `moving` is a package that a bisect gives it."""
    overrides = selection.overrides
    scripts = [target for target in selection.targets if targets.is_script(target)]
    if not scripts or overrides.project or overrides.tests:
        return selection
    from harness.report.live import Board
    from harness.workflows.loaded_packages import note_on, packages_loaded_by

    loaded = {}
    for target in scripts:
        script = Path(paths.script(target, Path.cwd()))
        names = [name for name in packages_loaded_by(script) if name not in (*overrides.packages, moving)]
        if names:
            loaded[target] = names
            Board(settings.terminal).notice(note_on(script, names))
    return replace(selection, loaded=loaded)


def selection(options: Options, settings: Settings) -> Selection:
    given = variables(options)
    overrides = Overrides(
        julia=all_julias(options.julia),
        packages=packages(options.package),
        as_of=optional("--as-of", values.date, options.as_of),
        timeout=optional("--timeout", values.seconds, options.timeout),
        repeat=optional("--repeat", values.count, options.repeat),
        outcome=tuple(read("--outcome", values.outcome, text) for text in split(options.outcome)),
        match=optional("--match", values.pattern, options.match),
        flags=tuple(read("--flag", values.flag, text) for text in options.flag),
        registries=tuple(paths.registry(text, Path.cwd()) for text in options.registry),
        repl=options.repl,
        expect=optional("--expect", values.pattern, options.expect),
        budget=optional("--budget", values.seconds, options.budget),
        by=optional("--by", values.by, options.by),
        factor=optional("--factor", values.factor, options.factor),
        project=optional("--project", lambda text: paths.project(text, Path.cwd()), options.project),
        files=tuple(read("--file", lambda text: paths.existing(text, Path.cwd()), text) for text in options.file),
        tests=tuple(dict.fromkeys(read("--test", values.package_name, text) for text in split(options.test))),
        test_args=options.test_arg,
        sandbox=options.sandbox,
        env=given.env,
        pass_env=given.pass_env,
    )
    return Selection(
        matrix=options.matrix,
        targets=options.targets,
        everything=options.all,
        overrides=overrides,
        tags=options.tag,
        systems=tuple(read("--os", values.system, text) for text in split(options.os)),
        variants=options.variant,
        ids=tuple(split(options.cell)),
        opened=_opened(options.targets, settings, overrides),
        confined=_confined(options, settings),
    )


def for_this_os(cells: list[Cell]) -> list[Cell]:
    if here := [cell for cell in cells if cell.os == THIS_OS]:
        return here
    systems = " or ".join(dict.fromkeys(OS_NAMES[cell.os] for cell in cells))
    raise Untestable(
        f"no selected cell is for {OS_NAMES[THIS_OS]}", f"Run it on {systems}, or with the nightly or bisect workflow."
    )


def share(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard: '{text}' is not a share", "Write I/N with I from 1 to N, like 2/8.")
    return int(found[1]), int(found[2])


def own_shard(cells: list[Cell], options: Options) -> list[Cell]:
    return cells if options.shard is None else shard(cells, *share(options.shard))
