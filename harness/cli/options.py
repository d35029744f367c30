"""The options that say which cells to run and how, as one record, and the one way back to a command line."""

import argparse
import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.text import redact
from harness.matrix import targets, values
from harness.matrix.model import Cell, PackageSpec
from harness.matrix.selection import DEFAULT_MATRIX


class Options(Struct, frozen=True, kw_only=True):
    """Each field is named as its option, and has its text as it was typed."""

    targets: tuple[str, ...] = ()
    matrix: Path | None = None
    julia: tuple[str, ...] = ()
    project: str | None = None
    file: tuple[str, ...] = ()
    package: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    test_arg: tuple[str, ...] = ()
    as_of: str | None = None
    registry: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    timeout: str | None = None
    repeat: str | None = None
    outcome: tuple[str, ...] = ()
    match: str | None = None
    expect: str | None = None
    budget: str | None = None
    repl: bool = False
    sandbox: bool | None = None
    variant: tuple[str, ...] = ()
    by: str | None = None
    factor: str | None = None
    all: bool = False
    tag: tuple[str, ...] = ()
    os: tuple[str, ...] = ()
    cell: tuple[str, ...] = ()
    shard: str | None = None

    @classmethod
    def of(cls, args: argparse.Namespace, settings: Settings) -> "Options":
        given = {name: value for name, value in vars(args).items() if name in cls.__struct_fields__}
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        options = cls(**given)
        return replace(options, env=tuple(_variables(options.env, settings)), as_of=_as_a_date(options.as_of))

    @classmethod
    def of_a_cell(cls, cell: Cell) -> "Options":
        """All of its settings that a command line can give, apart from its script, its timeout and its bug."""
        entry = cell.reproducer
        packages = []
        for name, spec in cell.packages.items():
            packages.append(f"{name}={_as_typed(spec)}")
        return cls(
            julia=(cell.julia.path or cell.julia.name,),
            project=entry.project,
            file=entry.files,
            package=tuple(packages),
            as_of=entry.as_of,
            registry=entry.registries if entry.registries != ("General",) else (),
            flag=cell.flags,
            env=(*entry.pass_env, *(f"{name}={value}" for name, value in cell.env.items())),
            repeat=str(entry.repeat) if entry.repeat > 1 else None,
            budget=f"{entry.budget:g}" if entry.budget else None,
            repl=cell.host == "repl",
            sandbox=entry.sandbox or None,
        )

    def words(self, command: str) -> list[str]:
        """A command line that means the same. It has no password of an address."""
        words = ["jlrepro", command]
        for target in self.targets:
            words.append(f"./{target}" if target.startswith("-") else target)
        for name, given in asdict(self).items():
            if name == "sandbox" and given is False:
                words.append("--no-sandbox")
            elif given and name != "targets":
                words += _option_words(name, given)
        return [redact(word) for word in words]

    def only_for(self, target: str) -> "Options":
        """With the same settings for one reproducer, which is given by its name or by its cell's folder."""
        paths = [given for given in self.targets if given != target and targets.name_of(given) == target]
        if paths and target not in self.targets:
            chosen = replace(self, targets=(paths[0],), matrix=None)
        elif self.test and not self.targets:
            chosen = replace(self, matrix=None)
        else:
            chosen = replace(self, targets=(target,))
        return replace(chosen, all=False, tag=(), os=(), cell=(), shard=None)

    def by_output(self) -> "Options":
        return replace(self, outcome=(), match=None, expect=None, budget=None, by="output", factor=None)

    def from_any_folder(self, target: str) -> "Options":
        """With absolute paths."""

        def package(text: str) -> str:
            name, equals, spec = text.partition("=")
            if equals and re.search(r"^\.|[/\\]", spec):
                return f"{name}={_absolute(spec)}"
            return text

        chosen = self.only_for(target)
        if chosen.targets == (target,):
            chosen = replace(chosen, matrix=Path(os.path.abspath(self.matrix or DEFAULT_MATRIX)))
        else:
            chosen = replace(chosen, matrix=None, targets=tuple(map(_absolute, chosen.targets)))
        return replace(
            chosen,
            package=tuple(map(package, self.package)),
            registry=tuple(map(_absolute, self.registry)),
            file=tuple(map(_absolute, self.file)),
            project=self.project and _absolute(self.project),
        )


def _as_typed(spec: PackageSpec) -> str:
    if spec.url:
        return f"{spec.url}#{spec.rev or 'HEAD'}"
    floating = "lowest" if spec.lowest_from else "latest"
    return spec.path or spec.version or floating


def _option_words(name: str, given: object) -> Iterator[str]:
    option = f"--{name.replace('_', '-')}"
    if given is True:
        yield option
        return
    if not isinstance(given, tuple):
        given = (given,)
    for value in map(str, given):
        if value.startswith("-"):
            yield f"{option}={value}"
        else:
            yield "-m" if name == "matrix" else option
            yield value


def _as_a_date(text: str | None) -> str | None:
    """So that a command that repeats a run means the same day tomorrow. Who reads the option tells of its errors."""
    with contextlib.suppress(UsageError):
        return text and values.date(text)
    return text


def _absolute(text: str) -> str:
    return os.path.abspath(text) if os.path.exists(text) else text


def _variables(texts: tuple[str, ...], settings: Settings) -> Iterator[str]:
    """`KEY=$KEY` becomes `KEY`, since a value that is set gets stored."""
    asked: dict[str, str | None] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if name in ("JULIA_DEPOT_PATH", "JULIA_PROJECT"):
            raise UsageError(f"--env: each cell has a {name} of its own", "Give --package or --project.")
        meant = value if equals else settings.inherited.get(name)
        if asked.setdefault(name, meant) != meant:
            raise UsageError(f"--env gives {name} two values", "Give just one, or declare 'variants' in a matrix.")
        yield name if settings.inherited.get(name) == meant else text
