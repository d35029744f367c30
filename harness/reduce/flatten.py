"""Making one text of a file and all that it includes, and one script of a package and the script that uses it.

Each result is a guess: a run tells whether it still shows the bug."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base.text import decode
from harness.reduce import cuts
from harness.reduce.shrink import Parse
from harness.reduce.tree import Node

_STRING = re.compile(rb'"([^"$\\\n]{1,200})"')
_LITERAL_PATH = re.compile(
    rb'include\(\s*(?:"[^"$]*"|joinpath\((?:\s*(?:"[^"$]*"|@__DIR__|dirname\(@__FILE__\))\s*,?)+\))\s*\)'
)
_OWN_PLACE = re.compile(
    rb"(?:Base\.)?(?:@__(?P<macro>DIR|FILE)__(?:\(\))?"
    rb"|(?P<function>pkgdir|pathof)\((?P<module>@__MODULE__(?:\(\))?|\w+)(?=[,)]))"
)
# What is defined inside these is global, as in an included file.
_WITHOUT_A_SCOPE = ("toplevel", "block", "module", "doc", "if", "elseif", "&&", "||")


class FilesAt(NamedTuple):
    """Where a package's source is to find its other files, once it is a part of a script."""

    package: str
    folder: str
    """Beside that script."""


def flattened(
    file: Path,
    parse: Parse,
    seen: set[Path] | None = None,
    package: Path | None = None,
    files_at: FilesAt | None = None,
) -> bytes:
    """It takes in only files of the same package, which may be a stranger's and name the user's."""
    package = package or file.parent.parent.resolve()
    if seen is None:
        seen = set()
    seen.add(file)
    source = decode(file.read_bytes()).encode()
    if b"include" not in source and not (files_at and _OWN_PLACE.search(source)):
        return source
    edits: list[tuple[int, int, bytes]] = []
    if files_at:
        edits += _to_its_files(parse(source), file.resolve().relative_to(package), files_at)
    for mention in [node for node in parse(source).names if node.text == b"include"]:
        statement = next(outer for outer in mention.ancestors if outer.is_statement)
        outermost = _outermost_scope(statement)
        named = _files_of(mention, outermost, file)
        included = [path for path in named if path not in seen and path.resolve().is_relative_to(package)]
        text = b"\n".join(
            flattened(path, parse, seen, package, files_at).strip() for path in included if path not in seen
        )
        if not included:
            continue
        if outermost is statement:
            edits.append((*cuts.removal(statement), text + b"\n"))
        else:
            edits += [cuts.insertion(cuts.start_of(outermost), text + b"\n"), (*cuts.removal(statement), b"")]
    return cuts.rewritten(source, edits)


def _to_its_files(root: Node, file: Path, files_at: FilesAt) -> Iterator[tuple[int, int, bytes]]:
    """`file` is relative to its package."""

    def path(*parts: str) -> str:
        return f"joinpath(@__DIR__, {', '.join(map(cuts.julia_string, [files_at.folder, *parts]))}"

    for node in root.walk():
        if node.kind not in ("macrocall", "call"):
            continue
        start = cuts.start_of(node)
        found = _OWN_PLACE.match(root.source, start)
        if not found:
            continue
        if found["macro"]:
            text = path(*(file.parent if found["macro"] == b"DIR" else file).parts) + ")"
        elif found["module"].startswith(b"@") or found["module"] == files_at.package.encode():
            text = path() if found["function"] == b"pkgdir" else path("src", f"{files_at.package}.jl")
        else:
            continue
        yield start, found.end(), text.encode()


def _outermost_scope(statement: Node) -> Node:
    """The statement before which a file that this one includes must stand."""
    outermost = statement
    for outer in statement.ancestors:
        if outer.kind == "module":
            break
        if outer.kind not in _WITHOUT_A_SCOPE and outer.macro != b"static":
            outermost = next(around for around in (outer, *outer.ancestors) if around.is_statement)
    return outermost


def _files_of(mention: Node, outermost: Node, file: Path) -> list[Path]:
    """Where the name is computed, those that the strings around it may stand for."""
    call = mention.parent
    assert call
    if _LITERAL_PATH.fullmatch(call.text.strip()):
        return _existing([file.parent.joinpath(*map(os.fsdecode, _STRING.findall(call.text)))])
    if call.kind != "call" or any(outer.kind in ("function", "macro") for outer in call.ancestors):
        return []
    folders = [file.parent / os.fsdecode(name) for name in re.findall(rb'"([\w./-]+?)/?["$]', call.text)]
    folder = next((folder for folder in folders if folder.is_dir()), file.parent)
    for text in (outermost.text, outermost.source):
        names = [os.fsdecode(name) for name in _STRING.findall(text)]
        if named := _existing([folder / f"{name.removesuffix('.jl')}.jl" for name in names]):
            return named
    return sorted(folder.glob("*.jl")) if b"readdir" in outermost.source else []


def _existing(paths: list[Path]) -> list[Path]:
    return [Path(os.path.normpath(path)) for path in dict.fromkeys(paths) if os.path.isfile(path)]


def _imports_of(root: Node, name: bytes) -> Iterator[Node]:
    for node in root.walk():
        is_a_member = node.parent and node.parent.kind == ":" and node is not node.parent.parts[0]
        if node.kind == "importpath" and not is_a_member and node.text.strip().split(b".")[0] == name:
            yield node


def merged(name: str, module: bytes, script: bytes, parse: Parse) -> bytes:
    """`module` is the package's flattened source. It comes first, and whatever loaded the package now loads that."""
    root = parse(module.rstrip() + b"\n" + script)
    edits = []
    for path in _imports_of(root, name.encode()):
        is_in_a_module = any(outer.kind == "module" for outer in path.ancestors)
        edits.append(cuts.insertion(cuts.start_of(path), b"Main." if is_in_a_module else b"."))
    return cuts.rewritten(root.source, edits)


def dissolved(name: str, root: Node) -> bytes | None:
    """With the package's definitions in Main."""
    wanted = name.encode()
    module = next((node for node in root.parts if node.kind == "module" and node.parts[0].text == wanted), None)
    if module is None:
        return None
    *_, body = module.parts
    cut = [(cuts.start_of(module), cuts.start_of(body)), (cuts.end_of(body), cuts.end_of(module))]
    cut += [cuts.removal(node) for node in body.parts if node.kind in ("export", "public")]
    own = rb"(?:Main)?\." + re.escape(wanted) + rb"\b"
    text = re.sub(rb"(?m)^[ \t]*(?:using|import) +" + own + rb"(?::.*)?\n", b"", cuts.apply(root.source, cut))
    text = re.sub(rb"(?m)^([ \t]*(?:using|import) .*?)(?:" + own + rb", *|, *" + own + rb")", rb"\1", text)
    return re.sub(rb"(?<![\w.])(?:Main\.)?" + re.escape(wanted) + rb"\.(?=[\w@])", b"", text)
