"""Setting the selectors of an entry's bug, and changing nothing else in the file."""

import re
from pathlib import Path

import yaml
from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.matrix import editing
from harness.matrix.load import load, read_text
from harness.matrix.model import Selector


def as_text(selectors: tuple[Selector, ...]) -> str:
    plain = []
    for selector in selectors:
        plain.append({axis: list(values) for axis, values in selector.items()})
    return editing.flow(plain, is_bare=False)


def _pair(mapping: yaml.Node, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next(((name, value) for name, value in pairs if str(name.value).strip() == key), None)


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.index


def _comments(text: str, start: int, end: int) -> list[str]:
    quoted = []
    for token in yaml.scan(text):
        first, last = token.start_mark, token.end_mark
        if isinstance(token, yaml.ScalarToken) and first and last and start <= first.index < end:
            quoted.append(range(first.index, last.index))
    found, position = [], start
    for scalar in [*quoted, range(end, end)]:
        found += re.findall(r"#.*", text[position : scalar.start])
        position = scalar.stop
    return found


def _replaced(text: str, key: yaml.Node, old: yaml.Node, value: str) -> str:
    """The comments inside the old value go above the new one."""
    start = text.index(":", key.end_mark.index) + 1
    end = max(start, _end_of(old))
    margin = "\n" + " " * (key.start_mark.column + 2)
    comments = _comments(text, start, end)
    return f"{text[:start]} {margin.join([*comments, value])}{text[end:]}"


def _with(text: str, key: yaml.Node, mapping: yaml.Node, path: list[str], value: str) -> str:
    """With that value at the end of `path`, which starts in the mapping that `key` has."""
    if found := _pair(mapping, path[0]):
        if path[1:]:
            return _with(text, *found, path[1:], value)
        return _replaced(text, *found, value)
    for inner in reversed(path[1:]):
        value = f"{{{inner}: {value}}}"
    if not isinstance(mapping, yaml.MappingNode) or not mapping.value:
        return _replaced(text, key, mapping, f"{{{path[0]}: {value}}}")
    end = _end_of(mapping.value[-1][1])
    if mapping.flow_style:
        return f"{text[:end]}, {path[0]}: {value}{text[end:]}"
    end = text.index("\n", end - 1)
    return f"{text[:end]}\n{' ' * mapping.value[0][0].start_mark.column}{path[0]}: {value}{text[end:]}"


def set_selectors(matrix: Path, name: str, wanted: dict[str, tuple[Selector, ...]]) -> None:
    """`wanted` has `affects` or `may_affect`. The file is written only once it is known to load as it should.
    The caller holds `editing.lock`."""
    old = text = read_text(matrix)
    entries = load(matrix).reproducers
    expected = entries | {name: replace(entries[name], bug=replace(entries[name].bug, **wanted))}
    try:
        for key, selectors in wanted.items():
            text += "\n"
            root = yaml.compose(text, yaml.BaseLoader)
            assert root
            text = _with(text, root, root, ["reproducers", name, "bug", key], as_text(selectors))
            text = text.removesuffix("\n")
        is_right = load(matrix, text).reproducers == expected
    except (UsageError, yaml.YAMLError, ValueError):
        is_right = False
    if not is_right:
        lines = [f"{key}: {as_text(selectors)}" for key, selectors in wanted.items()]
        remedy = "\n    ".join(["Nothing was changed. Put this in its 'bug' by hand:", *lines])
        raise UsageError(f"the 'bug' of '{name}' is shared with others, through an anchor or 'defaults'", remedy)
    if text != old:
        editing.save(matrix, text)
