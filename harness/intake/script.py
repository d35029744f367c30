"""The scripts that a post's code may make, the likeliest first. Only a run can tell which is right."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import guesses, names, statements, syntax, wrong
from harness.intake.reading import Reading
from harness.intake.statements import INLINE, TRANSCRIPT, Statement
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.intake.wrong import PRINTS
from harness.matrix.model import Host

MAX_STATEMENTS = 400
"""Later ones are not searched for definitions."""
# Not an extension, which cannot be loaded by name.
_NOT_PRECOMPILED = re.compile(r"(?:Failed to precompile|\u2717) ([A-Z]\w{1,60})(?<!Ext)(?: \[[0-9a-f]{8}-|$)")
_INCLUDE = re.compile(r'(?m)^[ \t]*includet?\("(?:[^"]{0,200}[/\\])?([^"/\\]{1,100})"\);?[ \t]*$')
# Code that sets up or describes the environment, which is our job, or that runs a file which the post does not name.
_HOUSEKEEPING = re.compile(
    r"(?:(?:using|import) (?:Pkg|InteractiveUtils)|(?:InteractiveUtils\.)?versioninfo\(.{0,20}\)|VERSION|exit\(\)"
    r"|Pkg\.(?:status|add|activate|instantiate|update|precompile|develop|test|build)\(.{0,300}\)|pkg\".{0,200}\""
    r'|includet?\("[^"]{1,200}"\)|push(?:first)?!\(LOAD_PATH, .{0,100}\)|using Revise)$'
)
_OFFERS_A_SCRIPT = re.compile(r"reproduc|repro\b|\bM[WR]E\b|minimal|reduced|smaller|simpler|example", re.IGNORECASE)
_LOADS = re.compile(r"(?:using|import) ")
_OF_THE_REPL = re.compile(r"REPL\[\d|\bthe REPL\b")


class Script(NamedTuple):
    text: str
    origin: str
    host: Host = "julia"
    caveat: str = ""
    is_a_guess: bool = False
    """The symptom is shown at other code. This is worth a run only if that cannot run."""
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


def _is_housekeeping(statement: Statement) -> bool:
    parts = syntax.without_comment(statement.code.strip()).split(";")
    return "\n" not in statement.code and all(_HOUSEKEEPING.match(part.strip()) for part in parts if part.strip())


def _acts(statement: Statement) -> bool:
    return not names.is_a_definition(statement.code)


def _file_name(first: Statement, post: Post) -> str | None:
    """That of the block which starts with this statement, from a comment, a `cat` or the sentence above it."""
    above = [line.text for line in post.lines[max(first.block, first.start - 3) : first.start]]
    named = re.findall(r"[\w-]+\.jl\b", " ".join([first.introduction, *above]))
    return named[-1] if named and first.kind != TRANSCRIPT else None


def _with_its_files(found: list[Statement], post: Post) -> list[Statement]:
    """A block that another includes by its name takes the place of that `include`."""
    blocks: dict[int, list[Statement]] = {}
    for statement in found:
        blocks.setdefault(statement.block, []).append(statement)
    files = {_file_name(block[0], post): number for number, block in blocks.items()}
    included: set[int] = set()

    def inlined(code: str, within: tuple[int, ...]) -> str:
        def content(include: re.Match[str]) -> str:
            number = files.get(include[1])
            if number is None or number in within or number in included:
                return include[0]
            included.add(number)
            return "\n".join(inlined(statement.code, (*within, number)) for statement in blocks[number])

        return _INCLUDE.sub(content, code)

    # The last first, since a transcript that runs a file comes after it.
    whole = [one._replace(code=inlined(one.code, (one.block,))) for one in reversed(found) if one.block not in included]
    return [statement for statement in reversed(whole) if statement.block not in included]


def _own_code(reading: Reading) -> list[Statement]:
    """Without housekeeping, unless that is all that there is to fail."""
    every = _with_its_files(reading.statements, reading.post)
    found = [statement for statement in every if not _is_housekeeping(statement)]
    failing = [one for one in every if wrong.has_failed(one) and one.code.startswith("Pkg.")]
    if failing and not any(
        statement.start < failing[0].start and "using " not in statement.code for statement in found
    ):
        return [statement for statement in every if statement.start <= failing[0].start]
    sketches = {
        one.block for one in found if one.kind != TRANSCRIPT and re.search(r"(?m)^\s*(?:\.\.\.|\u2026)$", one.code)
    }
    return [statement for statement in found if statement.block not in sketches]


class _Assembly:
    def __init__(self, post: Post, code: list[Statement], symptom: Symptom | None) -> None:
        """`code` is all that a script may draw on."""
        self._post = post
        self._symptom = symptom
        # A definition that failed may have left something behind. Only a crash is still told apart from its error.
        survives_errors = symptom is not None and symptom.outcome == "crash"
        self._code = [one for one in code[:MAX_STATEMENTS] if survives_errors or not wrong.has_failed(one)]
        self._provided = {statement.code: names.provided(statement.code) for statement in self._code}

    def _completed(self, chosen: list[Statement], *, looks_below: bool) -> list[Statement]:
        """With the post's other statements that define or load what these use."""
        taken = list(chosen)
        end = chosen[-1].start
        own = [statement for statement in chosen if not _LOADS.match(statement.code)]
        settled = set().union(*(self._provided.get(statement.code, ()) for statement in own))
        settled.update(re.findall(r"UndefVarError: `?\??([\w!@]+)", (self._symptom and self._symptom.match) or ""))
        for statement in taken:  # a queue: it grows as it is read
            for name in sorted(names.used(statement.code) - settled):
                givers = [other for other in self._code if name in self._provided[other.code]]
                in_blocks = [other for other in givers if other.kind != INLINE and other.start <= end]
                elsewhere = givers[:1] if looks_below and not names.is_of_base(name) else []
                taken += [other for other in in_blocks or elsewhere if other not in taken]
        loads = [one for one in self._code if _LOADS.match(one.code) and one.start <= end]
        loads = [one for one in loads if one.kind != INLINE or chosen[-1].kind == INLINE]
        added = [one for one in self._code if one not in chosen and (one in taken or one in loads)]
        below = [statement for statement in added if statement.start > end]
        above = [statement for statement in added if statement.start <= end]
        return below + sorted([*above, *chosen], key=lambda statement: statement.start)

    def scripts(self, chosen: list[Statement]) -> Iterator[Script]:
        """What stands below an example is as often a library's source or a cure, so it is left out at first."""
        for looks_below in (False, True):
            taken = self._completed(chosen, looks_below=looks_below)
            yield self._script(_without_repeats(taken, chosen[-1], self._symptom.values if self._symptom else ()))

    def _script(self, taken: list[Statement]) -> Script:
        values = self._symptom.values if self._symptom else ()
        is_wrong = self._symptom is not None and self._symptom.outcome == "wrong-output"
        if values:
            texts = [_displaying(one, is_compared=one.start in values) for one in taken]
        else:
            texts = [one.code for one in taken]
        kinds = dict.fromkeys(statement.kind for statement in taken)
        was_typed = TRANSCRIPT in kinds or any(_OF_THE_REPL.search(line.text) for line in self._post.lines)
        origin = f"{' and '.join(kinds)}, from {self._post.place(self._post.lines[taken[0].start])}"
        if is_wrong and not (PRINTS.search(taken[-1].code) or (taken[-1].shown and PRINTS.search("".join(texts)))):
            was_typed = True
        plain = [one.code for one in taken]
        return Script(_tidied("\n".join(texts if was_typed else plain)), origin, "repl" if was_typed else "julia")


def _displaying(statement: Statement, *, is_compared: bool) -> str:
    """At the REPL, only the values that are compared may be displayed."""
    above, newline, last = statement.code.rpartition("\n")
    code = syntax.without_comment(last)
    only_prints = code.endswith(";") and statement.kind == TRANSCRIPT and bool(statement.shown)
    is_displayed = (is_compared and not only_prints) or bool(_LOADS.match(code))
    return above + newline + code.rstrip(";") + ("" if is_displayed else ";") + last[len(code) :]


def _without_repeats(found: list[Statement], last: Statement, values: tuple[int, ...]) -> list[Statement]:
    """A transcript often repeats the code block above it, or itself on another Julia."""
    taken: list[Statement] = []
    blocks: dict[str, int] = {}
    for statement in found:
        code = "".join(statement.code.split())
        is_a_repeat = blocks.setdefault(code, statement.block) != statement.block
        if not is_a_repeat:
            taken.append(statement)
        elif statement is last or statement.start in values:  # the script needs it here, but not twice over
            if "".join(taken[-1].code.split()) == code and taken[-1].start not in values:
                taken.pop()
            taken.append(statement)
    return taken


def _tidied(text: str) -> str:
    """A module that the reporter kept in a file of its own is now part of the script."""
    for module in re.findall(r"(?m)^module +(\w+)", text):
        text = re.sub(rf"(?m)^((?:using|import) (?:[\w.]+, *)*){module}\b", rf"\1.{module}", text)
    return text.strip("\n") + "\n"


def _target(code: list[Statement], symptom: Symptom | None) -> Statement | None:
    """The statement at which the symptom shows, if the post tells."""
    if symptom is None or (symptom.place is None and not symptom.values):
        return None
    place = symptom.values[-1] if symptom.values else symptom.place or 0
    return next((statement for statement in reversed(code) if statement.start <= place), None)


def _choices(
    code: list[Statement], inline: list[Statement], symptom: Symptom | None
) -> Iterator[tuple[list[Statement], bool]]:
    """Each with whether it is a guess."""
    if symptom and symptom.call:
        yield [Statement(symptom.call, INLINE, symptom.place or 0, 0, -1)], False
        return
    target = _target(code, symptom)
    sound = [statement for statement in code if statement is target or not wrong.has_failed(statement)]
    so_far = [statement for statement in sound if target is None or statement.start <= target.start]
    calls = [one for one in inline if _acts(one) and not names.provided(one.code) and not one.is_called_right]
    calls = sorted(calls, key=lambda call: guesses.of(call.introduction) != "fails")[:6]
    lacks_a_call = not so_far or not _acts(so_far[-1]) or so_far[-1].code.startswith("using ")
    if lacks_a_call:
        for call in calls:
            start = max([call.start, *(one.stop for one in so_far)])
            yield [*so_far, call._replace(start=start)], False
    if target and symptom:
        blocks_of_it = {target.block, *(one.block for one in so_far if one.start in symptom.values)}
        yield [statement for statement in so_far if statement.block in blocks_of_it], False
        yield so_far, False
        yield [statement for statement in code if statement.start <= target.start], False
        if symptom.values:
            return
    every = []
    for number in list(dict.fromkeys(one.block for one in sound[:400]))[:8]:
        every.append([one for one in sound if one.block == number])
    blocks = [block for block in every if any(map(_acts, block))]
    blocks.sort(key=lambda block: block[0].is_called_right)
    # Definitions alone may hang or crash. Below a failure, they are more likely the source of what failed.
    is_the_only_code = symptom is None or not symptom.is_exact
    if blocks or (sound and is_the_only_code and not calls):
        for chosen in [*blocks[:1], sound, *blocks[1:]]:
            yield chosen, target is not None and not lacks_a_call and chosen[-1].start > target.start
    for call in calls:
        yield [call], not lacks_a_call and guesses.of(call.introduction) != "fails"


def _without_the_call(code: list[Statement], call: str, place: int) -> list[Statement]:
    """The script ends in it. One that changes its input would give another value the second time."""
    for statement in reversed(code):
        if statement.start <= place and call in (statement.expression, f"show({statement.expression})"):
            return [other for other in code if other is not statement]
    return code


def of_the_reporter(reading: Reading, symptom: Symptom | None) -> list[Script]:
    """`symptom` has its place only if this post shows it."""
    code = _own_code(reading)
    inline = statements.inline(reading.post)
    inline = [statement for statement in inline if not _is_housekeeping(statement)]
    if symptom and symptom.call:
        code, inline = (_without_the_call(found, symptom.call, symptom.place or 0) for found in (code, inline))
    assembly = _Assembly(reading.post, [*code, *inline], symptom)
    found = []
    for chosen, is_a_guess in _choices(code, inline, symptom):
        found += [script._replace(is_a_guess=is_a_guess) for script in assembly.scripts(chosen)]
    return found


def of_someone_else(reading: Reading, symptom: Symptom | None) -> list[Script]:
    """Most code in a reply quotes, explains or mends. It counts if it is offered as a reproducer, or fails."""
    is_offered = any(_OFFERS_A_SCRIPT.search(line.text) for line in reading.post.lines if line.fence is None)
    if is_offered or (symptom and symptom.place is not None):
        return of_the_reporter(reading, symptom)
    return []
