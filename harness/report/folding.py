"""Folding long lines at their spaces, so that a terminal never wraps one in the middle of a word."""

import re
import sys

from harness.base.text import ANSI

_COMMAND = re.compile(
    r"(?:^ *|: |\$ )(?=jlrepro (?:run|bisect|replay|report) |nox -s |gh (?:workflow|run) |git bisect start |\S*julia -)"
)
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_MARGIN = re.compile(r" *(?:\| )?")
_LAST_COLUMN = re.compile(r".*\S  +(?=\S)")
_NARROWEST_COLUMN = 24


def width_of(text: str) -> int:
    return len(ANSI.sub("", text))


def fold(text: str, width: int) -> str:
    lines = []
    for line in text.split("\n"):
        command = _COMMAND.search(line)
        if width_of(line) <= width:
            lines.append(line)
        elif command and not line.lstrip().startswith("|"):
            lines += _fold_command(line[: command.end()], line[command.end() :], width)
        else:
            lines += _fold_prose(line, width)
    return "\n".join(lines)


def _fold_command(lead: str, command: str, width: int) -> list[str]:
    """The command can still be pasted. Windows' two shells continue a line in different ways, so there it is whole."""
    lines = []
    indent = lead
    if lead.strip():
        lines = fold(lead.rstrip(), width).split("\n")
        indent = " " * (len(lead) - len(lead.lstrip()) + 2)
    if sys.platform == "win32":
        return [*lines, indent + command]
    pieces = _fill(_SHELL_WORD.findall(command), indent, f"{indent}  ", width - len(" \\"))
    return [*lines, " \\\n".join(pieces)]


def _fold_prose(line: str, width: int) -> list[str]:
    """A table's last column, a list's item and a quoted output each go on under their own start."""
    margin = _MARGIN.match(line)
    assert margin
    start = margin[0]
    indent = start
    is_quoted = "|" in start
    column = _LAST_COLUMN.match(line)
    if column and not is_quoted and width_of(column[0]) <= width - _NARROWEST_COLUMN:
        start = column[0]
        indent = " " * width_of(start)
    elif not is_quoted and re.match(r" +|[-+] |note: |jlrepro: ", line):
        indent += "  "
    room = max(width - len(indent), _NARROWEST_COLUMN)
    words = []
    for word in line[len(start) :].split(" "):
        is_a_path = not is_quoted and re.search(r"[/\\]", word)  # it is of no use in pieces
        if width_of(word) <= room or is_a_path:
            words.append(word)
        else:
            words += [word[place : place + room] for place in range(0, len(word), room)]
    return _fill(words, start, indent, width)


def _fill(words: list[str], start: str, indent: str, width: int) -> list[str]:
    lines = [start + words[0]]
    for word in words[1:]:
        if width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif word:
            lines.append(indent + word)
    return [line.rstrip() for line in lines]
