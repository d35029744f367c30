"""YAML as a tree of text that remembers its lines.

The tree is built from the parser's events, so no scalar is ever converted (`1.10` stays `1.10`), and the limits
hold before anything is expanded.
"""

from collections.abc import Iterator
from typing import NamedTuple

import yaml

from harness.base.errors import UsageError

MAX_BYTES = 4_000_000
MAX_DEPTH = 32
MAX_VALUES = 500_000
MAX_ITEMS = 100_000
"""Of one list. No axis can be longer."""


class YamlNode(NamedTuple):
    value: "str | list[YamlNode] | dict[str, YamlNode] | None"
    line: int = 0
    key_line: int = 0
    weight: int = 1
    """How many values it holds once its aliases are expanded."""
    is_quoted: bool = False


class Mistake(UsageError):
    """Something wrong at a line of the matrix, or (line 0) in a command-line value."""

    def __init__(self, line: int, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.line = line


def parse(text: str) -> YamlNode:
    events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    documents = []
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                documents.append(_Builder(events).build(next(events), 0))
    except yaml.MarkedYAMLError as error:
        raise _syntax_mistake(error, text.split("\n")) from error
    except yaml.reader.ReaderError as error:
        character = chr(max(0, error.character))
        position = max(0, text.find(character))
        line = text.count("\n", 0, position) + 1
        raise Mistake(line, f"the character #x{error.character:04x} is not allowed", "Remove it.") from error
    except UnicodeError as error:
        raise Mistake(1, "it holds something that is no Unicode character", "Remove it.") from error
    documents = [document for document in documents if document.value is not None]
    if len(documents) > 1:
        raise Mistake(documents[1].line, "a second YAML document starts here", "Remove the '---' above it.")
    return documents[0] if documents else YamlNode(None, 1)


def of(value: object) -> YamlNode:
    """The tree of plain values. Empty keys are left out, as when they are written."""
    if isinstance(value, dict):
        return YamlNode({key: of(inner) for key, inner in value.items() if inner not in (None, [], {})})
    if isinstance(value, list):
        return YamlNode(list(map(of, value)))
    return YamlNode(str(value).lower() if isinstance(value, bool) else str(value), is_quoted=isinstance(value, str))


def _syntax_mistake(error: yaml.MarkedYAMLError, lines: list[str]) -> Mistake:
    line = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else 1
    begun = error.context_mark.line + 1 if error.context_mark else line
    cause = f"not valid YAML: {error.problem}"
    if error.context and begun != line:
        cause += f" ({error.context} from line {begun})"
    if "\t" in lines[line - 1]:
        return Mistake(line, cause, "Indent with spaces, not tabs.")
    if lines[line - 1].lstrip().startswith("```"):
        return Mistake(line, cause, "Remove the Markdown fence.")
    if any("\xa0" in near for near in lines[max(0, line - 2) : line]):
        return Mistake(line, cause, "Here or just above is a no-break space, as web pages have. Type a plain one.")
    if "escape" in cause:
        return Mistake(line, cause, "Put regular expressions and Windows paths in single quotes.")
    return Mistake(line, cause, "Check the indentation and brackets, and quote values that hold ': ', '#' or '['.")


class _Builder:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self.events = events
        self.anchors: dict[str, YamlNode] = {}

    def build(self, event: yaml.Event, depth: int) -> YamlNode:
        line = event.start_mark.line + 1 if event.start_mark else 0
        if depth > MAX_DEPTH:
            raise Mistake(line, f"nested more than {MAX_DEPTH} levels deep", "Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise Mistake(line, f"the alias *{event.anchor} has no finished anchor above it", "Define it first.")
            return self.anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            node = YamlNode(None if empty else event.value, line, is_quoted=bool(event.style))
        else:
            node = self._collection(event, line, depth)
        if anchor := getattr(event, "anchor", None):
            self.anchors[anchor] = node
        return node

    def _collection(self, start: yaml.Event, line: int, depth: int) -> YamlNode:
        children, weight = [], 1
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(self.build(event, depth + 1))
            weight += children[-1].weight
            if weight > MAX_VALUES:
                raise Mistake(line, f"more than {MAX_VALUES:,} values once aliases are expanded", "Split the matrix.")
            if len(children) > MAX_ITEMS and isinstance(start, yaml.SequenceStartEvent):
                raise Mistake(line, f"a list of more than {MAX_ITEMS:,} values", "Shorten it.")
        if isinstance(start, yaml.SequenceStartEvent):
            return YamlNode(children, line, weight=weight)
        return YamlNode(_mapping(children), line, weight=weight)


def _mapping(children: list[YamlNode]) -> dict[str, YamlNode]:
    own: dict[str, YamlNode] = {}
    merged: dict[str, YamlNode] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Mistake(key.line, "a key must be plain text", "Write 'key: value'.")
        name = key.value.strip()
        if name == "<<":
            sources = value.value if isinstance(value.value, list) else [value]
            for source in sources:
                if not isinstance(source.value, dict):
                    raise Mistake(key.line, "'<<' merges mappings only", "Point it at an anchored mapping.")
                merged = source.value | merged
        elif name in own:
            raise Mistake(key.line, f"duplicate key '{name}' (first on line {own[name].key_line})", "Keep one.")
        else:
            own[name] = value._replace(key_line=key.line)
    return merged | own
