"""From the text of an option to its value, with errors that name the option."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from harness.base.errors import UsageError
from harness.matrix import paths, schema, values, versions
from harness.matrix.model import JuliaSpec, PackageSpec
from harness.matrix.versions import Range

T = TypeVar("T")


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
        if os.path.exists(text):
            pieces.append(text)
        else:
            pieces += text.split(",")
    return [piece.strip() for piece in pieces]


def jobs(text: str | None) -> int:
    from harness.base.parallel import default_jobs

    if text in (None, "auto"):
        return default_jobs()
    return read("--jobs", values.count, text)


def version_range(text: str) -> Range:
    span = versions.parse_range(text)
    if span is None:
        raise UsageError(f"'{text}' is not a range of versions", "Write it like 1.9.1..1.10.4, 1.9..1.10 or 1.10.0.. .")
    if span.reversed:
        raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{span.high}..{span.low}'?")
    return span


def julias(text: str) -> list[JuliaSpec]:
    return schema.julia_specs(text, Path.cwd())


def all_julias(texts: Iterable[str]) -> tuple[JuliaSpec, ...]:
    """Those that the --julia options name."""
    specs = []
    for text in split(texts):
        specs += read("--julia", julias, text)
    return schema.distinct(specs)


def one_julia(option: str, text: str | None) -> JuliaSpec | None:
    specs = optional(option, julias, text) or []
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


def packages(texts: Iterable[str], option: str = "--package") -> dict[str, tuple[PackageSpec, ...]]:
    found: dict[str, list[PackageSpec]] = {}
    for text in texts:
        name, _, given = text.partition("=") if "=" in text else text.partition("@")
        specs = [read(option, _package_value, piece) for piece in split([given or "latest"])]
        found.setdefault(read(option, values.package_name, name), []).extend(specs)
    return {name: schema.distinct(specs) for name, specs in found.items()}


def one_version_each(texts: Iterable[str], option: str, remedy: str = "Give just one.") -> dict[str, PackageSpec]:
    found = {}
    for name, specs in packages(texts, option).items():
        if len(specs) > 1:
            raise UsageError(f"{option} takes one version of {name}", remedy)
        found[name] = specs[0]
    return found
