"""Raising an entry of [compat], and writing it into a Project file."""

import codecs
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.check.answers import Bound
from harness.matrix import bounds, projects, versions
from harness.matrix.versions import Version


def raised(declared: str | None, needs: str, released: list[str]) -> str:
    """It allows what `declared` does from `needs` on. Without one, it allows each series that is `released`."""
    first = Version(versions.numbers(needs))
    builds = [version for version in released if versions.numbers(version) == first.numbers]
    later = [version for version in released if versions.numbers(version) > first.numbers]
    if builds and later and builds[0] != needs:  # no bound can leave out the earlier builds of one version
        first = Version(versions.numbers(later[0]))
    if declared is None:
        specifiers: list[str] = []
        for version in released:
            is_covered = any(bounds.project_accepts(specifier, version) for specifier in specifiers)
            if versions.numbers(version) >= first.numbers and not is_covered:
                specifiers.append(_short(Version(versions.numbers(version))))
        return ", ".join(specifiers)
    kept = []
    for specifier in map(str.strip, declared.split(",")):
        span = bounds.span_of(specifier)
        if span.low and span.low.padded >= first.numbers:
            kept.append(specifier)
        elif span.holds(str(first)):
            kept.append(_from(first, span.high))
    return ", ".join(dict.fromkeys(kept))


def _short(version: Version) -> str:
    """Without the zeros that change nothing."""
    major, minor, patch = version.numbers
    if patch or not (major or minor):
        return str(version)
    return f"{major}.{minor}" if minor else str(major)


def _from(first: Version, last: Version | None) -> str:
    if last is None:
        return f">= {_short(first)}"
    for specifier in (_short(first), f"~{first}"):
        if bounds.span_of(specifier).high == last:
            return specifier
    return f"{first} - {last}"


def write(folder: Path, findings: list[Bound]) -> Path:
    """Changes those entries, and no other byte."""
    import tomlkit

    file = projects.project_file(folder)
    assert file
    data = file.read_bytes()
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    text = data.removeprefix(mark).decode("utf-8", "surrogateescape")
    has_only_crlf = text.count("\n") == text.count("\r\n") > 0
    document = tomlkit.parse(text.replace("\r\n", "\n") if has_only_crlf else text)
    table = document.setdefault("compat", tomlkit.table())
    for finding in findings:
        if table.get(finding.package) != finding.declared:
            raise UsageError(f"{file} has changed since the check began, and was not written", "Run the check again.")
        table[finding.package] = finding.compat
    text = document.as_string().replace("\n", "\r\n") if has_only_crlf else document.as_string()
    files.write_in_place(file, mark + text.encode("utf-8", "surrogateescape"))
    return file
