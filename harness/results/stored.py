"""Format 1 of `cell.json` and `environment.json`, which `replay` reads.

Users keep these files, so a field here is never renamed, retyped or removed, and a new one has a default. The
in-memory model is free to change: `bundle` and `packages.portable` convert between the two.
"""

from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

CELL = "cell.json"
ENVIRONMENT = "environment.json"

T = TypeVar("T")
System = Literal["linux", "mac", "win"]
StoredSelector = dict[str, tuple[str, ...]]


def convert(value: Struct, kind: type[T]) -> T:
    """Between a stored record and the model's, while their fields have the same names and defaults."""
    return msgspec.convert(msgspec.to_builtins(value), kind)


class StoredJulia(Struct, frozen=True, omit_defaults=True):
    name: str
    path: str | None = None
    labelled: bool = False


class StoredEdit(Struct, frozen=True):
    file: str
    find: str
    replace: str


class StoredPackageValue(Struct, frozen=True, omit_defaults=True):
    name: str
    version: str | None = None
    url: str | None = None
    rev: str | None = None
    subdir: str | None = None
    path: str | None = None
    edit: tuple[StoredEdit, ...] = ()
    labelled: bool = False
    tree: str | None = None
    untrusted: bool = False
    lowest_from: str | None = None


class StoredVariant(Struct, frozen=True, omit_defaults=True):
    flags: tuple[str, ...] = ()
    env: dict[str, str] = {}
    host: str = "julia"
    preferences: dict[str, dict[str, Any]] = {}


class StoredBaseline(Struct, frozen=True, omit_defaults=True):
    julia: StoredJulia | None = None
    packages: dict[str, StoredPackageValue] = {}
    variant: str | None = None


class StoredBug(Struct, frozen=True, omit_defaults=True):
    outcome: tuple[str, ...] = ()
    match: str | None = None
    phase: str | None = None
    affects: tuple[StoredSelector, ...] = ()
    may_affect: tuple[StoredSelector, ...] = ()
    signature: str | None = None
    expect: str | None = None
    measure: str = "time"
    baseline: StoredBaseline | None = None
    factor: float = 1.5


class StoredEntry(Struct, frozen=True, omit_defaults=True):
    """The cell's entry in the matrix, without the values of other cells. `script` is relative to `script/`."""

    name: str
    script: str
    issue: str | None = None
    julia: tuple[StoredJulia, ...] = (StoredJulia("release"),)
    os: tuple[System, ...] = ("linux", "mac", "win")
    as_of: str | None = None
    registries: tuple[str, ...] = ("General",)
    recompile: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    env: dict[str, str] = {}
    host: str = "julia"
    preferences: dict[str, dict[str, Any]] = {}
    variants: dict[str, StoredVariant] = {}
    timeout: float = 600
    setup_timeout: float = 3600
    idle_timeout: float | None = None
    budget: float | None = None
    memory: int | None = None
    repeat: int = 1
    tags: tuple[str, ...] = ()
    default: bool = True
    exclude: tuple[StoredSelector, ...] = ()
    bug: StoredBug = StoredBug()
    overridden: tuple[str, ...] = ()
    by: str | None = None
    test: str | None = None
    test_args: tuple[str, ...] = ()
    patch: str = ""
    sandbox: bool = False
    is_declared: bool = True
    pass_env: tuple[str, ...] = ()
    is_foreign: bool = False


class StoredCell(Struct, frozen=True):
    id: str
    key: str
    reproducer: StoredEntry
    os: System
    julia: StoredJulia
    packages: dict[str, StoredPackageValue]
    variant: str | None
    axes: dict[str, str]


class CellFile(Struct, frozen=True, omit_defaults=True):
    format: int
    cell: StoredCell
    masked: tuple[str, ...] = ()
    """The variables of `env`, and the flags, in which a secret is replaced by `***`."""
    passed: tuple[str, ...] = ()
    """The variables that `pass_env` gave the run."""


class StoredOrigin(Struct, frozen=True):
    registry: str
    registry_uuid: str
    repo: str
    subdir: str = ""


class StoredPackage(Struct, frozen=True, omit_defaults=True):
    uuid: str
    version: str
    folder: str
    needs: tuple[str, ...] = ()
    extensions: dict[str, tuple[str, ...]] = {}
    tree: str | None = None
    origin: StoredOrigin | None = None
    commit: str | None = None


class StoredEnvironment(Struct, frozen=True):
    name: str
    julia: str
    direct: tuple[str, ...]
    packages: dict[str, StoredPackage]
    artifacts: tuple[str, ...] = ()
    standard: dict[str, str] = {}
    preferences: dict[str, dict[str, Any]] = {}
