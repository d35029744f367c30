"""The exceptions that tell of a broken script, a failed download or a limit of the machine, and not of a bug."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from harness.base import lazy
from harness.verdict.reports import Thrown, is_the_scripts
from harness.verdict.source import ScriptSource

FlawKind = Literal["typo", "lack", "file", "download", "limit"]
"""A typo failed for the reporter too. What is lacking here, such as a file, they had."""

REPL_REMEDY = "give --repl, or declare 'host: repl'"
# What InteractiveUtils and the prompt define.
_OF_THE_REPL = lazy.pattern(
    r"@(?:code_\w+|which|edit|less|functionloc|time_imports|trace_compile|trace_dispatch)|code_(?:warntype|llvm|native)"
    r"|ans|err|InteractiveUtils|versioninfo|subtypes|supertypes|methodswith|varinfo|apropos|peakflops|clipboard|less|edit"
)
_UNDEFINED = lazy.pattern(r"UndefVarError(?:: `?(?P<name>[^\s`]+)`? not defined|\(:?(?P<symbol>[^\s,)]+)|\s*$)")
# These throw on behalf of their caller.
_LOOK_UP = lazy.pattern(r"getproperty|getglobal|eval|_?include|include_string|invoke_?latest|exec_options|_start")
_DOWNLOAD = lazy.pattern(
    r"RequestError|Unable to automatically (?:download/)?install|while requesting https?:|^DNSError|ConnectError"
    r"|[Ff]ailed to (?:clone|fetch) from|^GitError\(Code:\w+, Class:(?:Net|HTTP|SSL|SSH|OS)(?!.*No such file)"
    r"|could not download"
    r"|^failed process: .*?`\S*(?:curl|wget|git (?:-\S+ )*(?:clone|fetch|pull|ls-remote))\b"
)
_LIMIT = lazy.pattern(
    r"(?:SystemError|IOError)\b.*(File too large|Too many open files|quota exceeded|No space left on device"
    r"|Resource temporarily unavailable|Cannot allocate memory)",
    re.IGNORECASE,
)
_PACKAGE = lazy.pattern(r"ArgumentError: Package (\w+) not found in current path")


class Flaw(NamedTuple):
    kind: FlawKind
    remedy: str
    may_be_new: bool = False
    """The script uses a name, a syntax or a library that a later version may have."""


_NO_PROGRAM = r"IOError: could not spawn|failed process: .*ProcessExited\(12[67]\)"
_NO_LIBRARY = r"(?:error compiling \S+ )?could not load (?:library|symbol)"
_NO_PACKAGE = (
    r"ArgumentError: Package \w+ .*(?:does not seem to be installed|not found)"
    r"|The following package names could not be resolved|expected package .* to be registered"
)
_NO_FILE = (
    r".*(?:No such file|not a file: )|could not open file"
    r"|SystemError\b.*opening file|IOError: .*\((?:ENOENT|EACCES|ENOTDIR)\)"
    r"|ArgumentError: .*(?:not a (?:valid )?(?:file|directory)|[Nn]o (?:such )?file)"
    r"|ArgumentError: .*(?:file|path|\.\w+\b).* does(?:n't| not) exist"
)
_MISSING = {
    _NO_PROGRAM: Flaw("lack", "a program that it runs is missing"),
    _NO_LIBRARY: Flaw("lack", "a library that it calls is missing"),
    _NO_PACKAGE: Flaw("lack", "a package that it uses is missing: declare it under 'packages'"),
    _NO_FILE: Flaw("file", "a file that it needs is missing: put it beside the script, and list it under 'files'"),
    # Before Julia 1.11, @test_throws shows only the type.
    r"(?:SystemError|Base\.IOError)$": Flaw("lack", "a file or a program that it needs seems to be missing"),
}


def flaw_of(thrown: Thrown, source: ScriptSource, soft_scoped: Collection[str]) -> Flaw | None:
    """`soft_scoped` are the globals that Julia warned it would not assign to, as the REPL would have."""
    line = thrown.message.partition("\n")[0]
    if _DOWNLOAD.search(line):
        return Flaw("download", "a download failed")
    if limit := _LIMIT.match(line):
        return Flaw("limit", f"the run reached a limit of this machine ({limit[1].lower()})")
    if package := _PACKAGE.match(line):
        remedy = f"declare {package[1]} under 'packages', or give --package {package[1]}=VERSION"
        return Flaw("lack", remedy, may_be_new=True)
    for pattern, flaw in _MISSING.items():
        if re.match(pattern, line):
            return flaw
    if _is_a_syntax_error(thrown):
        return Flaw("typo", "the script's own syntax is at fault", may_be_new=True)
    if undefined := _UNDEFINED.match(line):
        return _undefined(undefined["name"] or undefined["symbol"], thrown, source, soft_scoped)
    return _lack_of_input(thrown, source) or _lack_of_the_repl(thrown, source, soft_scoped)


def tells_of_a_missing_file(line: str) -> bool:
    """As other programs do, such as `cat: data.txt: No such file or directory`."""
    return re.match(r"\S+: .*No such file or directory", line) is not None


def own_words(thrown: Thrown) -> str:
    """A ParseError quotes the script, whose text is no part of its message."""
    if "ParseError:\n" not in thrown.message:
        return thrown.message
    kept = re.findall(r"(?m)^.*ParseError:$|^ *# Error @.*|(?<=\u2500\u2500 ).*", thrown.message)
    return "\n".join(kept)


def _is_a_syntax_error(thrown: Thrown) -> bool:
    """In the script itself: not in a package, nor in a text that the script hands to the parser."""
    if place := re.match(r"(?:[\w.]+\.)?ParseError:\s+# Error @ (.*?):\d+", thrown.message):
        return is_the_scripts(place[1]) and place[1] != "none"
    placed = [frame for frame in thrown.frames if frame.file]
    return thrown.message.startswith("syntax: ") and all(frame.is_the_scripts for frame in placed[:1])


def _undefined(name: str | None, thrown: Thrown, source: ScriptSource, soft_scoped: Collection[str]) -> Flaw | None:
    if name is None:  # before Julia 1.11, @test_throws shows only the type
        return Flaw("typo", "the script uses a name that is not defined")
    if not _is_used_by_the_script(name, thrown, source):
        return None
    if _OF_THE_REPL.fullmatch(name):
        return Flaw("lack", f"only the REPL defines {name}: {REPL_REMEDY}")
    if name in soft_scoped:
        return _soft_scope(name)
    return Flaw("typo", f"the script uses {name}, which nothing defines", may_be_new=not source.binds(name))


def _is_used_by_the_script(name: str, thrown: Thrown, source: ScriptSource) -> bool:
    """An undefined name in Base or in a package is that code's bug."""
    for frame in thrown.frames:
        if frame.could_be_anyones:
            return _may_be_the_scripts(name, thrown, source)
        if frame.is_the_scripts:
            return True
        if frame.function.startswith("deserialize"):  # a worker was sent what only the first process defines
            return True
        if frame.function in ("macro expansion", "top-level scope"):  # a macro's code, or the script's that it wraps
            if not _may_be_the_scripts(name, thrown, source):
                return False
        elif not _LOOK_UP.fullmatch(frame.function):
            return _was_handed_the_scripts_code(thrown, source) and _may_be_the_scripts(name, thrown, source)
    top_level = re.search(r"in expression starting at (.*):\d+", thrown.after)
    return is_the_scripts(top_level[1]) if top_level else source.mentions(name)


def _was_handed_the_scripts_code(thrown: Thrown, source: ScriptSource) -> bool:
    """Up to Julia 1.10, a small function that is inlined into one such as `map` can leave no frame."""
    arguments = next((frame.arguments for frame in thrown.frames if frame.arguments), "")
    has_a_closure = re.search(r'(?:(?<![\w.])|Main\.)var"#', arguments) is not None
    return has_a_closure or any(source.defines(name) for name in re.findall(r"typeof\(([\w!]+)\)", arguments))


def _may_be_the_scripts(name: str, thrown: Thrown, source: ScriptSource) -> bool:
    """From Julia 1.11 the message names the module, and a script reaches into another's only as `Module.name`."""
    if re.match(r".* not defined in `(?!Main\b)", thrown.message):
        return source.qualifies(name)
    return source.mentions(name)


def _script_lines(thrown: Thrown, source: ScriptSource) -> list[int]:
    return [frame.line for frame in thrown.frames if frame.file == source.name]


def _fails_after(line: int | None, thrown: Thrown, source: ScriptSource) -> bool:
    return line is not None and max(_script_lines(thrown, source), default=line) >= line


def _lack_of_input(thrown: Thrown, source: ScriptSource) -> Flaw | None:
    if _fails_after(source.reads_stdin_at, thrown, source):
        return Flaw("lack", f"the script reads standard input on line {source.reads_stdin_at}, and a cell has none")
    if thrown.message.startswith("KeyError") and _is_of_env(thrown, source):
        return Flaw("lack", "the script reads a variable that is not set: declare it under 'env'")
    is_of_no_strings = thrown.message.startswith("BoundsError: attempt to access 0-element Vector{String}")
    if is_of_no_strings and source.has_on(_script_lines(thrown, source), "ARGS"):
        return Flaw("lack", "the script reads ARGS, and a cell has none")
    return None


def _is_of_env(thrown: Thrown, source: ScriptSource) -> bool:
    key = re.search(r'".*"', thrown.message)
    if key and thrown.frames and thrown.frames[0].could_be_anyones:
        return source.mentions(f"ENV[{key[0]}]")
    return any(re.search(r"^\.[/\\]env\.jl$", frame.file) for frame in thrown.frames[:2])


def _lack_of_the_repl(thrown: Thrown, source: ScriptSource, soft_scoped: Collection[str]) -> Flaw | None:
    if _fails_after(source.reads_ans_at, thrown, source):  # from Julia 1.10 a script has one, which is `nothing`
        return Flaw("lack", f"only the REPL sets ans: {REPL_REMEDY}")
    for name in soft_scoped:
        if source.has_on(_script_lines(thrown, source), name):
            return _soft_scope(name)
    return None


def _soft_scope(name: str) -> Flaw:
    return Flaw("lack", f"only at the REPL does its loop assign to the global {name}: {REPL_REMEDY}")
