"""Every version of Julia or of a package, and every OS, that a post mentions in prose, a table or its output."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from harness.intake import guesses, statements, syntax
from harness.intake.guesses import Guess
from harness.intake.markup import Line
from harness.intake.thread import Post
from harness.matrix import versions

JULIA, OS, NIGHTLY = "julia", "os", "nightly"
"""The first two are axes, as a package's name is."""


class Mention(NamedTuple):
    axis: str
    """Empty for a number that does not say whose version it is."""
    value: str
    origin: str
    guess: Guess = None
    is_shown: bool = False
    """A program printed it, or the user gave it."""
    is_vague: bool = False
    """It may be no version of this package. Only a registry can tell."""
    is_a_reply: bool = False


_V = r"[01]\.\d{1,2}\.\d{1,2}(?:-(?:DEV|alpha|beta|rc|pre)\d{0,2}(?:\.\d{1,5})?)?"
_SEP = r"[/\\]{1,2}"
_JULIA_IN_OUTPUT = [
    (re.compile(pattern), kind)
    for pattern, kind in [
        (rf"Julia Version ({_V})", "versioninfo()"),
        (rf"Version ({_V}) \(\d{{4}}-\d\d-\d\d", "the start-up banner"),
        (rf'julia version ({_V})|^v"({_V})"$', "Julia's own output"),
        (rf"\bjulia_version = \"({_V})\"", "a Manifest"),
        (rf"hostedtoolcache{_SEP}(?:windows{_SEP})?julia{_SEP}({_V})", "a path"),
        (rf"{_SEP}[Jj]ulia(?:[-_ ]v?|{_SEP})({_V})(?={_SEP}|\+|-)", "a path"),
        (r"julia-release-(1-dot-\d{1,2})\b", "a path"),
        (rf"(?:compiled|environments|stdlib){_SEP}v(1\.\d{{1,2}})\b", "a path"),
        (rf"{_SEP}Julia-(1\.\d{{1,2}})\.app|\(@v(1\.\d{{1,2}})\) pkg>", "a path or prompt"),
        (r"^\S{0,60}[$%>] julia(?:-| \+)(1\.\d{1,2}(?:\.\d{1,2})?)\b", "a command"),
    ]
]
_OS_IN_OUTPUT = [
    (re.compile(pattern), system)
    for pattern, system in [
        (r"(?:OS|System): +Windows ?\(|\b[A-Z]:[/\\]{1,2}\w|~\\\.julia|w64\.mingw32|EXCEPTION_ACCESS_V", "win"),
        (r"(?:OS|System): +(?:macOS|Darwin) ?\(|(?<![\w:])/(?:Users|Applications)/|\.dylib\b|apple\.darwin", "mac"),
        (r"(?:OS|System): +Linux ?\(|(?<!\w)/(?:home|opt/hostedtoolcache)/|linux[.-]gnu|\.so(?:\.\d)? \(unk", "linux"),
    ]
]
# Official builds carry the paths of the machine that built them.
_BUILD_MACHINE = re.compile(r"/Users/(?:julia|sabae)/|feedstock_root|buildbot")
_SYSTEMS = re.compile(
    r"\b(?:(?P<linux>linux|ubuntu|debian|fedora|centos|rhel|nixos|wsl2?)|(?P<win>windows|win(?:10|11|64))"
    r"|(?P<mac>mac ?os ?x?|os ?x|macs?|macbook|apple silicon))\b",
    re.IGNORECASE,
)
# A number that may be a version. Not a time or a size.
_NUMBER = re.compile(
    r"(?<![\w./#])(?<! -)(?P<v>v?)(?P<version>\d{1,3}\.\d{1,3}(?:\.\d{1,6})?(?:-?(?:DEV|alpha|beta|rc)[\d.]{0,7}\d?)?)"
    r"(?:\.x)?(?![\w%]|\.\d| ?(?:[mnµ]?s|sec\w*|min\w*|[kKMG]i?B|GHz|times)\b)"
)
# The word before a version, as in "Foo.jl version 1.2.3" or "Foo@1.2.3".
_WORD_BEFORE = re.compile(
    r"(?<![\w/\\.])(?P<word>[A-Za-z]\w{0,60}?)(?P<suffix>\.jl)?(?:\W{1,4}(?:[Vv]ersions?|release|is|at))*"
    r"[ :=|@`*(+\"-]{1,8}$"
)
_LEADS_TO_A_VERSION = frozenset(
    """on in with under and or nor to from since using version versions for until before after both also only not the
    through running release lts tried old new latest than between vs unlike tested""".split()  # noqa: SIM905
)
_NO_PACKAGES = frozenset("commit python gcc clang driver runtime kernel os darwin cudnn git llvm".split())  # noqa: SIM905
# Its numbers are no versions.
_CODE = re.compile(r"`(?!(?:[\w.]+[ @+-]+)?v?\d+\.\d+(?:\.\d+|\.x)?(?:-[\w.]+)?`)[^`]{1,300}`")
# A template's hint, or its box left unticked.
_TEMPLATE = re.compile(r"\be\.g\.|for example:|_No response_|^\W{0,6}\[ \]|^labels: |^\w+ = \"", re.IGNORECASE)


def _julia(version: str, origin: str, guess: Guess) -> Mention:
    if "DEV" in version or "-pre" in version:
        return Mention(JULIA, NIGHTLY, f"stands in for {version}, which cannot be installed; {origin}", guess)
    version = re.sub(r"(?<=\d)(?=[a-z])", "-", version.rstrip("."))
    version = re.sub(r"^(1\.\d+)-", r"\1.0-", version)  # 1.11-rc1 is 1.11.0-rc1
    return Mention(JULIA, re.sub(r"(-[a-z]+\d*)\.\d+$", r"\1", version), origin, guess)


def _julias_in_output(post: Post, place: int) -> Iterator[Mention]:
    line = post.lines[place]
    if not re.search(r"\d(?:\.|-dot-)\d", line.text) or "pkgversion(" in post.lines[place - 1].text:
        return
    for pattern, kind in _JULIA_IN_OUTPUT:
        if found := pattern.search(line.text):
            is_right = "path" not in kind and statements.is_called_right(post.lines, place)
            version = found[found.lastindex or 1].replace("-dot-", ".")
            mention = _julia(version, f"{kind}, {post.place(line)}", "works" if is_right else None)
            yield mention._replace(is_shown=mention.value != NIGHTLY)


def _systems_in_output(post: Post, line: Line) -> Iterator[Mention]:
    if not re.search(r"[/\\(_]", line.text):  # much quicker than the searches
        return
    for pattern, system in _OS_IN_OUTPUT:
        if pattern.search(line.text) and not _BUILD_MACHINE.search(line.text):
            yield Mention(OS, system, f"output, {post.place(line)}", is_shown=True)


def _owner(before: str, packages: Collection[str]) -> str | None:
    """Whose version follows these words. Empty if they do not say, and None if it is something else's or no version."""
    found = _WORD_BEFORE.search(before[-100:])
    word = found["word"] if found else ""
    if word.lower() == JULIA:
        return JULIA
    if found and (found["suffix"] or word in packages):
        return word
    if not word or word.lower() in _LEADS_TO_A_VERSION or guesses.of(word):
        return ""
    is_a_name = word[0].isupper() and not (word.lower() in _NO_PACKAGES or _SYSTEMS.fullmatch(word) or "_" in word)
    return word if is_a_name else None


def _guess_for(before: str, after: str, of_its_clause: Guess) -> Guess:
    if re.search(r"\b(?:than|between)(?: \w+){0,2}\W*$", before, re.IGNORECASE):
        return "works"
    is_left_behind = re.search(r"\bfrom(?: \w+)?\W*$", before, re.IGNORECASE) and " to " in after
    if not is_left_behind:
        return of_its_clause
    return guesses.opposite(of_its_clause or "fails")


def _in_words(text: str, heading: str, origin: str, packages: Collection[str]) -> Iterator[Mention]:
    """`heading` stands above a line that is little more than a version: in a list, a form or a table's column."""
    owner = _owner(f"{heading.rstrip(':*# ')} ", packages) or ""
    major = None
    guess: Guess = None
    for clause in guesses.clauses(_CODE.sub(lambda code: "error" if "Error" in code[0] else "it", text)):
        turns_the_last_round = re.match(r"\s*not (?:on |in |with )?(?:[Jj]ulia )?(?:v?\d|[A-Z])", clause)
        if turns_the_last_round:
            guess = guesses.opposite(guess or "fails")
        else:
            guess = guesses.of(clause) or guesses.of(heading)
        for found in _NUMBER.finditer(clause):
            before = clause[: found.start()]
            version = found["version"]
            named = _owner(before, packages)
            is_a_plain_number = not found["v"] and version.count(".") == 1
            if named is None and (is_a_plain_number or re.search(r"[A-Z]\w*\W*$", before)):
                continue
            if named or re.search(r"\b(?:on|under)\W*$", before) or major not in (None, version.partition(".")[0]):
                owner = named or ""  # else it is the last one, as in "Zygote 1.2.0 and 1.2.1"
            major = version.partition(".")[0]
            own_guess = _guess_for(before, clause[found.end() :], guess)
            if owner == JULIA:
                yield _julia(version, origin, own_guess)
            else:
                yield Mention(owner, version, origin, own_guess)
        yield from (Mention(OS, str(found.lastgroup), origin, guess) for found in _SYSTEMS.finditer(clause))
        if re.search(r"nightly|\bjulia[ #]master\b", clause, re.IGNORECASE):
            yield Mention(JULIA, NIGHTLY, origin, guess)


def _in_a_row(row: list[str], head: list[str], origin: str, packages: Collection[str]) -> Iterator[Mention]:
    for column, cell in enumerate(row):
        labels = [*head[column : column + 1], *row[:1]]
        owner = next(filter(None, (_owner(f"{label.strip()} ", packages) for label in labels)), "")
        for mention in _in_words(cell, owner, origin, packages):
            yield mention._replace(guess=guesses.of(" ".join(row)))


def find(post: Post, code_lines: Collection[int], packages: Collection[str]) -> list[Mention]:
    """In the lines of code, only comments are read. `packages` are names that are known to be those of packages."""
    found: list[Mention] = []
    heading = ""
    head: list[str] = []
    for place, line in enumerate(post.lines):
        shown = [*_julias_in_output(post, place), *_systems_in_output(post, line)]
        found += shown
        is_code = line.fence is not None or place in code_lines or "julia>" in line.text
        text = syntax.comment_of(line.text) if is_code else line.text
        is_output = (shown and not syntax.is_prose(text)) or (syntax.is_output(text) and not text.startswith("OS: "))
        if not text or is_output or _TEMPLATE.search(text):
            continue
        origin = f"prose, {post.place(line)}"
        if text.count("|") > 1:
            row = text.strip().strip("|").split("|")
            found += _in_a_row(row, head, f"a table, {post.place(line)}", packages)
            head = head or row
            continue
        head = []
        found += _in_words(text, heading if len(text) < 30 else "", origin, packages)
        if text.rstrip("*").endswith(":") or text.startswith(("#", "**")):
            heading = text
        elif len(text) >= 30:
            heading = ""
    return found


def attributed(mention: Mention, package: str | None) -> Iterator[Mention]:
    """A number with no owner may be Julia's, that of the report's own package, or either."""
    version = versions.parse(mention.value.partition("-")[0])
    if mention.axis in (JULIA, OS):
        yield mention
    elif version and mention.axis:
        yield mention._replace(is_vague=not version.exact)
    elif version:
        may_be_julias = version.numbers[0] == 1 and (6 if package else 3) <= version.numbers[1] <= 30
        if may_be_julias:
            yield _julia(mention.value, mention.origin, mention.guess)
        if package:
            yield mention._replace(axis=package, is_vague=may_be_julias or not version.exact)


def likeliest_first(mentions: Iterable[Mention]) -> list[Mention]:
    """Each value once, and first those on which the bug is likeliest to show. `1.10` says no more than `1.10.4`."""
    every = list(mentions)[:500]
    by_value: dict[str, list[Mention]] = {}
    for mention in every:
        more_exact = [
            other.value
            for other in every
            if other.value.startswith(f"{mention.value}.") and other.guess != (guesses.opposite(mention.guess) or "")
        ]
        by_value.setdefault(more_exact[0] if more_exact else mention.value, []).append(mention)
    merged = []
    for value, group in by_value.items():
        own = [mention for mention in group if not mention.is_a_reply] or group
        said = {mention.guess for mention in own} - {None}
        first = min(own, key=lambda mention: (mention.value != value, not mention.is_shown, mention.is_vague))
        merged.append(first._replace(value=value, guess=said.pop() if len(said) == 1 else None))
    return sorted(merged, key=lambda one: (one.guess == "works", one.is_a_reply, one.guess is None, not one.is_shown))
