"""The names that code defines and uses, and the libraries that have those which it leaves open.

This goes by the look of the text. A name that is wrongly taken for open costs only a needless `using`.
"""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from harness.intake import packages, syntax

_NAME = r"[^\W\d][\w!\u2032]{0,80}"
_USED = re.compile(rf"(?<![\w.!])(?<!(?<![:<>\w)\]]):)(?:@?{_NAME}|[\u22c5\u00d7])")
_BUILT_IN = {"ccall", "cglobal", "new", "include", "eval", "true", "false", "break", "continue", "baremodule", "ans"}
_STRING_MACRO = re.compile(rf'(?<![\w.])({_NAME})""')
_INTERPOLATED = re.compile(rf"\$\(?({_NAME})")
_LEAD = r"(?:^|;|\s)(?:(?:const|global|local) +)?"
_DEFINITIONS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:function|struct|module|baremodule|type|@enum) +({_NAME})",
        rf"{_LEAD}({_NAME})(?:\{{.{{0,80}}\}})?\(.{{0,300}}\)(?:::\S+)?(?: where .{{1,80}}?)? *=(?![=>])",
        rf"{_LEAD}\(?((?:{_NAME}(?:::[^\s,=]+)?, *){{0,20}}{_NAME})\)?(?:\{{[^=]{{0,80}}\}}|::[^\s=]+)? *=(?![=>])",
        r"\b(?:using|import) ([^;]{1,300})",
    )
]
_LOCALS = re.compile(
    rf"\b(?:for|do|catch|where|@enum) [^\n]{{0,120}}|\bfunction[^\n]{{0,300}}|[^\n]{{0,60}}->|{_NAME}(?=::| *<:)"
    r"|\([^\n]{0,300}\)(?: where .{1,80}?)? *=(?![=>])"
)
_CHANGED = re.compile(rf"^({_NAME})(?:[.\[].{{0,200}}?)? *[-+*/.]?=(?!=)|!\(({_NAME})|\b(?:\w+\.)+\S+\(.*::({_NAME})")


@functools.cache
def _exports() -> dict[str, str]:
    found: dict[str, str] = {}
    for line in Path(__file__).with_name("exports.txt").read_text("utf-8").splitlines():
        library, _, names = line.partition(": ")
        found |= dict.fromkeys(names.split(), library)
    return found


def _bare_lines(code: str) -> list[str]:
    return [syntax.bare(line) for line in re.sub(r'(?s)""".*?"""|#=.*?=#', '""', code).split("\n")]


def used(code: str) -> set[str]:
    text = re.sub(rf"\bmacro +{_NAME}", "", "\n".join(_bare_lines(code)))
    macros = {f"@{name}_str" for name in _STRING_MACRO.findall(text)}
    return {*_USED.findall(text), *_INTERPOLATED.findall(code), *macros} - syntax.KEYWORDS - _BUILT_IN


def defined(code: str) -> set[str]:
    """At any depth."""
    found: set[str] = set()
    for line in _bare_lines(code):
        found.update(f"@{name}" for name in re.findall(rf"\bmacro +({_NAME})", line))
        for pattern in _DEFINITIONS:
            for names in pattern.findall(line):
                found.update(re.findall(rf"(?<!:)@?\b{_NAME}", names))
    return found


def provided(statement: str) -> set[str]:
    """The globals that it defines or changes, and the types that it adds a method for."""
    first = next((line for line in _bare_lines(statement) if line.strip('"')), "")
    is_transparent = re.match(r"(?:@\w+ +)?(?:begin|if|try|module)\b", first)
    changed = {found[found.lastindex or 1] for found in _CHANGED.finditer(first)}
    extended = re.findall(rf"::(?:Type\{{(?:<:)?)?({_NAME})", first) if is_a_definition(statement) else []
    variables = re.findall(rf"(?:^|[{{,]) *({_NAME})", first.partition(" where ")[2])
    own = {*changed, *extended}.difference(_exports(), variables)
    if is_a_definition(statement):  # its arguments are not globals
        first = re.sub(r"\(.*", "() =", first)
    return defined(statement if is_transparent else first) | own


def is_a_definition(statement: str) -> bool:
    first = next((line for line in _bare_lines(statement) if line.strip('"')), "")
    first = re.sub(r"^(?:[\w.]*@[\w.]+ +(?::\w+ +)*)+", "", first)
    if re.match(r"(?:function|macro|(?:mutable )?struct|(?:abstract|primitive) type|(?:bare)?module)\b", first):
        return True
    return bool(re.match(r"[^\s=]+\(.{0,300}\)(?:::\S+)?(?: where .{1,80}?)? *=(?![=>])[^;]*$", first))


def left_open(code: str) -> list[str]:
    """Those that neither the code nor Base seems to define."""
    text = "\n".join(_bare_lines(code))
    local = set()
    for part in _LOCALS.findall(text):
        local.update(re.findall(rf"(?<![:\w]){_NAME}(?![\w!(.{{])", part))
    return sorted(name for name in used(code) - defined(code) - local if not is_of_base(name))


def library_of(name: str, code: str) -> str | None:
    """The standard library to load for it."""
    if name in packages.STANDARD:
        return None if name in ("Base", "Core", "Main") else name
    if name == "@spawn" and re.search(r"addprocs|@everywhere|Distributed", code):
        return "Distributed"
    library = _exports().get(name)
    return None if library == "Base" else library


def is_exported(name: str) -> bool:
    return name in _exports()


def is_of_base(name: str) -> bool:
    return _exports().get(name) == "Base"


def is_a_qualifier(name: str, code: str) -> bool:
    """As `Name` is in `Name.f(x)`."""
    return len(name) > 2 and name[0].isupper() and re.search(rf"(?<![\w.]){name}\.@?\w", code) is not None


def is_called(name: str, code: str) -> bool:
    return name.startswith("@") or re.search(rf"(?<![\w.]){re.escape(name)}\.?[({{]", code) is not None


def loaded(code: str) -> set[str]:
    """The modules whose exports it takes whole."""
    lists = re.findall(r"(?m)\busing +([\w., ]+?) *(?:;|$)", "\n".join(_bare_lines(code)).replace(",\n", ", "))
    return {name.strip().rpartition(".")[2] for names in lists for name in names.split(",")}


def with_using(code: str, modules: Iterable[str]) -> str:
    lacking = [module for module in dict.fromkeys(modules) if module.rpartition(".")[2] not in loaded(code)]
    return f"using {', '.join(lacking)}\n{code}" if lacking else code
