"""Blocks that look much like Julia code, and are no reproducer."""

import re

from harness.intake.thread import Line

_DIFF = re.compile(r"diff --git |@@ -\d|(?:---|\+\+\+) [ab]/|index [0-9a-f]{7,}\.\.")
_C = re.compile(
    r"\s*(?:#(?:include|define|ifn?def|endif)\b|(?:static|void|extern|typedef|unsigned|JL_DLLEXPORT) +\w|//\s?\w"
    r"|(?:jl_\w+_t|size_t|int|char|auto|bool|Value) +\**\w+ *[=(;]|(?:if|for|while) *\(.*\) *\{$|\} else \{"
    r"|%\w+ = |define \w.*@|\w+->\w+.*;$)"
)
_TOML = re.compile(
    r"\s*(?:\[\[[\w.]+\]\]|\[(?:deps|compat|extras|targets|weakdeps|sources)\]"
    r"|(?:git-tree-sha1|julia_version|manifest_format|project_hash) = \".*"
    r"|\w+ = \"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\")$"
)
# What leads to a quotation of Julia's or a package's own source, or to a patch for it.
_QUOTES_SOURCE = re.compile(
    r"/blob/\S+#L\d|^Lines? \d+(?: to \d+)? in [0-9a-f]{7}|\b(?:base|src|stdlib)/[\w/]+\.(?:jl|c|cpp)\b"
    r"|\b(?:the (?:current )?(?:implementation|culprit|offending|relevant (?:code|lines?|method))"
    r"|(?:is|are) (?:defined|implemented)"
    r"|(?:possible|proposed|simple|potential|the) (?:fix|patch)\b|(?:comes?|coming) from|caused by th)",
    re.IGNORECASE,
)


def is_another_language(lines: list[Line]) -> bool:
    texts = [line.text for line in lines if line.text.strip()]
    if any("julia>" in text for text in texts):
        return False
    if any(_DIFF.match(text) for text in texts):
        return True
    changed = sum(bool(re.match(r"[-+](?![-+\d])", text)) for text in texts)
    if changed > 1 and all(text[0] in "-+ " for text in texts):
        return True
    is_code = any(re.match(r"\s*(?:using|function|end)\b|.*\"\"\"", text) for text in texts)
    return not is_code and any(_C.match(text) or _TOML.match(text) for text in texts)


def introduces_source(text: str) -> bool:
    return bool(_QUOTES_SOURCE.search(text[-400:]))
