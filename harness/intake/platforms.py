"""Which Julia versions and operating systems a post speaks of, and whether the bug is said to show there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import claims, stated, syntax
from harness.intake.claims import Clause, Polarity
from harness.intake.thread import Line, Post
from harness.matrix import versions


class Mention(NamedTuple):
    value: str
    said: Polarity
    rank: int
    """The lower, the more it is trusted."""
    origin: str
    is_in_passing: bool = False
    """It is not said to be the Julia that the writer uses."""


class Mentions(NamedTuple):
    julias: list[Mention]
    systems: list[Mention]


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
    r"(?P<before>[\w.]{0,40})(?P<gap>[ :=*`@+|\"\u2705\u2713\u2714\u274c\ufe0f-]{1,8}|^|(?<=[(,/]))v?"
    r"(?P<version>1\.\d{1,2}(?:\.\d{1,2})?(?:-?(?:DEV|alpha|beta|rc)[\d.]{0,7}\d)?)"
    r"(?:\.x)?(?![\w%]|\.\d| ?(?:[mnµ]?s|sec\w*|min\w*|[kKMG]i?B|GHz|times)\b)"
)
# Any other word before a version is taken for the name of a package.
_LEADS_TO_A_VERSION = {
    "",
    *"""on in with under and or nor to from since using version versions for until before after both also only not
    through running release lts tried is old new latest than between vs unlike""".split(),  # noqa: SIM905
}
# Its numbers are no versions.
_CODE = re.compile(r"`(?![Jj]ulia|v?1\.\d+(?:\.\d+|\.x)?(?:-[\w.]+)?`)[^`]{1,300}`")
_NIGHTLY = re.compile(r"nightly|\bjulia[ #]master\b", re.IGNORECASE)
# Official builds carry the paths of the machine that built them.
_BUILD_MACHINE = re.compile(r"/Users/(?:julia|sabae)/|feedstock_root|buildbot")
# "Upgrading from 1.9" says that 1.9 works.
_MOVED = re.compile(r"upgrad|updat|regress|mov|switch|from v?[\d.]+ to |chang", re.IGNORECASE)
# So do "slower than on 1.9", and the first of "between 1.9 and 1.10".
_BESIDE = re.compile(
    r"(?:than|between|compared (?:to|with)|unlike|vs\.?|relative to)(?: on| in| with| under)?(?: julia)?\W*v?$", re.I
)
# In what the writer expects: "it should give 4, as on 1.9", "the 4 that it returns on 1.9".
_AS_IT_IS = re.compile(
    r"\b(?:as|like)(?: it \w+)? (?:on|in|with)\b|\b(?:that|what|which) (?:it|I) \w+ (?:on|in|with)\b"
)
_OUGHT = re.compile(r"\b(?:should|ought|supposed to|(?<!as )expect(?:ed)? (?:\w+ ){0,3}to)\b", re.IGNORECASE)
_FORMERLY = re.compile(r"\b(?:it|this|that|which) used to\b|^\W*previously\b", re.IGNORECASE)
_UP_TO = re.compile(r"\b(?:before|prior to)(?: julia)?\W*v?$", re.IGNORECASE)
_USES = re.compile(
    r"(?:^\W*|\b(?:on|in|with|under|using|running|use|is|version)\W+)(?:julia\W*)?(?:version\W*)?v?$", re.I
)
_UNTRIED = re.compile(r"\b(?:docs?|documentation|manual|news|added|introduced|tried|tested|checked|read)\b", re.I)
# A template's hint, or its box left unticked.
_EXAMPLE = re.compile(r"\be\.g\.|for example:|_No response_|^\W{0,6}\[ \]", re.IGNORECASE)


def _is_prose(line: Line) -> bool:
    text = line.text
    if line.fence is not None or text.startswith(("    ", "\t", "$ ")) or "julia>" in text:
        return False
    return not (syntax.is_output(text) or _EXAMPLE.search(text) or syntax.starts_code(text))


def _word_before(found: re.Match[str], words: str) -> str:
    earlier = words[max(0, found.start() - 40) : found.start()].split()
    return earlier[-1] if earlier else ""


def _names_a_package(word: str) -> bool:
    return word not in _LEADS_TO_A_VERSION and not word[:1].isdigit() and not claims.polarity(word)


def _julias_in(words: str, asked: bool) -> Iterator[tuple[str, str]]:
    """Each version, and the words before it. `asked`: under a heading for Julia's."""
    owner = "julia" if asked else ""
    for found in _IN_PROSE.finditer(words):
        before = found["before"].rstrip(".").lower()
        earlier = _word_before(found, words)
        if before in ("version", "versions") and earlier[:1].isupper():  # "Zygote version 1.2.0"
            before = earlier.strip("*`").lower()
        if before == "julia" or _names_a_package(before):
            owner = before  # it holds for the next version too, as in "Zygote 1.2.0 and 1.2.1"
        elif before in ("on", "under"):
            owner = ""
        version = re.sub(r"(?<=\d)(?=[a-zD])", "-", found["version"])
        version = re.sub(r"^(1\.\d+)-", r"\1.0-", version)  # 1.11-rc1 is 1.11.0-rc1
        passes_for_julia = not owner and "=" not in found["gap"] and versions.at_least(version, "1.3")
        if owner == "julia" or passes_for_julia:
            yield version, words[: found.start("version")][-60:]


def _julia(version: str, said: Polarity, rank: int, origin: str) -> Mention:
    if "-DEV" in version or "-pre" in version:
        return Mention("nightly", said, rank, f"stands in for {version}, which cannot be installed; {origin}")
    return Mention(re.sub(r"(-[a-z]+\d*)\.\d+$", r"\1", version), said, rank, origin)


def _julias_in_output(text: str, said: Polarity, place: str) -> Iterator[Mention]:
    if not re.search(r"\d(?:\.|-dot-)\d", text):  # one search spares most lines the many below
        return
    for pattern, rank, kind in _JULIA_IN_OUTPUT:
        if found := pattern.search(text):
            version = found[found.lastindex or 1].replace("-dot-", ".")
            yield _julia(version, said, rank, f"{kind}, {place}")


def _systems_in_output(text: str, said: Polarity, place: str) -> Iterator[Mention]:
    if not re.search(r"[/\\(_]", text):
        return
    for pattern, system, rank in _OS_IN_OUTPUT:
        if pattern.search(text) and not _BUILD_MACHINE.search(text):
            kind = "a path" if rank == PATH else "versioninfo()"
            yield Mention(system, said, rank, f"{kind}, {place}")


def _julias_in_clause(words: str, said: Polarity, heading: str, place: str) -> Iterator[Mention]:
    asked = bool(re.search(r"julia.{0,3}version", heading, re.IGNORECASE))
    for version, before in _julias_in(words, asked):
        came_from = re.search(r"from(?: julia)?\W*v?$", before, re.IGNORECASE) and _MOVED.search(words)
        claim = "works" if came_from or _BESIDE.search(before) else said
        if claim == "works" and _UP_TO.search(before) and not claims.tells_of_a_cure(words):
            claim = "fails"
        if claim is None and re.search(r"between\W.* and\W*v?$|\d to\W*v?$", before):
            claim = "fails"
        is_used = _USES.search(before) and not (_UNTRIED.search(words) and not re.search(r"\bI (?:\w+ )?t", words))
        yield _julia(version, claim, PROSE, f"prose, {place}")._replace(is_in_passing=not is_used)
    if said and _NIGHTLY.search(words):
        yield Mention("nightly", said, HINT, f"prose, {place}")


def _systems_in_clause(words: str, said: Polarity, place: str) -> Iterator[Mention]:
    for found in _SYSTEMS.finditer(words):
        yield Mention(str(found.lastgroup), said, PROSE, f"prose, {place}")


def _said_of_what_follows(text: str, clauses: list[Clause]) -> Polarity:
    """What is said just before a versioninfo() or a list is said of it."""
    last: Polarity = None
    for clause in clauses[-2:]:
        last = clause.said or last
    introduces = text.rstrip("*").endswith(":") or len(text) < 30
    return last if last == "fails" or introduces else None


def _as_facts(clauses: list[Clause], is_expected: bool) -> Iterator[Clause]:
    """That it should work somewhere does not say that it does. Where it does what is expected, it works."""
    before = ""
    for words, said in clauses:
        ought = _OUGHT.search(words)
        is_the_model = _AS_IT_IS.search(words) and (is_expected or stated.is_a_wish(f"{before} {words}"))
        is_past = _FORMERLY.search(words) or _FORMERLY.fullmatch(before.strip())
        if said != "fails" and (is_the_model or is_past):
            said = "works"
        elif said == "works" and ought and claims.polarity(words[: ought.start()]) is None:
            said = None
        yield Clause(words, said)
        before = words


def mentions(post: Post) -> Mentions:
    found = Mentions([], [])
    context: Polarity = None
    heading = ""
    wants_an_error = claims.wants_an_error(post.title.text if post.title else "")
    for number, line in enumerate(post.lines):
        text, place = line.text, post.place(line)
        if not text or "JULIA_VERSION" in text[:20]:
            continue
        julias = list(_julias_in_output(text, context, place))
        systems = list(_systems_in_output(text, context, place))
        found.julias.extend(julias)
        found.systems.extend(systems)
        if text.lstrip().startswith(("ERROR", "signal", "Stacktrace")):
            context = None
        if not _is_prose(line) or any(mention.rank == VERSIONINFO for mention in julias + systems):
            continue
        if text.startswith("labels: "):
            continue
        clauses = claims.clauses(_CODE.sub(lambda code: "error" if "Error" in code[0] else "it", text))
        clauses = list(_as_facts(clauses, stated.is_expected(post.lines, number)))
        is_list_item = len(text) < 60 and heading.endswith(":")
        for words, said in clauses:
            if said == "fails" and "used to" in words:  # of an earlier bug
                continue
            if wants_an_error and re.search(r"throw|error|rais", words, re.IGNORECASE):
                said = None
            if said is None and is_list_item:
                said = context
            found.julias.extend(_julias_in_clause(words, said, heading, place))
            found.systems.extend(_systems_in_clause(words, said, place))
        is_heading = text.endswith(":") or text.startswith(("#", "**"))
        if is_heading or syntax.is_prose(text) or any(clause.said for clause in clauses):
            context = _said_of_what_follows(text, clauses)
            heading = text.rstrip("*")
    return found


class Verdicts(NamedTuple):
    failing: dict[str, str]
    """Each value, with where it came from."""
    working: dict[str, str]
    unsure: frozenset[str] = frozenset()
    """Those of `failing` that are only mentioned, or are also said to work."""


def _covers(series: str, version: str) -> bool:
    return version == series or version.startswith(f"{series}.")


def _most_exact(found: list[Mention]) -> dict[str, str]:
    """`1.10` says nothing more once `1.10.4` is known, and keeps its place for it."""
    origins: dict[str, str] = {}
    for mention in found:
        origins.setdefault(mention.value, mention.origin)
    values = list(origins)[:50]
    chosen = {}
    for value in values:
        more_exact = [other for other in values if other != value and _covers(value, other)]
        best = more_exact[0] if more_exact else value
        chosen[best] = origins[best]
    return chosen


def _failing(accused: list[Mention]) -> dict[str, str]:
    """The most trusted comes first. Beside hard evidence, a version that is merely named is not taken to fail."""
    if not accused:
        return {}
    first = accused[0]
    alike, backed = [], []
    for mention in accused:
        if first.rank != PATH and mention.rank == first.rank and mention.said == first.said:
            alike.append(mention)
        is_said_to_fail = mention.said == "fails" and mention.rank in (VERSIONINFO, PROSE)
        if is_said_to_fail or _covers(first.value, mention.value):
            backed.append(mention)
    return _most_exact([first, *alike, *backed])


def weigh(own: list[Mention], others: list[Mention]) -> Verdicts:
    """The reporter says where it fails. Anyone may say where it works."""
    good = {mention.value for mention in own if mention.said == "works"}
    bad = {mention.value for mention in own if mention.said == "fails" and mention.rank == PROSE}
    suspects = [mention for mention in own if mention.said != "works"]
    suspects.sort(key=lambda mention: mention.rank)

    accused, cleared = [], []
    for mention in suspects:
        names = {mention.value, versions.series(mention.value)}
        if mention.rank != PATH and names & good and not names & bad:
            cleared.append(mention)
        else:
            accused.append(mention)
    failing = _failing(accused or suspects[:1])

    said_to_work = [mention for mention in own + others if mention.said == "works"]
    working = {}
    for value, origin in _most_exact(said_to_work + cleared).items():
        if not any(_covers(value, failed) for failed in failing):
            working[value] = origin
    unsure = frozenset(value for value in failing if value in good or not _is_sure(value, accused))
    return Verdicts(failing, working, unsure)


def _is_sure(value: str, accused: list[Mention]) -> bool:
    """It is said to fail, or it is the one Julia that the reporter says they use."""
    own = [mention for mention in accused if _covers(mention.value, value)]
    if any(mention.said == "fails" or mention.rank == PATH for mention in own):
        return True
    used = [mention for mention in accused if not mention.is_in_passing]
    best = [mention for mention in used if mention.rank == used[0].rank]
    return bool(best) and all(mention in own for mention in best)
