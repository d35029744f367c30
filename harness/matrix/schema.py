"""The keys of `matrix.yaml`. The loader and the JSON Schema both come from these tables."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

from harness.base.errors import UsageError
from harness.matrix import paths, values
from harness.matrix.model import FLOATING, LOWEST, SYSTEMS, Bug, Edit, JuliaSpec, Measure, PackageSpec, Variant
from harness.matrix.shapes import Shape, either, free_form, many, named, optional, record, scalar, then, with_folder

FORMAT = 1
Spec = TypeVar("Spec", JuliaSpec, PackageSpec)


def julia_at(path: str, label: str | None = None) -> list[JuliaSpec]:
    folders = [part for part in Path(path).parts[1:] if part not in ("bin", "usr", "julia", "julia.exe")]
    folder = folders[-1] if folders else "julia"
    return [JuliaSpec(label or f"path-{folder}", path, labelled=label is not None)]


def julia_specs(text: str, base: Path) -> list[JuliaSpec]:
    if "/" in text or "\\" in text or (not text[:1].isdigit() and os.path.isfile(base / text)):
        return julia_at(paths.absolute(text, base))
    return [JuliaSpec(name) for piece in text.split(",") for name in values.julia_channels(piece)]


def package_spec(version: str | None = None, label: str | None = None, **keys: Any) -> PackageSpec:
    url = keys.get("url")
    rev = keys.get("rev")
    path = keys.get("path")
    sources = [source for source in (version, url, path) if source is not None]
    if len(sources) != 1:
        raise UsageError("a package needs exactly one of version, url and path", "A 'rev' goes with a 'url'.")
    if url is None and (rev or keys.get("subdir") or keys.get("tree")):
        raise UsageError("'rev', 'subdir' and 'tree' need a 'url'", "Give the package's git repository.")
    if keys.get("edit") and not label:
        raise UsageError("an edited package needs a label", "Add one, like 'label: patched'.")
    if not url:
        name = version or f"path-{os.path.basename(path or '')}"
    elif rev and re.fullmatch("[0-9a-f]{40}", rev):
        name = rev[:10]
    else:
        name = rev or "HEAD"
    if version == "lowest":
        keys["lowest_from"] = LOWEST.lowest_from
    pinned = None if version in FLOATING else version
    return PackageSpec(label or name, pinned, labelled=bool(label), **keys)


def distinct(specs: Iterable[Spec]) -> tuple[Spec, ...]:
    by_name: dict[str, Spec] = {}
    for spec in specs:
        if by_name.setdefault(spec.name, spec) != spec:
            raise UsageError(f"two different values go by the name '{spec.name}'", "Give each its own label.")
    return tuple(by_name.values())


def _distinct_julias(lists: Iterable[list[JuliaSpec]]) -> tuple[JuliaSpec, ...]:
    return distinct(spec for specs in lists for spec in specs)


def _word(text: str) -> str:
    if not text.strip() or not text.strip().isprintable():
        raise UsageError(f"{text!r} cannot be a name", "Use some printable text on one line.")
    return text.strip()


def revision(text: str) -> str:
    if not re.fullmatch(r"[^\s:-][^\s:]*", text.strip()):
        raise UsageError(f"'{text}' is not a git revision", "Give a branch, a tag or a commit.")
    return text.strip()


def _tree(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{40}", text.strip()):
        raise UsageError(f"'{text}' is not a tree hash", "Copy the Manifest's git-tree-sha1.")
    return text.strip()


def _something_to_find(text: str) -> str:
    if not text:
        raise UsageError("'find' is empty", "Give the text to replace.")
    return text


WORD = scalar(_word)
DURATION = scalar(values.seconds, ("90s", "10m"))
PATH = with_folder(paths.absolute)
FLAGS = many(scalar(values.flag, ("--threads=2", "--check-bounds=yes"))).about("Flags for julia.")
ENV = named(then(optional(scalar(str)), lambda text: text or ""), values.variable_name).about("Environment variables.")
SELECTORS = many(named(many(scalar(), required=True)))

JULIA = either(
    Shape(with_folder(julia_specs).read, scalar(examples=("1.10.4", "1.10.0..1.10.4", *values.CHANNELS)).schema),
    record({"path": PATH, "label": WORD}, julia_at, required=("path",)),
)
_JULIAS = then(many(JULIA, required=True), _distinct_julias)
_SYSTEMS = then(many(scalar(values.system, SYSTEMS), required=True), lambda systems: tuple(dict.fromkeys(systems)))
EDIT = record(
    {"file": scalar(paths.inside), "find": scalar(_something_to_find), "replace": scalar(str)},
    Edit,
    required=("file", "find", "replace"),
)
PACKAGE = either(
    then(scalar(values.package_version, FLOATING), package_spec),
    record(
        {
            "version": scalar(values.package_version),
            "url": with_folder(paths.repository).about("A git repository."),
            "rev": scalar(revision).about("A branch, tag or commit."),
            "subdir": scalar(paths.inside).about("The package's folder in the repository."),
            "tree": scalar(_tree).about("A Manifest's git-tree-sha1: the commit that has this content."),
            "path": PATH.about("A local folder."),
            "edit": many(EDIT).about("Replacements made in a private copy."),
            "untrusted": scalar(values.boolean).about("Fetch it only from a public forge, without your credentials."),
            "label": WORD.about("This value's name in ids and selectors."),
        },
        package_spec,
    ),
)
_PACKAGES = named(then(many(PACKAGE, required=True), distinct), values.package_name)
HOST = scalar(values.host, ("julia", "repl", "juliacall")).about("How the script is run.")
PREFERENCES = named(named(free_form(values.preference)), values.package_name).about("Each package's preferences.")
VARIANT = record({"flags": FLAGS, "env": ENV, "host": HOST, "preferences": PREFERENCES}, Variant)
OUTCOME = scalar(values.outcome, values.FAILING_OUTCOMES)
# Its keys are the entry's own axes, so `load` reads it.
_BASELINE = Shape(lambda node, base: None, named(Shape(scalar().read, {"type": ["string", "number", "object"]})).schema)
BUG = record(
    {
        "outcome": many(OUTCOME).about("How the bug fails. Absent: any failure."),
        "match": optional(scalar(values.pattern)).about("A regular expression that the output must hold."),
        "expect": optional(scalar(values.pattern)).about("What a right run prints, or the exception that it throws."),
        "signature": optional(scalar(values.signature)).about("The failure, as a record or a bisect names it."),
        "baseline": _BASELINE.about("For slow: the Julia, package versions or variant to measure against."),
        "measure": scalar(values.measure, get_args(Measure)).about("What is compared with the baseline."),
        "factor": scalar(values.factor).about("The least ratio to the baseline that is slow."),
        "phase": optional(scalar(values.phase, ("precompile", "run"))).about("Where the bug shows."),
        "affects": SELECTORS.about("The cells known to have the bug."),
        "may_affect": SELECTORS.about("The cells not known either way."),
    },
    Bug,
)
REPRODUCER = record(
    {
        "script": with_folder(paths.script).about("The Julia script. Default: reproducers/NAME.jl."),
        "test": many(scalar(values.package_name)).about("Packages whose test suites run in place of a script."),
        "test_args": many(scalar(str)).about("The suite's ARGS."),
        "project": optional(with_folder(paths.project)).about("A folder whose Project, Manifest and preferences hold."),
        "files": many(with_folder(paths.existing)).about("Files and folders that the script reads."),
        "issue": optional(scalar()).about("A link to the upstream report."),
        "julia": _JULIAS.about("Releases, patch ranges, juliaup channels or paths."),
        "os": _SYSTEMS.about("Operating systems."),
        "packages": _PACKAGES.about("Each package's versions."),
        "as_of": optional(scalar(values.date)).about("Resolve against the registries as of the end of this UTC day."),
        "registries": many(with_folder(paths.registry)).about("General, git URLs or local git repositories."),
        "recompile": many(scalar(values.package_name)).about("Packages to precompile afresh on every run."),
        "flags": FLAGS,
        "env": ENV,
        "pass_env": many(scalar(values.variable_pattern)).about("Your variables that the cell may see, as CUDA_*."),
        "host": HOST,
        "preferences": PREFERENCES,
        "variants": named(VARIANT, _word).about("One more axis: flags, env, a host and preferences."),
        "sandbox": scalar(values.boolean).about("Keep the script from the user's files, secrets and network."),
        "timeout": DURATION.about("The limit for the run."),
        "setup_timeout": DURATION.about("The limit for each phase before the run."),
        "idle_timeout": optional(DURATION).about("No CPU and no output for this long is a hang."),
        "budget": optional(DURATION).about("A passing run that takes longer is slow."),
        "memory": optional(scalar(values.byte_count, ("8GB",))).about("A cap on the whole process tree."),
        "repeat": scalar(values.count).about("How many times to run. Reproduced if any run is."),
        "tags": many(WORD).about("Names to select by."),
        "default": scalar(values.boolean).about("Whether a bare nox or jlrepro run runs it."),
        "exclude": SELECTORS.about("Cells to leave out."),
        "bug": BUG.about("The symptom, and where it is expected."),
    }
)
MATRIX = record(
    {
        "version": scalar(values.count).about("The format of this file."),
        "defaults": REPRODUCER,
        "runners": named(WORD, values.system).about("The GitHub runner label for each OS."),
        "reproducers": named(REPRODUCER, _word),
    },
    required=("reproducers",),
)


def _shared(part: Any, names: dict[int, str], *, top: bool = False) -> Any:
    """Large parts that occur in several places become references."""
    if id(part) in names and not top:
        return {"$ref": f"#/definitions/{names[id(part)]}"}
    if isinstance(part, dict):
        return {key: _shared(value, names) for key, value in part.items()}
    if isinstance(part, list):
        return [_shared(item, names) for item in part]
    return part


def json_schema() -> dict[str, Any]:
    parts = {"reproducer": REPRODUCER.schema, "julia": JULIA.schema, "package": PACKAGE.schema, "edit": EDIT.schema}
    names = {id(part): name for name, part in parts.items()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "jlrepro matrix",
        **_shared(MATRIX.schema, names),
        "definitions": {name: _shared(part, names, top=True) for name, part in parts.items()},
    }
