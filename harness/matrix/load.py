"""Reading `matrix.yaml` into validated reproducers."""

import codecs
import json
import os
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.text import with_plain_line_ends
from harness.matrix import document, paths, schema, selectors, symptoms, targets
from harness.matrix.cells import MAX_CELLS, count_cells
from harness.matrix.document import Mistake, YamlNode
from harness.matrix.model import Matrix, Reproducer, Selector
from harness.matrix.shapes import at_line, entries_of, items_of, text_of


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Format 1 says how each byte is read. A library that guesses one encoding for the file reads some `match` differently.
codecs.register_error("format-1", _as_windows_1252)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(document.MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise UsageError(
            f"there is no {path}", "Name a matrix with -m, make one with 'jlrepro init', or give a .jl file."
        ) from error
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}", "Give -m a readable matrix file.") from error
    if len(data) > document.MAX_BYTES:
        raise UsageError(f"{path} is larger than {document.MAX_BYTES:,} bytes", "Split it into several matrices.")
    return with_plain_line_ends(data.decode(json.detect_encoding(data), "format-1"))


def load(path: Path, text: str | None = None) -> Matrix:
    try:
        root = document.parse(read_text(path) if text is None else text)
        return _matrix(root, Path(os.path.abspath(path)).parent)
    except Mistake as mistake:
        raise UsageError(f"{path}:{mistake.line}: {mistake.cause}", mistake.remedy) from mistake


def entry(name: str, keys: dict[str, Any], folder: Path) -> Reproducer:
    """That of a matrix in `folder` with these keys. They are checked as a file's would be."""
    root = document.of({"reproducers": {name: keys}})
    return _matrix(root, Path(os.path.abspath(folder))).reproducers[name.strip()]


def _check_format(node: YamlNode) -> None:
    version = text_of(node).strip()
    if version not in ("1", "1.0"):
        raise Mistake(
            node.line,
            f"this matrix has format version {version}, and this jlrepro reads version {schema.FORMAT}",
            "Upgrade jlrepro.",
        )


def _matrix(root: YamlNode, base: Path) -> Matrix:
    nodes = dict(entries_of(root))
    # Before any other key: a newer format has keys that this one would call mistakes.
    if "version" in nodes:
        _check_format(nodes.pop("version"))
    content = schema.MATRIX.read(root._replace(value=nodes), base)
    if not content["reproducers"]:
        raise Mistake(nodes["reproducers"].key_line, "no reproducer is declared", "Add one under 'reproducers'.")
    defaults = content.get("defaults", {})
    default_nodes = entries_of(nodes.get("defaults", YamlNode(None)))
    reproducers = {}
    total = 0
    for name, node in entries_of(nodes["reproducers"]).items():
        own = content["reproducers"][name]
        keys = defaults | own
        if "script" in own and own.get("test"):
            raise Mistake(node.key_line, f"'{name}' has both 'script' and 'test'", "Keep one.")
        if "script" in own:
            keys |= {"test": (), "test_args": own.get("test_args", ())}
        if own.get("sandbox"):  # a stranger's script does not get what the user's own are passed
            keys["pass_env"] = own.get("pass_env", ())
        keys["env"] = defaults.get("env", {}) | own.get("env", {})
        reproducers[name] = _reproducer(name, keys, default_nodes | entries_of(node), node.key_line, base)
        total += count_cells(reproducers[name])
        if total > MAX_CELLS:
            raise Mistake(node.key_line, f"the matrix has more than {MAX_CELLS:,} cells", "Shorten some axes.")
    return Matrix(reproducers, content.get("runners", {}))


def _reproducer(name: str, keys: dict[str, Any], nodes: dict[str, YamlNode], line: int, base: Path) -> Reproducer:
    tests = keys.pop("test", ())
    if tests:
        keys["script"] = ""
    elif "script" not in keys:
        keys["script"] = at_line(line, paths.script, f"reproducers/{name}.jl", base)
    reproducer = targets.with_suites(Reproducer(name, has_a_timeout="timeout" in keys, **keys), tests)
    bug_nodes = entries_of(nodes.get("bug", YamlNode(None)))
    reproducer = replace(reproducer, bug=symptoms.completed(reproducer, bug_nodes, base))
    reproducer = cast(Reproducer, at_line(line, targets.completed, reproducer))
    if reproducer.budget is not None and reproducer.budget >= reproducer.timeout:
        raise Mistake(nodes["budget"].line, "the budget is not below the timeout", "Raise 'timeout'.")
    if reproducer.packages or reproducer.project:
        _check_env(reproducer.env, line)
        for variant in reproducer.variants.values():
            _check_env(variant.env, line)
    bug = replace(
        reproducer.bug,
        affects=_selectors(bug_nodes.get("affects"), reproducer),
        may_affect=_selectors(bug_nodes.get("may_affect"), reproducer),
    )
    variants = dict(reproducer.variants)
    for variant_name, node in entries_of(nodes.get("variants", YamlNode(None))).items():
        if "host" not in entries_of(node):
            variants[variant_name] = replace(variants[variant_name], host=reproducer.host)
    return replace(reproducer, bug=bug, variants=variants, exclude=_selectors(nodes.get("exclude"), reproducer))


def _check_env(env: dict[str, str], line: int) -> None:
    for name in ("JULIA_DEPOT_PATH", "JULIA_PROJECT"):
        if name in env:
            raise Mistake(line, f"{name} in 'env' would hide the cell's packages", "Remove it.")


def _selectors(node: YamlNode | None, reproducer: Reproducer) -> tuple[Selector, ...]:
    if node is None:
        return ()
    return tuple(_selector(item, reproducer) for item in items_of(node))


def _selector(node: YamlNode, reproducer: Reproducer) -> Selector:
    if node.value is None:  # a stray dash must not select every cell
        raise Mistake(node.line, "a selector is missing", "Write one like {julia: 1.10}, or {} for every cell.")
    selector = {}
    for key, wanted in entries_of(node).items():
        axis = at_line(wanted.key_line, selectors.check_axis, key, reproducer)
        checked = []
        for value in items_of(wanted):
            checked.append(at_line(value.line, selectors.check_value, axis, text_of(value).strip(), reproducer))
        selector[axis] = tuple(checked)
    return selector
