"""The script whose output is being read: its place, and what its text tells."""

import re
from functools import cached_property

from harness.base import lazy
from harness.verdict import blanking

_COMMENT_OR_STRING = lazy.pattern(r'(?s)#=.*?=#|#[^\n]*|""".*?"""|"(?:[^"\\\n]|\\.)*"')
_READS_STDIN = lazy.pattern(
    r"(?<![\w.])(?:Base\.)?(?:(?:readlines?|eachline)\(\s*(?:\)|;|keep\b)|prompt\(|getpass\()"
    r"|\b(?:read\w*!?|eachline|eof|peek|deserialize)\(\s*(?:Base\.)?stdin\b"
)
# "Press enter to go on" needs no answer.
_PAUSE = lazy.pattern(r"(?:^|(?<=;))[ \t]*readline\((?:stdin)?\)[ \t]*(?:;|\r?$)", re.MULTILINE)
_ANS = lazy.pattern(r"(?<![\w.:])ans(?![\w!])")
# As a variable or a parameter of the script's own.
_SETS_ANS = lazy.pattern(r"\bans\b(?:[\w, )]*(?:=(?!=)| in |->)|::)|\b(?:function|do) .*\bans\b")


def without_comments(text: str) -> str:
    """Its lines keep their numbers."""
    return _COMMENT_OR_STRING.sub(lambda found: _blank(found[0]) if found[0].startswith("#") else found[0], text)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


class ScriptSource:
    def __init__(
        self,
        name: str,
        text: str = "",
        included: str = "",
        folders: tuple[str, ...] = (),
        *,
        at_the_repl: bool = False,
        files: tuple[str, ...] = (),
        checkouts: tuple[str, ...] = (),
    ) -> None:
        """`name` and `files` are relative to the working folder. `folders` are the ways in which Julia writes that
        folder. `checkouts` has the names of the folders that hold copies of the user's packages."""
        self.name = name
        self.file_name = re.split(r"[/\\]", name)[-1]
        self._text = text
        self._included = included
        self._folders = folders
        self._files = (name, *files)
        self._checkouts = checkouts
        self._at_the_repl = at_the_repl

    def local(self, output: str) -> str:
        """With the paths of the script and its files made relative."""
        for folder in self._folders:
            output = output.replace(folder, "")
        return output

    def for_match(self, output: str, pattern: str) -> str:
        """Without the names of the user's files."""
        output = self.local(output)
        for checkout in self._checkouts:
            output = blanking.without_files_in(output, pattern, checkout)
        return blanking.without_file_names(output, pattern, self._files)

    @cached_property
    def _code(self) -> str:
        """Without comments, and with its strings emptied. Its lines keep their numbers."""
        return _COMMENT_OR_STRING.sub(lambda found: f'""{_blank(found[0])}', without_comments(self._text))

    def mentions(self, name: str) -> bool:
        return _has_word(f"{self._text}\n{self._included}", name)

    def qualifies(self, name: str) -> bool:
        return re.search(rf"\.{re.escape(name)}(?![\w!])", f"{self._text}\n{self._included}") is not None

    def defines(self, function: str) -> bool:
        name = re.escape(function)
        definition = rf"\bfunction +{name}\(|(?<![\w!.]){name}\([^\n]{{0,200}}?\) *=(?!=)"
        return re.search(definition, f"{self._text}\n{self._included}") is not None

    def binds(self, name: str) -> bool:
        """As a variable, a parameter, a function or a type."""
        word = rf"(?<![\w!.]){re.escape(name)}(?![\w!])"
        keywords = "function|macro|struct|type|module|const|local|global|for"
        binding = rf"\b(?:{keywords}) +{word}|{word}[\w, ]*=(?![=>])|{word}::|where[ {{]+{word}"
        return self.defines(name) or re.search(binding, f"{self._code}\n{self._included}") is not None

    def has_on(self, lines: list[int], name: str) -> bool:
        every = self._text.split("\n")
        return any(_has_word(every[number - 1], name) for number in lines if 0 < number <= len(every))

    @cached_property
    def reads_stdin_at(self) -> int | None:
        """The first line that waits for an answer, in a script that does not supply one itself."""
        if "redirect_std" in self._code:
            return None
        return _first_line_with(_READS_STDIN, _PAUSE.sub("", self._code))

    @cached_property
    def reads_ans_at(self) -> int | None:
        """The first line that takes `ans` for the last value, where nothing sets it to that."""
        if self._at_the_repl or _SETS_ANS.search(self._code):
            return None
        return _first_line_with(_ANS, self._code)


def _has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w!]){re.escape(word)}(?![\w!])", text) is not None


def _first_line_with(pattern: re.Pattern[str], code: str) -> int | None:
    found = pattern.search(code)
    return code.count("\n", 0, found.start()) + 1 if found else None
