"""The packages that a script loads, and those that a report's listings, Manifests and paths show."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import syntax
from harness.intake.thread import Post

STANDARD = frozenset(
    """ArgTools Artifacts Base Base64 CRC32c Core Dates DelimitedFiles Distributed Downloads FileWatching Future
    InteractiveUtils JuliaSyntaxHighlighting LazyArtifacts LibCURL LibGit2 Libdl LinearAlgebra Logging Main
    Markdown Mmap NetworkOptions Pkg Printf Profile REPL Random SHA Serialization SharedArrays Sockets
    SparseArrays Statistics StyledStrings SuiteSparse TOML Tar Test UUIDs Unicode CompilerSupportLibraries_jll
    GMP_jll LibCURL_jll LibGit2_jll LibSSH2_jll LibUV_jll MPFR_jll MbedTLS_jll MozillaCACerts_jll OpenBLAS_jll
    OpenLibm_jll PCRE2_jll SuiteSparse_jll Zlib_jll libLLVM_jll libblastrampoline_jll nghttp2_jll p7zip_jll""".split()  # noqa: SIM905
)
_VERSION = r"\d{1,4}\.\d{1,4}\.\d{1,6}(?:\+\d{1,3})?"
# A line of Pkg.status, or of Pkg's list of changes, where the new version counts.
_STATUS = re.compile(
    rf"\[[0-9a-f]{{8}}\] +(?:[+\u2191\u2193~] )?(\w{{2,60}})(?: v{_VERSION} \u21d2 \w{{0,60}})? ?v({_VERSION})"
)
_INSTALLED = re.compile(rf"Installed (\w{{2,60}}) \u2500{{1,60}} v({_VERSION})")
# A package's folder in a depot.
_SLUG = re.compile(r"packages[/\\]{1,2}(\w{2,60})[/\\]{1,2}([A-Za-z0-9]{5})[/\\]")
_USING = re.compile(r"(?:^|;|\s)(?:using|import) +([^#;:\n]{1,400})")
_TOML_TABLE = re.compile(r"(?P<brackets>\[\[?)(?:deps\.)?(?P<name>[\w.]{1,120})\]\]?")
_TOML_PAIR = re.compile(r'([\w-]{1,60}) ?= ?"([^"]{0,400})"')
_NO_DEPENDENCIES = ("julia", "julia_version", "manifest_format", "project_hash", "name", "uuid", "version")
_SOURCE_KEYS = {"path": "path", "repo-url": "url", "repo-rev": "rev", "repo-subdir": "subdir", "git-tree-sha1": "tree"}
# What Pkg's listing has after the version of a package that is in no registry: a folder, or URL:SUBDIR#REV.
_TRACKED = re.compile(
    rf"v{_VERSION}\S{{0,20}} `(?P<place>(?P<url>[^`#]{{1,400}}?)(?:(?<=\.git):(?P<subdir>[^`#]{{1,200}}))?"
    r"(?:#(?P<rev>[^`\s]{1,200}))?)`\W{0,4}$"
)


class Sighting(NamedTuple):
    name: str
    version: str | None
    origin: str
    slug: str | None = None
    source: dict[str, str] | None = None
    """The matrix's keys for a folder or a repository, which `version` then stands for."""


def _loaded_by(line: str) -> Iterator[str]:
    for listed in _USING.findall(syntax.bare(line)):
        for part in listed.split(","):
            if name := re.match(r"[^\W\d]\w*", part.strip()):
                yield name[0]


def used_by(script: str) -> list[str]:
    own = set(re.findall(r"module +(\w+)", script))
    lines = script.replace(",\n", ", ").split("\n")
    names: list[str] = []
    for line in lines:
        names += _loaded_by(line)
    return [name for name in dict.fromkeys(names) if name not in STANDARD and name not in own]


def _toml_tables(post: Post) -> Iterator[tuple[str, dict[str, tuple[str, str]]]]:
    """A package's name in a Manifest, or a Project's section in its brackets, with each key's value and place."""
    table = ""
    pairs: dict[str, tuple[str, str]] = {}
    for line in post.lines:
        text = line.text.strip()
        if header := _TOML_TABLE.fullmatch(text):
            yield table, pairs
            table, pairs = header["name"], {}
            if header["brackets"] == "[":
                table = f"[{table}]"
        elif pair := _TOML_PAIR.fullmatch(text):
            pairs.setdefault(pair[1], (pair[2].replace("\\\\", "\\"), post.place(line)))
        elif text and "=" not in text:
            yield table, pairs
            table, pairs = "", {}
    yield table, pairs


def _in_toml(post: Post) -> Iterator[Sighting]:
    for table, pairs in _toml_tables(post):
        if table.isidentifier():
            keys = {ours: pairs[theirs][0] for theirs, ours in _SOURCE_KEYS.items() if theirs in pairs}
            if "path" in keys or "url" in keys:
                place = pairs["path" if "path" in keys else "repo-url"][1]
                yield _from_a_source(table, keys, f"a Manifest, {place}")
            elif "version" in pairs and re.fullmatch(_VERSION, pairs["version"][0]):
                yield Sighting(table, pairs["version"][0], f"a Manifest, {pairs['version'][1]}")
        for key, (value, place) in pairs.items():
            if table in ("[deps]", "[compat]") and key not in _NO_DEPENDENCIES:
                exact = re.fullmatch(rf"= ?({_VERSION})", value)  # any other [compat] entry is a range
                yield Sighting(key, exact[1] if exact else None, f"a Project, {place}")


def _from_a_source(name: str, keys: dict[str, str], origin: str) -> Sighting:
    """Its version number is that of a release, but its code is not."""
    if "path" in keys:
        return Sighting(name, keys["path"], origin, source={"path": keys["path"], "untrusted": "true"})
    return Sighting(name, f"{keys['url']}#{keys.get('rev', 'HEAD')}", origin, source=keys | {"untrusted": "true"})


def _listed(name: str, version: str, line: str, origin: str) -> Sighting:
    tracked = _TRACKED.search(line)
    if tracked is None:
        return Sighting(name, version, origin)
    keys = {"path": tracked["place"]}
    if tracked["rev"]:
        keys = {key: tracked[key] for key in ("url", "subdir", "rev") if tracked[key]}
    return _from_a_source(name, keys, origin)


def sightings(post: Post) -> list[Sighting]:
    found = list(_in_toml(post))
    for line in post.lines:
        text = line.text
        place = post.place(line)
        for name, slug in _SLUG.findall(text):
            found.append(Sighting(name, None, f"the folder {name}/{slug}, {place}", slug=slug))
        for name, version in _STATUS.findall(text) or _INSTALLED.findall(text):
            found.append(_listed(name, version, text, f"Pkg's listing, {place}"))
    return [sighting for sighting in found if sighting.name not in STANDARD and sighting.name.isidentifier()]
