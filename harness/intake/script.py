"""The scripts that a post's code may make, the likeliest first. Only a run can tell which is right."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import claims, foreign, names, stated, syntax, wrong
from harness.intake.reading import Reading
from harness.intake.snippets import TRANSCRIPT, Snippet
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.intake.wrong import PRINTS
from harness.matrix.model import Host

INLINE = "inline code"
MAX_STATEMENTS = 400
"""Later ones are not searched for definitions."""
# Not an extension, which cannot be loaded by name.
_NOT_PRECOMPILED = re.compile(r"(?:Failed to precompile|\u2717) ([A-Z]\w{1,60})(?<!Ext)(?: \[[0-9a-f]{8}-|$)")
# Code that sets up or describes the environment, which is our job, or that runs what is shown elsewhere in the post.
_HOUSEKEEPING = re.compile(
    r"(?:(?:using|import) (?:Pkg|InteractiveUtils)|(?:InteractiveUtils\.)?versioninfo\(.{0,20}\)|VERSION|exit\(\)"
    r"|Pkg\.(?:status|add|activate|instantiate|update|precompile|develop|test|build)\(.{0,300}\)|pkg\".{0,200}\""
    r'|includet?\("[^"]{1,200}"\)|push(?:first)?!\(LOAD_PATH, .{0,100}\)|using Revise)$'
)
_INLINE = re.compile(r"(?<!`)`([^`\n]{3,300})`(?!`)")
_RUNNABLE = re.compile(r"@\w+ \S.*|.*[\w!}\])][(\[].*[)\]]|.*\S [-+*/^\\<>=!:]{1,3} \S")
_OFFERS_A_SCRIPT = re.compile(
    r"reproduc|repro\b|\bM[WR]E\b|minimal|reduced|smaller|simpler|same |example", re.IGNORECASE
)
_IS_RUN = re.compile(r"\b(?:when|calling|running|I (?:do|call|run|try))\b", re.IGNORECASE)
_OF_THE_REPL = re.compile(r"REPL\[\d|\b(?:in|at|into|on) the REPL\b|\bthe REPL (?:throws|crashes|hangs)")


class Script(NamedTuple):
    text: str
    origin: str
    host: Host = "julia"
    caveat: str = ""
    is_a_guess: bool = False
    """Nothing says that this code fails. It is worth a run only if the code that is said to fail cannot run."""
    added: tuple[str, ...] = ()
    """The modules that it loads, although the report does not."""
    undefined: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        notes = [self.caveat] if self.caveat else []
        if self.added:
            notes.append(f"The report takes `using {', '.join(self.added)}` for granted, so that was added.")
        if self.undefined:
            notes.append(f"Nothing in the report seems to define {', '.join(self.undefined[:8])}.")
        return notes


def implied(post: Post) -> Script | None:
    """Loading a package is all that it takes to see it fail to precompile."""
    places: dict[str, str] = {}
    for line in post.lines:
        if found := _NOT_PRECOMPILED.search(line.text):
            places.setdefault(found[1], post.place(line))
    if not places or not any("recompil" in line.text for line in post.lines):
        return None
    loaded = list(places)[:5]
    return Script(f"using {', '.join(loaded)}\n", f"made up from the failure to precompile, {places[loaded[0]]}")


def _is_housekeeping(snippet: Snippet) -> bool:
    parts = syntax.without_comment(snippet.code.strip().rpartition("\n")[2]).split(";")
    is_one_line = len([line for line in snippet.code.split("\n") if syntax.bare(line)]) == 1
    return is_one_line and all(_HOUSEKEEPING.match(part.strip()) for part in parts if part.strip())


def _acts(snippet: Snippet) -> bool:
    return not names.is_a_definition(snippet.code)


def _calls(snippet: Snippet, definition: Snippet) -> bool:
    is_below = snippet.block == definition.block and _acts(snippet) and not _acts(definition)
    return is_below and bool(names.used(snippet.code) & names.provided(definition.code))


def _own_code(reading: Reading) -> list[Snippet]:
    """Without housekeeping, unless that is all that there is to fail, and without quotations of a library's source."""
    found = [snippet for snippet in reading.snippets if not _is_housekeeping(snippet)]
    failing = [one for one in reading.snippets if wrong.has_failed(one) and one.code.strip().startswith("Pkg.")]
    if failing and not any(snippet.start < failing[0].start and "using " not in snippet.code for snippet in found):
        return [snippet for snippet in reading.snippets if snippet.start <= failing[0].start]
    acting = {snippet.block for snippet in found if snippet.kind == TRANSCRIPT}
    quoted = {snippet.block for snippet in found if foreign.introduces_source(snippet.introduction)} - acting
    quoted -= {snippet.block for snippet in found if wrong.has_failed(snippet)}
    # A library's source only defines. A block that also calls what it defines is a script, whatever leads to it.
    quoted -= {one.block for one, following in itertools.pairwise(found) if _calls(following, one)}
    quoted |= {snippet.block for snippet in found if re.search(r"(?m)^\s*(?:\.\.\.|\u2026)$", snippet.code)} - acting
    return [snippet for snippet in found if snippet.block not in quoted]


def _is_a_call(code: str) -> bool:
    is_a_sketch = re.search(r"\(::|\.\.\.\)$|^julia ", code) or syntax.is_output(code)
    return bool(_RUNNABLE.fullmatch(code)) and not is_a_sketch


def _calls_in(text: str) -> Iterator[tuple[str, str]]:
    """Each with its clause. Code has commas and brackets, at which a clause would end, so it is numbered."""
    calls = _INLINE.findall(text)
    numbered = _INLINE.sub(lambda call: f"\0{calls.index(call[1])}\0", text)
    for words, said in claims.clauses(numbered):
        for number in re.findall(r"\0(\d+)\0", words) if said != "works" else ():
            yield calls[int(number)].removeprefix("julia> "), words


def _is_said_to_fail(snippet: Snippet) -> bool:
    words = snippet.introduction[-300:]
    is_offered = claims.polarity(words) == "fails" or _OFFERS_A_SCRIPT.search(words) or _IS_RUN.search(words)
    return bool(is_offered) and not stated.is_a_wish(words)


def _inline_calls(post: Post) -> list[Snippet]:
    """Those in a clause that tells of a failure come first."""
    found = []
    for place, line in enumerate(post.lines):
        if line.fence is None and "`" in line.text and not syntax.is_output(line.text):
            calls = [(code, words) for code, words in _calls_in(line.text) if _is_a_call(code)]
            found += [Snippet(code, INLINE, place, place + 1, place, words) for code, words in calls]
    return sorted(found[:50], key=lambda call: not _is_said_to_fail(call))[:6]


class _Assembly:
    def __init__(self, post: Post, code: list[Snippet], symptom: Symptom | None) -> None:
        self._post = post
        self._code = code
        self._symptom = symptom
        self._provided = {snippet.code: names.provided(snippet.code) for snippet in code[:MAX_STATEMENTS]}

    def completed(self, chosen: list[Snippet]) -> list[Snippet]:
        """With the post's other statements that define or load what these use."""
        # A definition that failed may have left something behind. Only a crash is still told apart from its error.
        survives_errors = self._symptom is not None and self._symptom.outcome == "crash"
        others = [one for one in self._code[:MAX_STATEMENTS] if survives_errors or not wrong.has_failed(one)]
        taken = list(chosen)
        own = set().union(*(self._provided.get(snippet.code, ()) for snippet in chosen))
        undefined = re.findall(r"UndefVarError: `?\??([\w!@]+)", (self._symptom and self._symptom.match) or "")
        for snippet in taken:
            for name in sorted(names.used(snippet.code) - own - set(undefined)):
                givers = [other for other in others if name in self._provided[other.code]]
                earlier = [other for other in givers if other.start < chosen[-1].start]
                taken += [other for other in earlier or givers[:1] if other not in taken]
        loads = [one for one in others if re.match(r"\s*(?:using|import) ", one.code) and one.start < chosen[-1].start]
        added = sorted({*taken[len(chosen) :], *loads} - set(chosen), key=lambda snippet: snippet.start)
        below = [snippet for snippet in added if snippet.start > chosen[-1].start]
        return below + sorted([*added[: len(added) - len(below)], *chosen], key=lambda snippet: snippet.start)

    def script(self, chosen: list[Snippet]) -> Script:
        taken = _without_repeats(self.completed(chosen), chosen[-1])
        values = self._symptom.values if self._symptom else ()
        first_value = min(values, default=len(self._post.lines))
        texts = [_displaying(one, one.start in values) if one.start >= first_value else one.code for one in taken]
        kinds = dict.fromkeys(snippet.kind for snippet in taken)
        is_wrong = self._symptom is not None and self._symptom.outcome == "wrong-output"
        needs_display = is_wrong and not (
            PRINTS.search(taken[-1].code) or (taken[-1].shown and PRINTS.search("".join(texts)))
        )
        was_typed = TRANSCRIPT in kinds or any(_OF_THE_REPL.search(line.text) for line in self._post.lines)
        origin = f"{' and '.join(kinds)}, from {self._post.place(self._post.lines[taken[0].start])}"
        return Script(_tidied("\n".join(texts)), origin, "repl" if was_typed or needs_display else "julia")


def _displaying(snippet: Snippet, is_compared: bool) -> str:
    """Between the values that are compared, nothing else may be displayed."""
    above, newline, last = snippet.code.rpartition("\n")
    statement = syntax.without_comment(last)
    only_prints = statement.endswith(";") and snippet.kind == TRANSCRIPT and bool(snippet.shown)
    is_displayed = is_compared and not only_prints
    return above + newline + statement.rstrip(";") + ("" if is_displayed else ";") + last[len(statement) :]


def _without_repeats(found: list[Snippet], last: Snippet) -> list[Snippet]:
    """A transcript often repeats the code block above it, or itself on another Julia."""
    taken: list[Snippet] = []
    blocks: dict[str, int] = {}
    for snippet in found:
        code = "".join(snippet.code.split())
        is_a_repeat = blocks.setdefault(code, snippet.block) != snippet.block
        if not is_a_repeat:
            taken.append(snippet)
        elif snippet is last:  # the script must end in it, but not twice over
            if "".join(taken[-1].code.split()) == code:
                taken.pop()
            taken.append(snippet)
    return taken


def _tidied(text: str) -> str:
    """A module that the reporter kept in a file of its own is now part of the script."""
    for module in re.findall(r"(?m)^module +(\w+)", text):
        text = re.sub(rf"(?m)^((?:using|import) (?:[\w.]+, *)*){module}\b", rf"\1.{module}", text)
    return text.strip("\n") + "\n"


def _target(code: list[Snippet], symptom: Symptom | None) -> Snippet | None:
    """The statement at which the symptom shows, if the post tells."""
    if symptom is None or (symptom.place is None and not symptom.values):
        return None
    place = symptom.values[-1] if symptom.values else symptom.place or 0
    above = [snippet for snippet in code if snippet.start <= place and not snippet.is_a_control]
    return above[-1] if above else None


def _choices(reading: Reading, code: list[Snippet], symptom: Symptom | None) -> Iterator[tuple[list[Snippet], bool]]:
    """Each with whether it is a guess."""
    if symptom and symptom.call:
        yield [Snippet(symptom.call, INLINE, symptom.place or 0, 0, -1)], False
        return
    target = _target(code, symptom)
    usable = [snippet for snippet in code if not snippet.is_a_control]
    sound = [snippet for snippet in usable if snippet is target or not wrong.has_failed(snippet)]
    so_far = [snippet for snippet in sound if target is None or snippet.start <= target.start]
    inline = _inline_calls(reading.post)
    lacks_a_call = not so_far or not _acts(so_far[-1]) or so_far[-1].code.startswith("using ")
    for call in inline if so_far and lacks_a_call else ():
        yield [*so_far, call._replace(start=max(call.start, so_far[-1].stop))], False
    if target:
        yield so_far, False
        yield [snippet for snippet in so_far if snippet.block == target.block], False
        yield [snippet for snippet in usable if snippet.start <= target.start], False
    if symptom and symptom.values:
        return

    def is_a_guess(chosen: list[Snippet]) -> bool:
        is_beyond = chosen[-1].kind == INLINE or (target is not None and chosen[-1].start > target.start)
        return is_beyond and not lacks_a_call and not _is_said_to_fail(chosen[-1])

    every = [[one for one in sound if one.block == block] for block in dict.fromkeys(one.block for one in sound[:400])]
    blocks = [block for block in every[:8] if any(map(_acts, block))]
    first = blocks[:1] if target is None and every[:1] == blocks[:1] else []
    for chosen in filter(None, [*first, sound, *blocks, *([call] for call in inline)]):
        yield chosen, is_a_guess(chosen)


def _without_the_call(code: list[Snippet], call: str, place: int) -> list[Snippet]:
    """The script ends in it. One that changes its input would give another value the second time."""
    for snippet in reversed(code):
        if snippet.start <= place and call in (snippet.expression, f"show({snippet.expression})"):
            return [other for other in code if other is not snippet]
    return code


def of_the_reporter(reading: Reading, symptom: Symptom | None) -> list[Script]:
    """`symptom` has its place only if this post shows it."""
    code = _own_code(reading)
    if symptom and symptom.call:
        code = _without_the_call(code, symptom.call, symptom.place or 0)
    assembly = _Assembly(reading.post, code, symptom)
    return [assembly.script(chosen)._replace(is_a_guess=guess) for chosen, guess in _choices(reading, code, symptom)]


def of_someone_else(reading: Reading, symptom: Symptom | None) -> list[Script]:
    """Most code in a reply quotes, explains or mends. It counts if it is offered as a reproducer, or fails."""
    is_offered = any(_OFFERS_A_SCRIPT.search(line.text) for line in reading.post.lines if line.fence is None)
    code = _own_code(reading)
    if not (is_offered or (symptom and symptom.place is not None)) or (code and not any(map(_acts, code))):
        return []
    return of_the_reporter(reading, symptom)
