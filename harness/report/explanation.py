"""What `--explain` found, as lines of text. What is confirmed and what is suspected never share a list."""

from collections.abc import Iterator

from harness.base.text import command_line, listed, one_line, plural, printable
from harness.results.explanation import AddedTest, Condition, Definition, ExplainedCommit, Explanation

SUSPECTS = "Suspects, by their likeness to the script and its failure. No run confirms them"
TESTS = "Added tests that resemble the script"
STOPGAP = "A stopgap, which was run with this script alone and may break others"
_MAX_DIFF, _MAX_FILES = 60, 8
_REVERSE = {
    "holds": "The other way round, it holds too.",
    "fails": "The other way round, they alone do not change the verdict.",
    "unjudged": "The other way round, the run fails in another way.",
}


def summary(explanation: Explanation) -> str:
    return one_line(f"{explanation.summary} {_REVERSE.get(explanation.reverse, '')}", 800)


def headline(explanation: Explanation) -> str:
    lead = "Confirmed" if explanation.confirmed else "Not confirmed"
    return f"{lead}, after {plural(explanation.runs, 'more run')}. {summary(explanation)}"


def place(definition: Definition) -> str:
    change = "" if definition.change == "changed" else f" ({definition.change})"
    return one_line(f"{definition.file}:{definition.line} {definition.name}{change}")


def diff_of(changed: Definition | ExplainedCommit) -> list[str]:
    lines = printable(changed.diff).split("\n")
    if len(lines) <= _MAX_DIFF:
        return lines
    return [*lines[:_MAX_DIFF], f"... and {len(lines) - _MAX_DIFF} more lines"]


def commits_heading(explanation: Explanation) -> str:
    if explanation.definitions:
        return "Commits that touch them"
    return "Commit" if explanation.confirmed else "Commits that may have it"


def about(commit: ExplainedCommit) -> str:
    number = f", pull request #{commit.pull_request}" if commit.pull_request else ""
    merge = f", merged by {commit.merged_by[:10]}" if commit.merged_by else ""
    return f"{commit.date}{number}{merge}"


def files_of(commit: ExplainedCommit) -> str:
    return one_line(listed(commit.files, _MAX_FILES), 1000)


def first_line(test: AddedTest) -> str:
    return one_line(test.text.strip().partition("\n")[0], 100)


def loading(patch: str) -> str:
    return command_line(["julia", "--load", patch, "..."])


def about_conditions(conditions: list[Condition]) -> Iterator[str]:
    def flags_with(verdict: str) -> list[str]:
        return [f"`{' '.join(one.flags)}`" for one in conditions if one.verdict == verdict]

    if hiding := flags_with("clean"):
        yield f"It does not show with {' or '.join(hiding)}. A workaround: start Julia with {hiding[0]}."
    if showing := flags_with("reproduced"):
        yield f"It still shows with {', '.join(showing)}."
    if unclear := flags_with("other"):
        yield f"With {' or '.join(unclear)}, runs cannot tell: the script neither passes nor shows this bug."


def lines(explanation: Explanation) -> list[str]:
    found = [headline(explanation)]
    for definition in explanation.definitions:
        found += ["", place(definition)]
        found += [f"  {line}" for line in diff_of(definition)]
        found += [f"  {link}" for link in (definition.link, definition.history) if link]
    if explanation.commits:
        found += ["", f"{commits_heading(explanation)}:"]
    for commit in explanation.commits:
        found.append(f"  {commit.hash[:10]} {one_line(commit.subject)} ({about(commit)})")
        found += [f"    {text}" for text in (files_of(commit), commit.link) if text]
    if explanation.suspects:
        found += ["", f"{SUSPECTS}:"]
        found += [f"  {place(suspect)}" for suspect in explanation.suspects]
    if explanation.tests:
        found += ["", f"{TESTS}:"]
    for test in explanation.tests:
        issues = f" (issue {', '.join(map(str, test.issues))})" if test.issues else ""
        found.append(f"  {test.file}:{test.line}{issues}: {first_line(test)}")
    if explanation.conditions:
        found += ["", *about_conditions(explanation.conditions)]
    if explanation.patch:
        found += ["", f"{STOPGAP}: {loading(explanation.patch)}"]
    if explanation.notes:
        found.append("")
        found += [one_line(note, 600) for note in explanation.notes]
    return found
