"""The Julia sources that come with a binary, as top-level statements."""

import functools
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import Untestable
from harness.base.text import one_line
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Julia
from harness.matrix.projects import Project, project_in
from harness.process.model import Command
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.verdict.source import without_comments

_MODULES, _DEFINITIONS = (Path(__file__).with_name(name) for name in ("modules.jl", "definitions.jl"))
_GENERATED = re.compile(
    r"_h\.jl$|_constants\.jl$|/version_git\.jl$|/userimg\.jl$|_jll/|/precompile\.jl$|^base/boot\.jl$"
)
_OLD_COMPILER = "base/compiler/compiler.jl"
C_FUNCTION = re.compile(r"(?:(?:ccall|cglobal)\(\s*:|@ccall\s+)(jl_\w+)")
_LIBRARY = re.compile(r"stdlib/(\w+)/")


class ShippedStatement(NamedTuple):
    file: str
    """As in Julia's repository."""
    module: str
    """Its full name. That of a standard library's begins with the library."""
    line: int
    text: str
    kind: str
    name: str
    signature: str
    content: str
    """A hash of its syntax."""

    @property
    def library(self) -> str | None:
        return library_of(self.file)

    @property
    def bare_name(self) -> str:
        """`==` for `Base.:(==)`."""
        return self.name.rpartition(".")[2].removeprefix(":").strip("()")

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def is_of_the_compiler(self) -> bool:
        return self.module.startswith(("Core.Compiler", "Compiler", "Base.Compiler"))


def library_of(file: str) -> str | None:
    found = _LIBRARY.match(file)
    return found[1] if found else None


class Shipped:
    def __init__(self, julia: Julia) -> None:
        self.julia = julia
        share = (julia.prefix / "share" / "julia").resolve()
        roots = {name: share / name for name in ("base", "Compiler", "test")}
        roots |= {f"stdlib/{folder.name}": folder for folder in sorted(share.glob("stdlib/v*/*"))}
        self._roots = {name: root for name, root in roots.items() if root.is_dir()}
        if "base" not in self._roots:
            raise Untestable(f"Julia {julia.version} has no sources in {share}", "Use a build that has them.")
        every = {}
        for name, root in self._roots.items():
            for file in sorted(root.rglob("*.jl")):
                if file.is_file():
                    every[f"{name}/{file.relative_to(root).as_posix()}"] = file
        self.tests = {name: file for name, file in every.items() if re.match(r"(?:stdlib/\w+/|Compiler/)?test/", name)}
        self.sources: dict[str, Path] = {}
        for name, file in every.items():
            if re.match(r"base/|(?:stdlib/\w+|Compiler)/src/", name) and not _GENERATED.search(name):
                self.sources[name] = file

    @property
    def libraries(self) -> set[str]:
        return {name.removeprefix("stdlib/") for name in self._roots if name.startswith("stdlib/")}

    @functools.cached_property
    def c_functions(self) -> set[str]:
        """Those of Julia's runtime that its sources call."""
        return {found for name in self.sources for found in C_FUNCTION.findall(self.text(name))}

    def project_of(self, library: str) -> Project:
        return project_in(self._roots[f"stdlib/{library}"]) or Project()

    def text(self, name: str) -> str:
        file = self.sources.get(name) or self.tests.get(name)
        return file.read_text("utf-8", "replace") if file else ""

    def statements(self, names: Collection[str], parser: Julia, engine: Engine, step: Step) -> list[ShippedStatement]:
        """Of these files. Both builds have one `parser`, so that its hashes can be compared."""
        libraries = set(map(library_of, names)) - {None}
        including = {name for name in self.sources if library_of(name) in libraries and "include(" in self.text(name)}
        wanted = [name for name in self.sources if name in names or name in including]
        with engine.store.scratch() as scratch:
            (scratch / "files").write_bytes("".join(f"{self.sources[name]}\n" for name in wanted).encode())
            _run(parser, [_DEFINITIONS, scratch / "files", scratch / "found"], scratch, engine, step)
            rows = [line.split("\t") for line in (scratch / "found").read_text("utf-8").split("\n") if line]
            homes = _modules_of_base(_run(self.julia, [_MODULES], scratch, engine, step))
        data = [self.sources[name].read_bytes() for name in wanted]
        found = []
        for number, inner, start, end, kind, name, signature, content in rows:
            source = data[int(number)]
            text = _without_last_comments(source[int(start) : int(end)].decode(errors="replace"))
            line = source.count(b"\n", 0, int(start)) + 1
            found.append(ShippedStatement(wanted[int(number)], inner, line, text, kind, name, signature, content))
        homes |= _modules_of_libraries(found)
        placed = []
        for statement in found:
            if statement.file in names and statement.kind != "include":
                home = homes.get(statement.file, _usual_module(statement.file))
                placed.append(statement._replace(module=_joined(home, statement.module)))
        # Before Julia 1.12, the compiler has its own copy of the first files of Base.
        shared = {f"base/{name}" for name in re.findall(r'(?m)^include\("(\w+\.jl)"\)', self.text(_OLD_COMPILER))}
        copies = [one._replace(module="Core.Compiler") for one in placed if one.file in shared and one.module == "Base"]
        return placed + copies


def _run(julia: Julia, words: list[Path], scratch: Path, engine: Engine, step: Step) -> str:
    env = isolated(engine.settings.inherited, scratch, julia.bundled_depots)
    code, output = step.run(Command.of([julia.executable, *QUIET_FLAGS, "-O0", *words], env, scratch))
    if code != 0:
        raise Untestable(f"Julia {julia.version} cannot list its definitions: {one_line(output, 200)}")
    return output


def _without_last_comments(text: str) -> str:
    """The parser takes in those above the next statement."""
    lines = text.rstrip().split("\n")
    code = "\n".join(lines[: without_comments(text).rstrip().count("\n") + 1])
    return code if code.count("#=") == code.count("=#") else "\n".join(lines)


def _joined(home: str, inner: str) -> str:
    """Base.jl, a compiler's first file and a library's each open the module that they are said to be in."""
    first, _, rest = inner.partition(".")
    if first == home.rpartition(".")[2]:
        inner = rest
    return f"{home}.{inner}" if inner else home


def _usual_module(file: str) -> str:
    """Before Julia 1.12, Base does not list the compiler's files."""
    if file.startswith(("base/compiler/", "Compiler/")):
        return "Core.Compiler"
    return library_of(file) or "Base"


def _modules_of_base(output: str) -> dict[str, str]:
    homes: dict[str, str] = {}
    for module, path in re.findall(r"jlrepro-module\|(.*?)\|([^\r\n]*)", output):
        inner = re.fullmatch(r".*/((?:base|Compiler/src)/.*)", posixpath.normpath("/" + path.replace("\\", "/")))
        module = re.sub(r"^(?:Main\.)?(?:Base\.)?Compiler\b", "Core.Compiler", module.removeprefix("Main."))
        if inner and "/stdlib/" not in path and module != "Main":
            homes.setdefault(inner[1], module)
    return homes


def _modules_of_libraries(found: list[ShippedStatement]) -> dict[str, str]:
    """By following each one's `include`s, since most are not in the system image."""
    includes = [statement for statement in found if statement.kind == "include" and statement.library]
    homes = {f"stdlib/{one.library}/src/{one.library}.jl": one.library or "" for one in includes}
    files = list(homes)
    for file in files:
        for include in includes:
            included = posixpath.normpath(posixpath.join(posixpath.dirname(file), include.name))
            if include.file == file and included not in homes:
                homes[included] = _joined(homes[file], include.module)
                files.append(included)
    return homes
