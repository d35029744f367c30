"""What `match` must not see: names that the user chose, and that say nothing of a failure."""

import re
from collections.abc import Iterable

from harness.base import lazy

# A testset's summary: the header's columns, and the rows below it.
_SUMMARY = lazy.pattern(r"Test Summary: *\|(.*)\n((?:.* \|[ \d]*(?:No tests|None)?[ \d.m?s]*(?:\n|\Z))+)")
_RELATIVE_FILE = lazy.pattern(r"(?<![\w/\\.~-])[\w-][\w/\\.-]*+(?<=\.jl)")


def without_file_names(output: str, pattern: str, names: Iterable[str]) -> str:
    """Only a file's suffix is left, unless the pattern asks for that file. `names` are relative paths."""
    found = set()
    for path in names:
        name = _last_part(path)
        if "." in name.strip(".") and name in output and not _asks_for(pattern, name):
            found |= {path, path.replace("/", "\\"), name}
    if not found:
        return output
    spellings = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))

    def blanked(hit: re.Match[str]) -> str:
        # A pattern such as "cannot parse config" is about the message, and only ends in the name.
        before = output[max(0, hit.start() - 4) : hit.start()]
        suffix = _suffix(hit[0])
        if before.strip() and before + hit[0].removesuffix(suffix) in pattern:
            return hit[0]
        return suffix

    return re.sub(rf"(?<![\w/\\.-])(?:{spellings})(?!\w)", blanked, output)


def without_files_in(output: str, pattern: str, folder: str) -> str:
    """The same for the Julia files of a package's copy. `folder` is its name."""

    def blanked(hit: re.Match[str]) -> str:
        return hit[0] if _asks_for(pattern, _last_part(hit[0])) else ".jl"

    return re.sub(rf"{re.escape(folder)}[/\\][^\n:\"]{{0,400}}?\.jl\b", blanked, output)


def script_files_in(evidence: str) -> list[str]:
    """In stored evidence, only the script's own files have relative paths."""
    return _RELATIVE_FILE.findall(evidence)


def without_passed_testsets(output: str) -> str:
    """Their rows in Test's summaries are left empty."""
    if "Test Summary:" not in output:
        return output
    return _SUMMARY.sub(_failed_rows, output)


def _failed_rows(summary: re.Match[str]) -> str:
    # A count ends where its column's title does.
    ends = [title.end() for title in re.finditer("Fail|Error", summary[1])]
    rows = []
    for row in summary[2].split("\n"):
        counts = row.rpartition("|")[2]
        has_failed = any(counts[end - 1 : end].isdigit() for end in ends)
        rows.append(row if has_failed else "")
    return summary[0].removesuffix(summary[2]) + "\n".join(rows)


def _asks_for(pattern: str, name: str) -> bool:
    """Each trace names its Julia files, so for those it takes a line, as in `bug\\.jl:2`."""
    wanted = f"{name}:" if name.endswith(".jl") else name
    return wanted in pattern.replace("\\", "")


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _suffix(name: str) -> str:
    return name[name.rindex(".") :]
