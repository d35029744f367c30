"""The options that several commands share, so that they mean the same everywhere."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from harness.base.errors import Untestable, UsageError
from harness.base.settings import Settings
from harness.base.text import command_line, redact
from harness.matrix import paths, schema, targets, values, versions
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, JuliaSpec, PackageSpec, Reproducer
from harness.matrix.selection import DEFAULT_MATRIX, Overrides, Selection, shard
from harness.matrix.versions import Range
from harness.results.stored import CELL
from harness.workflows.confined_scripts import is_confined

T = TypeVar("T")
_OF_THE_BUG = ("outcome", "match", "expect", "budget", "by", "factor")
_OF_THE_CELL = (
    *("julia", "project", "file", "package", "test", "test_arg", "as_of", "registry"),
    *("flag", "env", "timeout", "repeat"),
)
_REPEATED = (*_OF_THE_CELL, *_OF_THE_BUG)


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a reproducer's name, a .jl file, or a package's or a cell's folder",
    )
    parser.set_defaults(all=False, tag=[], os=[], cell=[], shard=None)


def one_target(args: argparse.Namespace) -> str:
    """Its name."""
    if len(args.targets) > 1 or not (args.targets or args.test):
        remedy = "Give one: a reproducer's name, a .jl file or a package's folder."
        raise UsageError(f"{len(args.targets)} targets are given" if args.targets else "TARGET is required", remedy)
    with targets.as_usage():
        return targets.name_of(args.targets[0]) if args.targets else str(args.test[0])


def add_targets(
    parser: argparse.ArgumentParser,
    about: str = "reproducers' names, .jl files, or packages' or cells' folders",
    *,
    shards: bool = True,
) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=about)
    group = parser.add_argument_group("selecting cells")
    group.add_argument("--all", action="store_true", help="also take reproducers that have 'default: false'")
    group.add_argument("--tag", action="append", default=[], help="only reproducers with one of these tags")
    group.add_argument("--os", action="append", default=[], help="only cells for linux, mac or win")
    group.add_argument("--cell", action="append", default=[], metavar="ID", help="only the cell with this id")
    if shards:
        group.add_argument("--shard", metavar="I/N", help="only share I of N even shares, counting from 1")


def add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--matrix", type=Path, metavar="FILE", help="the matrix (default: matrix.yaml)")


def add_settings(parser: argparse.ArgumentParser, *, ranges: bool = False) -> None:
    """With `ranges`, the caller adds its own --julia, --package and --as-of."""
    add_matrix(parser)
    group = parser.add_argument_group("replacing what the matrix says")
    if not ranges:
        group.add_argument(
            "--julia", action="append", default=[], metavar="V,V", help="releases, A..B, channels or paths"
        )
        group.add_argument(
            "--package", action="append", default=[], metavar="NAME=V,V", help="versions, latest or paths"
        )
        group.add_argument("--as-of", metavar="DATE", help="resolve against the registries as of this day")
    group.add_argument("--project", metavar="DIR", help="use this folder's Project, Manifest and preferences")
    group.add_argument("--file", action="append", default=[], metavar="PATH", help="a file or folder that it reads")
    group.add_argument(
        "--test", action="append", default=[], metavar="NAME", help="run this package's test suite in place of a script"
    )
    group.add_argument("--test-arg", action="append", default=[], metavar="ARG", help="one of the suite's ARGS")
    group.add_argument("--registry", action="append", default=[], metavar="URL", help="General, a git URL or a path")
    group.add_argument("--variant", action="append", default=[], metavar="NAME", help="only this variant")
    group.add_argument("--flag", action="append", default=[], help="one more flag for julia, as in --flag=--threads=2")
    group.add_argument("--repl", action="store_true", help="run the script as if it were typed at the prompt")
    add_env(group)
    add_sandbox(group)
    group.add_argument("--timeout", metavar="T", help="the limit for a run, such as 90s or 5m")
    group.add_argument("--repeat", metavar="N", help="run each cell N times; reproduced if any run is")
    group.add_argument(
        "--outcome",
        action="append",
        default=[],
        metavar="KIND",
        help="error, crash, hang, internal-error, out-of-memory, slow or wrong-output",
    )
    group.add_argument("--match", metavar="REGEX", help="what the bug's output holds")
    group.add_argument("--expect", metavar="REGEX", help="what a right run prints; any other output is the bug")
    group.add_argument("--budget", metavar="T", help="a run that passes but takes longer is slow")
    parser.set_defaults(by=None, factor=None)


def add_env(parser: argparse._ActionsContainer) -> None:
    about = "let the cell see this variable of yours, or set one"
    parser.add_argument("--env", action="append", default=[], metavar="NAME[=VALUE]", help=about)


def add_sandbox(parser: argparse._ActionsContainer) -> None:
    about = "keep the script from your files, your secrets and the network"
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--sandbox", action="store_true", default=None, help=about)
    either.add_argument(
        "--no-sandbox", action="store_false", default=None, dest="sandbox", help="run it with your own rights"
    )


def add_comparing(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a bug that does not throw")
    group.add_argument("--by", metavar="WHAT", help="compare by output, time, allocations or compile-time")
    group.add_argument("--factor", metavar="X", help="the least change in a measure that matters (default: 1.5)")


def add_out(parser: argparse.ArgumentParser, default: str | None = "results", about: str = "default: results") -> None:
    parser.add_argument("--out", type=Path, default=default, metavar="DIR", help=f"the folder for results ({about})")


def add_jobs(parser: argparse.ArgumentParser, what: str = "scripts to run or packages to compile") -> None:
    parser.add_argument("-j", "--jobs", metavar="N", help=f"how many {what} at once (default: one per core, up to 8)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")


def read(option: str, convert: Callable[[str], T], text: str) -> T:
    try:
        return convert(text)
    except UsageError as error:
        raise UsageError(f"{option}: {error.cause}", error.remedy) from error


def optional(option: str, convert: Callable[[str], T], text: str | None) -> T | None:
    return None if text is None else read(option, convert, text)


def split(texts: Iterable[str]) -> list[str]:
    """At commas, but for those in a file's name."""
    pieces = []
    for text in texts:
        pieces += [text] if os.path.exists(text) else text.split(",")
    return [piece.strip() for piece in pieces]


def jobs(args: argparse.Namespace) -> int:
    from harness.base.parallel import default_jobs

    return default_jobs() if args.jobs in (None, "auto") else read("--jobs", values.count, args.jobs)


def version_range(text: str) -> Range:
    span = versions.parse_range(text)
    if span is None:
        raise UsageError(f"'{text}' is not a range of versions", "Write it like 1.9.1..1.10.4, 1.9..1.10 or 1.10.0.. .")
    if span.reversed:
        raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{span.high}..{span.low}'?")
    return span


def _julias(text: str) -> list[JuliaSpec]:
    return schema.julia_specs(text, Path.cwd())


def one_julia(option: str, text: str | None) -> JuliaSpec | None:
    specs = optional(option, _julias, text) or []
    if len(specs) > 1:
        raise UsageError(f"{option} takes one Julia, and '{text}' is {len(specs)}", "Give just one.")
    return specs[0] if specs else None


def _package_value(text: str) -> PackageSpec:
    url, _, rev = text.partition("#")
    if paths.is_url(text) or (rev and not os.path.exists(text)):
        return schema.package_spec(url=paths.repository(url, Path.cwd()), rev=schema.revision(rev) if rev else None)
    if re.search(r"[/\\]", text) or text in (".", ".."):
        return schema.package_spec(path=paths.existing(text, Path.cwd()))
    return schema.package_spec(values.package_version(text))


def packages(texts: list[str], option: str = "--package") -> dict[str, tuple[PackageSpec, ...]]:
    found: dict[str, list[PackageSpec]] = {}
    for text in texts:
        name, _, given = text.partition("=") if "=" in text else text.partition("@")
        specs = [read(option, _package_value, piece) for piece in split([given or "latest"])]
        found.setdefault(read(option, values.package_name, name), []).extend(specs)
    return {name: schema.distinct(specs) for name, specs in found.items()}


def variables(args: argparse.Namespace, settings: Settings) -> Overrides:
    """What --env passes and sets. `KEY=$KEY` becomes `KEY` in `args`, since a value that is set gets stored."""
    env, pass_env = {}, []
    asked: dict[str, str | None] = {}
    for place, text in enumerate(args.env):
        name, equals, value = text.partition("=")
        if name in ("JULIA_DEPOT_PATH", "JULIA_PROJECT"):
            raise UsageError(f"--env: each cell has a {name} of its own", "Give --package or --project.")
        meant = value if equals else settings.inherited.get(name)
        if asked.setdefault(name, meant) != meant:
            raise UsageError(f"--env gives {name} two values", "Give just one, or declare 'variants' in a matrix.")
        if equals and settings.inherited.get(name) != value:
            env[read("--env", values.variable_name, name)] = value
        else:
            pass_env += [read("--env", values.variable_pattern, piece) for piece in name.split(",")]
            args.env[place] = name
    return Overrides(env=env, pass_env=tuple(pass_env))


def _confined(args: argparse.Namespace, settings: Settings) -> tuple[str, ...]:
    scripts = [target for target in args.targets if targets.is_script(target) and args.sandbox is None]
    return tuple(script for script in scripts if is_confined(Path(script), args.matrix, settings))


def _opened(given: list[str], settings: Settings, overrides: Overrides) -> dict[str, Reproducer]:
    folders = [target for target in given if os.path.isfile(os.path.join(target, CELL))]
    if not folders:  # `list` is quick only without these
        return {}
    from harness.report.live import Board
    from harness.workflows.cell_folders import open_folder

    notice = Board(settings.terminal).notice
    return {target: open_folder(Path(target), settings, overrides, notice).reproducer() for target in folders}


def selection(args: argparse.Namespace, settings: Settings) -> Selection:
    given = variables(args, settings)
    overrides = Overrides(
        julia=schema.distinct(spec for text in split(args.julia) for spec in read("--julia", _julias, text)),
        packages=packages(args.package),
        as_of=optional("--as-of", values.date, args.as_of),
        timeout=optional("--timeout", values.seconds, args.timeout),
        repeat=optional("--repeat", values.count, args.repeat),
        outcome=tuple(read("--outcome", values.outcome, text) for text in split(args.outcome)),
        match=optional("--match", values.pattern, args.match),
        flags=tuple(read("--flag", values.flag, text) for text in args.flag),
        registries=tuple(paths.registry(text, Path.cwd()) for text in args.registry),
        repl=args.repl,
        expect=optional("--expect", values.pattern, args.expect),
        budget=optional("--budget", values.seconds, args.budget),
        by=optional("--by", values.by, args.by),
        factor=optional("--factor", values.factor, args.factor),
        project=optional("--project", lambda text: paths.project(text, Path.cwd()), args.project),
        files=tuple(read("--file", lambda text: paths.existing(text, Path.cwd()), text) for text in args.file),
        tests=tuple(dict.fromkeys(read("--test", values.package_name, text) for text in split(args.test))),
        test_args=tuple(args.test_arg),
        sandbox=args.sandbox,
        env=given.env,
        pass_env=given.pass_env,
    )
    return Selection(
        matrix=args.matrix,
        targets=tuple(args.targets),
        everything=args.all,
        overrides=overrides,
        tags=tuple(args.tag),
        systems=tuple(read("--os", values.system, text) for text in split(args.os)),
        variants=tuple(args.variant),
        ids=tuple(split(args.cell)),
        opened=_opened(args.targets, settings, overrides),
        confined=_confined(args, settings),
    )


def for_this_os(cells: list[Cell]) -> list[Cell]:
    if here := [cell for cell in cells if cell.os == THIS_OS]:
        return here
    systems = " or ".join(dict.fromkeys(OS_NAMES[cell.os] for cell in cells))
    raise Untestable(
        f"no selected cell is for {OS_NAMES[THIS_OS]}", f"Run it on {systems}, or with the nightly or bisect workflow."
    )


def own_shard(cells: list[Cell], args: argparse.Namespace) -> list[Cell]:
    if args.shard is None:
        return cells
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", args.shard.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard: '{args.shard}' is not a share", "Write I/N with I from 1 to N, like 2/8.")
    return shard(cells, int(found[1]), int(found[2]))


def repeated(args: argparse.Namespace, target: str) -> list[str]:
    """The target and the settings of this command line, for another command that must mean the same."""
    files = [given for given in args.targets if given != target and targets.name_of(given) == target]
    if files and target not in args.targets:
        words = [f"./{files[0]}" if files[0].startswith("-") else files[0]]
    elif args.test and not args.targets:
        words = []
    elif args.matrix:
        words = [target, "-m", str(args.matrix)]
    else:
        words = [target]
    for option in _REPEATED:
        given = getattr(args, option) or []
        flag = f"--{option.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, redact(value)]
    if args.repl:
        words.append("--repl")
    if args.sandbox is not None:
        words.append("--sandbox" if args.sandbox else "--no-sandbox")
    return words


def by_output(command: str, args: argparse.Namespace, target: str, *more: str) -> str:
    """This command line, comparing by output."""
    without_a_symptom = argparse.Namespace(**vars(args) | dict.fromkeys(_OF_THE_BUG))
    words = ["jlrepro", command, *repeated(without_a_symptom, target), *more]
    for variant in args.variant:
        words += ["--variant", variant]
    return command_line([*words, "--by", "output"])


def from_any_folder(args: argparse.Namespace, target: str) -> str:
    """`jlrepro run` for the same cell, for a POSIX shell."""

    def absolute(text: str) -> str:
        return os.path.abspath(text) if os.path.exists(text) else text

    def package(text: str) -> str:
        name, equals, spec = text.partition("=")
        return f"{name}={absolute(spec)}" if equals and re.search(r"^\.|[/\\]", spec) else text

    placed = {
        "julia": [],
        "targets": [given if given == target else absolute(given) for given in args.targets],
        "package": list(map(package, args.package)),
        "registry": list(map(absolute, args.registry)),
        "file": list(map(absolute, args.file)),
        "project": args.project and absolute(args.project),
        "matrix": args.matrix and os.path.abspath(args.matrix),
    }
    words = repeated(argparse.Namespace(**vars(args) | placed), target)
    if words[:1] == [target] and not args.matrix:
        words += ["-m", os.path.abspath(DEFAULT_MATRIX)]
    for variant in args.variant:
        words += ["--variant", variant]
    return shlex.join(["jlrepro", "run", *words])


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")
