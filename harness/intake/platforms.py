"""Which Julia versions and operating systems a post speaks of, and whether the bug is said to show there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import claims, syntax
from harness.intake.claims import Polarity
from harness.intake.thread import Line, Post
from harness.matrix import versions


class Mention(NamedTuple):
    value: str
    said: Polarity
    rank: int
    """The lower, the more it is trusted."""
    origin: str


VERSIONINFO, PATH, PROSE, HINT = range(4)
_V = r"[01]\.\d{1,2}\.\d{1,2}(?:-(?:DEV|alpha|beta|rc|pre)\d{0,2}(?:\.\d{1,5})?)?"
_SEP = r"[/\\]{1,2}"
_JULIA_IN_OUTPUT = [
    (re.compile(pattern), rank, kind)
    for pattern, rank, kind in [
        (rf"Julia Version ({_V})", VERSIONINFO, "versioninfo()"),
        (rf"Version ({_V}) \(\d{{4}}-\d\d-\d\d", VERSIONINFO, "the start-up banner"),
        (rf"julia version ({_V})", VERSIONINFO, "julia --version"),
        (rf"\bjulia_version = \"({_V})\"", PROSE, "a Manifest"),
        (rf"hostedtoolcache{_SEP}(?:windows{_SEP})?julia{_SEP}({_V})", PATH, "a path"),
        (rf"{_SEP}[Jj]ulia(?:[-_ ]v?|{_SEP})({_V})(?={_SEP}|\+|-)", PATH, "a path"),
        (r"julia-release-(1-dot-\d{1,2})\b", HINT, "a path"),
        (rf"(?:compiled|environments|stdlib){_SEP}v(1\.\d{{1,2}})\b", HINT, "a path"),
        (rf"{_SEP}Julia-(1\.\d{{1,2}})\.app|\(@v(1\.\d{{1,2}})\) pkg>", HINT, "a path or prompt"),
    ]
]
_OS_IN_OUTPUT = [
    (re.compile(pattern), system, rank)
    for pattern, system, rank in [
        (r"\b(?:OS|System): +Windows ?\(", "win", VERSIONINFO),
        (r"\b(?:OS|System): +(?:macOS|Darwin) ?\(", "mac", VERSIONINFO),
        (r"\b(?:OS|System): +Linux ?\(", "linux", VERSIONINFO),
        (r"\b[A-Z]:[/\\]{1,2}\w|~\\\.julia|w64\.mingw32|EXCEPTION_ACCESS_VIOLATION", "win", PATH),
        (r"(?<![\w:])/(?:Users|Applications)/|\.dylib\b|apple\.darwin", "mac", PATH),
        (r"(?<!\w)/(?:home|opt/hostedtoolcache)/|linux[.-]gnu|\.so(?:\.\d)? \(unknown", "linux", PATH),
    ]
]
_SYSTEMS = re.compile(
    r"\b(?:(?P<linux>linux|ubuntu|debian|fedora|centos|rhel|nixos|wsl2?)|(?P<win>windows|win(?:10|11|64))"
    r"|(?P<mac>mac ?os ?x?|os ?x|macs?|macbook|apple silicon))\b",
    re.IGNORECASE,
)
# A number that may be a version, with the word before it. Not a time or a size.
_IN_PROSE = re.compile(
    r"(?P<before>[\w.]{0,40})(?P<gap>[ :=*`@+|\"-]{1,8}|^|(?<=[(,/]))v?"
    r"(?P<version>1\.\d{1,2}(?:\.\d{1,2})?(?:-(?:DEV|alpha|beta|rc)[\d.]{0,7}\d)?)"
    r"(?:\.x)?(?![\w%]|\.\d| ?(?:[mnµ]?s|sec\w*|min\w*|[kKMG]i?B|GHz|times)\b)"
)
# Any other word before a version is taken for the name of a package.
_LEADS_TO_A_VERSION = {
    "",
    *"""on in with under and or nor to from since using version versions for until before after both also only not
    through running release lts tried is old new latest""".split(),  # noqa: SIM905
}
_NIGHTLY = re.compile(r"nightly|\bjulia[ #]master\b", re.IGNORECASE)
# Official builds carry the paths of the machine that built them.
_BUILD_MACHINE = re.compile(r"/Users/(?:julia|sabae)/|feedstock_root|buildbot")
# "Upgrading from 1.9" says that 1.9 works.
_MOVED = re.compile(r"upgrad|updat|regress|mov|switch", re.IGNORECASE)
# A template's hint, or its box left unticked.
_EXAMPLE = re.compile(r"\be\.g\.|for example:|_No response_|^\W{0,6}\[ \]", re.IGNORECASE)


def _is_prose(line: Line) -> bool:
    text = line.text
    if line.fence is not None or text.startswith(("    ", "\t", "$ ")) or "julia>" in text:
        return False
    return not (syntax.is_output(text) or _EXAMPLE.search(text) or syntax.starts_code(text))


def _julias_in(words: str, asked: bool) -> Iterator[tuple[str, bool]]:
    """Each version, and whether it is the one that the writer came from. `asked`: under a heading for Julia's."""
    owner = "julia" if asked else ""
    for found in _IN_PROSE.finditer(words):
        before = found["before"].rstrip(".").lower()
        earlier = words[max(0, found.start() - 40) : found.start()].split()[-1:]
        if before in ("version", "versions") and earlier and earlier[0][0].isupper():
            before = earlier[0].strip("*`").lower()
        if before == "julia":
            owner = "julia"
        elif before not in _LEADS_TO_A_VERSION and not before[:1].isdigit() and not claims.polarity(before):
            owner = before  # a package, as in "Zygote 1.2.0 and 1.2.1"
        elif before in ("on", "under"):
            owner = ""
        version = re.sub(r"^(1\.\d+)-", r"\1.0-", found["version"])  # 1.11-rc1 is 1.11.0-rc1
        if owner == "julia" or (not owner and "=" not in found["gap"] and versions.at_least(version, "1.3")):
            came_from = before == "from" or earlier == ["from"]
            yield version, came_from and bool(_MOVED.search(words))


def _julia(version: str, said: Polarity, rank: int, origin: str) -> Mention:
    if "-DEV" in version or "-pre" in version:
        return Mention("nightly", said, rank, f"stands in for {version}, which cannot be installed; {origin}")
    return Mention(re.sub(r"(-[a-z]+\d*)\.\d+$", r"\1", version), said, rank, origin)


def _in_output(text: str, said: Polarity, place: str) -> tuple[list[Mention], list[Mention]]:
    julias = [
        _julia(found[found.lastindex or 1].replace("-dot-", "."), said, rank, f"{kind}, {place}")
        for pattern, rank, kind in (_JULIA_IN_OUTPUT if re.search(r"\d(?:\.|-dot-)\d", text) else [])
        if (found := pattern.search(text))
    ]
    systems = [
        Mention(system, said, rank, f"{'a path' if rank == PATH else 'versioninfo()'}, {place}")
        for pattern, system, rank in (_OS_IN_OUTPUT if re.search(r"[/\\(_]", text) else [])
        if pattern.search(text) and not _BUILD_MACHINE.search(text)
    ]
    return julias, systems


def _in_clause(words: str, said: Polarity, heading: str, place: str) -> tuple[list[Mention], list[Mention]]:
    origin, asked = f"prose, {place}", bool(re.search(r"julia.{0,3}version", heading, re.IGNORECASE))
    julias = [
        _julia(version, "works" if came_from else said, PROSE, origin)
        for version, came_from in _julias_in(words, asked)
    ]
    if said and _NIGHTLY.search(words):
        julias.append(Mention("nightly", said, HINT, origin))
    return julias, [Mention(str(found.lastgroup), said, PROSE, origin) for found in _SYSTEMS.finditer(words)]


def _said_of_what_follows(text: str, parts: list[tuple[str, Polarity]]) -> Polarity:
    """What is said just before a versioninfo() or a list is said of it."""
    last = next((said for _, said in reversed(parts[-2:]) if said), None)
    introduces = text.rstrip("*").endswith(":") or len(text) < 60
    return last if last == "fails" or introduces else None


def _by_line(post: Post) -> Iterator[tuple[list[Mention], list[Mention]]]:
    context: Polarity = None
    heading = ""
    for line in post.lines:
        text, place = line.text, post.place(line)
        if not text or "JULIA_VERSION" in text[:20]:
            continue
        julias, systems = _in_output(text, context, place)
        yield julias, systems
        if text.lstrip().startswith(("ERROR", "signal", "Stacktrace")):
            context = None
        if not _is_prose(line) or any(mention.rank == VERSIONINFO for mention in julias + systems):
            continue
        parts = claims.clauses(text)
        listed = context if len(text) < 60 and heading.endswith(":") else None
        yield from (_in_clause(words, said or listed, heading, place) for words, said in parts)
        is_heading = text.endswith(":") or text.startswith(("#", "**"))
        if is_heading or syntax.is_prose(text) or any(said for _, said in parts):
            context, heading = _said_of_what_follows(text, parts), text.rstrip("*")


def mentions(post: Post) -> tuple[list[Mention], list[Mention]]:
    """Of Julia versions, and of systems."""
    found = list(_by_line(post))
    return [m for julias, _ in found for m in julias], [m for _, systems in found for m in systems]


class Verdicts(NamedTuple):
    failing: dict[str, str]
    """Each value, with where it came from."""
    working: dict[str, str]


def _covers(series: str, version: str) -> bool:
    return version == series or version.startswith(f"{series}.")


def _most_exact(found: list[Mention]) -> dict[str, str]:
    """`1.10` says nothing more once `1.10.4` is known, and keeps its place for it."""
    origins: dict[str, str] = {}
    for mention in found:
        origins.setdefault(mention.value, mention.origin)
    values = list(origins)[:50]
    chosen = (next((other for other in values if other != value and _covers(value, other)), value) for value in values)
    return {value: origins[value] for value in chosen}


def weigh(own: list[Mention], others: list[Mention]) -> Verdicts:
    """The reporter says where it fails. Anyone may say where it works."""
    good = {mention.value for mention in own if mention.said == "works"}
    bad = {mention.value for mention in own if mention.said == "fails" and mention.rank == PROSE}
    suspects = sorted((mention for mention in own if mention.said != "works"), key=lambda mention: mention.rank)

    def is_cleared(mention: Mention) -> bool:
        series = versions.series(mention.value)
        return bool({mention.value, series} & good) and mention.rank != PATH and not {mention.value, series} & bad

    accused = [mention for mention in suspects if not is_cleared(mention)] or suspects[:1]
    # Beside hard evidence, a version that is merely named is not taken to fail.
    first = accused[:1]
    alike = [m for m in accused if m.rank == first[0].rank != PATH and m.said == first[0].said]
    more = [
        m for m in accused if (m.said == "fails" and m.rank in (VERSIONINFO, PROSE)) or _covers(first[0].value, m.value)
    ]
    failing = _most_exact(first + alike + more)
    cleared = [mention for mention in own + others if mention.said == "works"] + list(filter(is_cleared, suspects))
    working = _most_exact(cleared)
    return Verdicts(
        failing, {v: origin for v, origin in working.items() if not any(_covers(v, bad) for bad in failing)}
    )
