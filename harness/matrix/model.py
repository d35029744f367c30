"""What a matrix declares. Paths are absolute; times are seconds; sizes are bytes."""

import sys
from typing import Any, Literal, get_args

from msgspec import Struct

OS = Literal["linux", "mac", "win"]
Outcome = Literal["error", "crash", "hang", "internal-error", "out-of-memory", "slow", "wrong-output", "pass"]
Measure = Literal["time", "allocations", "compile-time"]
By = Literal["output", Measure]
Phase = Literal["install", "resolve", "precompile", "run"]
Host = Literal["julia", "juliacall", "repl"]
Selector = dict[str, tuple[str, ...]]
Preferences = dict[str, dict[str, Any]]
"""By package, and then by key."""
Moved = dict[str, tuple[str | None, str | None]]
"""Each package's old and new version. None where it is absent."""

TIMEOUT = 600
SETUP_TIMEOUT = 3600
FACTOR = 1.5
FLOATING = ("latest", "lowest")
"""The package values whose version only resolving tells."""
SYSTEMS: tuple[OS, ...] = get_args(OS)
OS_NAMES: dict[OS, str] = {"linux": "Linux", "mac": "macOS", "win": "Windows"}
_PLATFORMS: dict[str, OS] = {"win32": "win", "darwin": "mac"}
THIS_OS = _PLATFORMS.get(sys.platform, "linux")


def overlaid(*layers: Preferences) -> Preferences:
    """A later layer wins, key by key."""
    merged: Preferences = {}
    for layer in layers:
        for name, table in layer.items():
            merged[name] = merged.get(name, {}) | table
    return merged


class JuliaSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    """A release, a channel, or the label of a path."""
    path: str | None = None
    labelled: bool = False


DEFAULT_JULIA = (JuliaSpec("release"),)


class Edit(Struct, frozen=True):
    file: str
    find: str
    replace: str


class PackageSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    """What ids and selectors call this value: a version, `latest`, `lowest`, a revision or a label."""
    version: str | None = None
    url: str | None = None
    rev: str | None = None
    subdir: str | None = None
    path: str | None = None
    edit: tuple[Edit, ...] = ()
    labelled: bool = False
    tree: str | None = None
    """What a Manifest has of a `url` and `rev`. It stays, wherever a branch has gone since."""
    untrusted: bool = False
    """A stranger named this source, so it is fetched only from a public forge, and without the user's credentials."""
    lowest_from: str | None = None
    """It stands for the lowest version from this one on that can be installed beside the rest of the cell."""

    @property
    def registered(self) -> bool:
        return self.url is None and self.path is None


LOWEST = PackageSpec("lowest", lowest_from="0.0.0")


class Variant(Struct, frozen=True, omit_defaults=True):
    flags: tuple[str, ...] = ()
    env: dict[str, str] = {}
    host: Host = "julia"
    preferences: Preferences = {}


class Baseline(Struct, frozen=True, omit_defaults=True):
    """In what the cell that another is measured against differs from it."""

    julia: JuliaSpec | None = None
    packages: dict[str, PackageSpec] = {}
    variant: str | None = None

    @property
    def title(self) -> str:
        parts = [f"Julia {self.julia.name}"] if self.julia else []
        parts += [f"{name} {spec.name}" for name, spec in self.packages.items()]
        return ", ".join([*parts, self.variant] if self.variant else parts)


class Bug(Struct, frozen=True, omit_defaults=True):
    outcome: tuple[Outcome, ...] = ()
    match: str | None = None
    phase: Phase | None = None
    affects: tuple[Selector, ...] = ()
    may_affect: tuple[Selector, ...] = ()
    signature: str | None = None
    """As declared, or as a search learned it from a failing run."""
    expect: str | None = None
    measure: Measure = "time"
    baseline: Baseline | None = None
    factor: float = FACTOR

    @property
    def is_undeclared(self) -> bool:
        """`outcome: error` alone declares next to nothing: a typo or a missing function is an error too."""
        return self.match is None and self.signature is None and self.outcome in ((), ("error",))


class Reproducer(Struct, frozen=True, omit_defaults=True):
    name: str
    script: str
    """Empty with `test`."""
    files: tuple[str, ...] = ()
    issue: str | None = None
    julia: tuple[JuliaSpec, ...] = DEFAULT_JULIA
    os: tuple[OS, ...] = SYSTEMS
    packages: dict[str, tuple[PackageSpec, ...]] = {}
    as_of: str | None = None
    registries: tuple[str, ...] = ("General",)
    recompile: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    env: dict[str, str] = {}
    host: Host = "julia"
    preferences: Preferences = {}
    variants: dict[str, Variant] = {}
    timeout: float = TIMEOUT
    setup_timeout: float = SETUP_TIMEOUT
    idle_timeout: float | None = None
    budget: float | None = None
    memory: int | None = None
    repeat: int = 1
    tags: tuple[str, ...] = ()
    default: bool = True
    exclude: tuple[Selector, ...] = ()
    bug: Bug = Bug()
    overridden: tuple[str, ...] = ()
    """The packages, and `as_of`, that the command line set. They show in ids even with a single value."""
    by: By | None = None
    """What the command line compares the cells by."""
    project: str | None = None
    test: str | None = None
    tests: tuple[str, ...] = ()
    """The suites of an entry that has several. `test` is then the first, and in a cell it is that cell's own."""
    test_args: tuple[str, ...] = ()
    sandbox: bool = False
    pass_env: tuple[str, ...] = ()
    is_foreign: bool = False
    """It comes from a cell's folder that this store did not write."""
    is_declared: bool = True
    """Not so a script or a package that is run without a matrix."""
    has_a_timeout: bool = False
    """The user gave one, so no search may choose its own. From here on, the fields are no keys of the matrix."""
    goes_on: bool = False
    """A suite that a failed testset ends is run again, to see the tests after it."""
    ignores_manifests: bool = False
    """A checkout's suite gets the versions that the package's users would get, whatever its Manifests have."""
    patch: str = ""
    """Code that `bisect --explain` loads before the script."""
    takes_notes: bool = False
    """The script has marks of ours, which write in the folder that JLREPRO_NOTES names."""
    manifest_from: str | None = None
    """A cell's folder, whose Manifest is installed in place of resolving."""
    replay_of: str | None = None

    @property
    def is_timed(self) -> bool:
        """Its cells run alone."""
        return self.budget is not None or self.bug.baseline is not None or self.by not in (None, "output")


class Matrix(Struct, frozen=True):
    reproducers: dict[str, Reproducer]
    runners: dict[OS, str] = {}


class Cell(Struct, frozen=True):
    id: str
    key: str
    """The part of the id after the reproducer and the OS: the parameter of its nox session."""
    reproducer: Reproducer
    os: OS
    julia: JuliaSpec
    packages: dict[str, PackageSpec]
    variant: str | None
    axes: dict[str, str]
    """The suite, the package values and the date that tell this cell from its neighbours."""

    @property
    def _variant(self) -> Variant:
        if self.variant is None:
            return Variant(host=self.reproducer.host)
        return self.reproducer.variants[self.variant]

    @property
    def flags(self) -> tuple[str, ...]:
        return self.reproducer.flags + self._variant.flags

    @property
    def env(self) -> dict[str, str]:
        return self.reproducer.env | self._variant.env

    @property
    def preferences(self) -> Preferences:
        return overlaid(self.reproducer.preferences, self._variant.preferences)

    @property
    def host(self) -> Host:
        return self._variant.host
