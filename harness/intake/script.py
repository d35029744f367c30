"""A post's script, put together from the code that it shows."""

import re
from typing import NamedTuple

from harness.intake import snippets, symptom
from harness.intake.snippets import Snippet
from harness.intake.thread import Post

# Not an extension, which cannot be loaded by name.
_NOT_PRECOMPILED = re.compile(r"(?:Failed to precompile|\u2717) ([A-Z]\w{1,60})(?<!Ext)(?: \[[0-9a-f]{8}-|$)")


class Script(NamedTuple):
    text: str
    origin: str


def implied(post: Post) -> Script | None:
    """Loading a package is all that it takes to see it fail to precompile."""
    places: dict[str, str] = {}
    for line in post.lines:
        if found := _NOT_PRECOMPILED.search(line.text):
            places.setdefault(found[1], post.place(line))
    if not places or not any("recompil" in line.text for line in post.lines):
        return None
    names = list(places)[:5]
    return Script(f"using {', '.join(names)}\n", f"made up from the failure to precompile, {places[names[0]]}")


def _up_to_the_failure(found: list[Snippet], post: Post) -> list[Snippet]:
    failure = symptom.first_failure(post)
    if failure is None:
        return found
    before = [snippet for snippet in found if snippet.line.number <= post.lines[failure].number]
    return before or found


def _without_repeats(found: list[Snippet]) -> list[Snippet]:
    """A transcript often repeats the code block above it."""
    taken = []
    written: set[str] = set()
    for snippet in found:
        lines = {line.strip() for line in snippet.code.split("\n")}
        if not lines <= written:
            taken.append(snippet)
        is_fenced_block = snippet.kind == "a code block" and snippet.line.fence is not None
        if is_fenced_block or snippet.code.startswith("using"):
            written |= lines
    return taken


def find(post: Post) -> Script | None:
    """The post's code up to its first failure, or all of it if the failure is shown first."""
    taken = _without_repeats(_up_to_the_failure(snippets.find(post), post))
    if not taken:
        return None
    text = "\n".join(snippet.code for snippet in taken)
    if "Pkg." in text and not re.search(r"(?:using|import) .{0,80}\bPkg\b", text):
        text = f"import Pkg\n{text}"
    kinds = " and ".join(dict.fromkeys(snippet.kind for snippet in taken))
    return Script(text + "\n", f"{kinds}, from {post.place(taken[0].line)}")
