"""Building blocks of the schema. A shape reads a YAML node, and describes itself as JSON Schema."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness.base.errors import UsageError, did_you_mean
from harness.matrix.document import MAX_DEPTH, Mistake, YamlNode


class Shape(NamedTuple):
    read: Callable[[YamlNode, Path], Any]
    """Takes the node, and the folder to which paths are relative."""
    schema: dict[str, Any]

    def about(self, description: str) -> "Shape":
        return Shape(self.read, {"description": description, **self.schema})


def at_line(line: int, convert: Callable[..., Any], *arguments: object) -> Any:
    try:
        return convert(*arguments)
    except Mistake:
        raise
    except UsageError as error:
        raise Mistake(line, error.cause, error.remedy) from error


def text_of(node: YamlNode) -> str:
    if node.value is None:
        raise Mistake(node.line, "a value is missing", "Write one, or remove the key.")
    if not isinstance(node.value, str):
        kind = "a list" if isinstance(node.value, list) else "a mapping"
        raise Mistake(node.line, f"expected one value, found {kind}", "Quote it if it is text with brackets or ': '.")
    if "\0" in node.value:
        raise Mistake(node.line, "the value holds a NUL character", "Remove it.")
    return node.value


def items_of(node: YamlNode) -> list[YamlNode]:
    """One value stands for a list of one. Inner lists, which aliases bring, are flattened."""
    if not isinstance(node.value, list):
        return [] if node.value is None else [node]
    items = []
    pending = [node]  # not by recursion: aliases can nest lists to any depth
    while pending:
        item = pending.pop()
        if isinstance(item.value, list):
            pending += reversed(item.value)
        else:
            items.append(item)
    return items


def entries_of(node: YamlNode) -> dict[str, YamlNode]:
    if node.value is None:
        return {}
    if not isinstance(node.value, dict):
        found = "a list" if isinstance(node.value, list) else f"'{node.value[:60]}'"
        raise Mistake(node.line, f"expected a mapping, found {found}", "Write 'key: value', with a space after ':'.")
    return node.value


def scalar(convert: Callable[[str], Any] = str.strip, examples: tuple[str, ...] = ()) -> Shape:
    schema: dict[str, Any] = {"type": ["string", "number", "boolean"]}
    if examples:
        schema["examples"] = list(examples)
    return Shape(lambda node, _: at_line(node.line, convert, text_of(node)), schema)


def many(item: Shape, *, required: bool = False) -> Shape:
    def read(node: YamlNode, base: Path) -> tuple[Any, ...]:
        if required and not items_of(node):
            raise Mistake(node.line, "the list is empty", "Give it a value, or remove the key.")
        return tuple(item.read(inner, base) for inner in items_of(node))

    inner = {"anyOf": [item.schema, {"type": "array"}]}
    return Shape(read, {"anyOf": [item.schema, {"type": "array", "items": inner}, {"type": "null"}]})


def named(value: Shape, name: Callable[[str], str] = str) -> Shape:
    """A mapping whose keys the user chooses."""

    def read(node: YamlNode, base: Path) -> dict[str, Any]:
        result = {}
        for key, inner in entries_of(node).items():
            checked = at_line(inner.key_line, name, key)
            if checked in result:
                raise Mistake(inner.key_line, f"duplicate key '{checked}'", "Keep one.")
            result[checked] = value.read(inner, base)
        return result

    return Shape(read, {"type": ["object", "null"], "additionalProperties": value.schema})


def record(fields: dict[str, Shape], build: Callable[..., Any] = dict, *, required: tuple[str, ...] = ()) -> Shape:
    """A mapping with known keys. Keys that start with `x-` are free, as a home for anchors."""

    def read(node: YamlNode, base: Path) -> Any:
        entries = {key: inner for key, inner in entries_of(node).items() if not key.startswith("x-")}
        for key, inner in entries.items():
            if key not in fields:
                hint = "Put a space after ':'." if ":" in key else did_you_mean(key, fields)
                raise Mistake(inner.key_line, f"unknown key '{key}'", hint)
        for key in required:
            if key not in entries:
                raise Mistake(node.line, f"'{key}' is missing", f"Add '{key}:' with its value.")
        values = {key: fields[key].read(inner, base) for key, inner in entries.items()}
        return at_line(node.line, lambda: build(**values))

    schema = {
        "type": ["object", "null"],
        "properties": {key: shape.schema for key, shape in fields.items()},
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }
    if required:
        schema["required"] = list(required)
    return Shape(read, schema)


def either(plain: Shape, mapping: Shape) -> Shape:
    def read(node: YamlNode, base: Path) -> Any:
        shape = mapping if isinstance(node.value, dict) else plain
        return shape.read(node, base)

    return Shape(read, {"anyOf": [plain.schema, mapping.schema]})


def optional(shape: Shape) -> Shape:
    """An empty value takes back what `defaults` set."""

    def read(node: YamlNode, base: Path) -> Any:
        return None if node.value is None else shape.read(node, base)

    return Shape(read, {"anyOf": [shape.schema, {"type": "null"}]})


def then(shape: Shape, convert: Callable[[Any], Any]) -> Shape:
    return Shape(lambda node, base: at_line(node.line, convert, shape.read(node, base)), shape.schema)


def free_form(bare: Callable[[str], Any]) -> Shape:
    """Lists and mappings of any depth. `bare` reads a scalar that is not in quotes."""

    def read(node: YamlNode, depth: int) -> Any:
        if depth > MAX_DEPTH:  # through aliases
            raise Mistake(node.line, f"nested more than {MAX_DEPTH} levels deep", "Flatten it.")
        if isinstance(node.value, list):
            return [read(item, depth + 1) for item in node.value]
        if isinstance(node.value, dict):
            return {key: read(item, depth + 1) for key, item in node.value.items()}
        if node.is_quoted:
            return text_of(node)
        return at_line(node.line, bare, text_of(node))

    return Shape(lambda node, _: read(node, 0), {})


def with_folder(convert: Callable[[str, Path], Any]) -> Shape:
    """A scalar that may be a relative path."""
    return Shape(lambda node, base: at_line(node.line, convert, text_of(node).strip(), base), {"type": "string"})
