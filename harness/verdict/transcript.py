"""Telling a REPL transcript from a plain script. runner/hosts/entries.jl takes it apart, with Julia's parser."""

from harness.base import lazy
from harness.base.text import shorten
from harness.verdict.source import without_comments

# A docstring's examples have prompts too.
_DOCUMENTATION = lazy.pattern(r'(?s)""".*?"""|#=.*?=#')
_PROMPT = lazy.pattern(r"(?m)^[ \t\xa0]*(?:\([\w.]+\) )?julia>[ \xa0]?(.*)")
_OTHER_MODE = lazy.pattern(
    r"(?m)^[ \t\xa0]*(?:(?:\(.*\) )?(?:\[\w+\] )?pkg>|shell>|help\?>|julia>[ \xa0]*[];?]|\] ?(?=[a-z]+ \w)|[;?](?=\w))"
    r"[ \xa0]*\S.*"
)


def _outside_documentation(text: str) -> str:
    return _DOCUMENTATION.sub(lambda found: '""' + "\n" * found[0].count("\n"), text)


def is_transcript(text: str) -> bool:
    return "julia>" in text and _PROMPT.search(_outside_documentation(text)) is not None


def left_out(text: str) -> list[str]:
    """What was typed in the REPL's other modes."""
    text = _outside_documentation(text)
    found = []
    for typed in _OTHER_MODE.finditer(text):
        number = text.count("\n", 0, typed.start()) + 1
        found.append(f"line {number} ({shorten(typed[0].strip(), 60)})")
    return found


def at_the_prompts(text: str) -> list[str]:
    """The first line of each input."""
    return _PROMPT.findall(_OTHER_MODE.sub("", text))


def has_code(text: str) -> bool:
    if is_transcript(text):
        text = "\n".join(at_the_prompts(text))
    return bool(without_comments(text).strip())
