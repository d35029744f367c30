"""What a write-up says of one change: its details, and the definitions or the commit behind it."""

import re
from collections.abc import Iterator

from harness.bisect.answers import Answers, Change
from harness.report import bisect, explanation
from harness.report.markdown import code, fenced, sentence, words
from harness.results.explanation import AddedTest, ExplainedCommit, Explanation

_JULIAS_ISSUES = "https://github.com/JuliaLang/julia/issues"


def _link(text: str, address: str | None) -> str:
    is_plain = address and re.fullmatch(r"https://[\w./#-]+", address)
    return f"[{text}]({address})" if is_plain else text


def _commit(commit: ExplainedCommit) -> str:
    about = [words(commit.date)]
    if commit.pull_request:
        address = commit.link and commit.link.replace(f"/commit/{commit.hash}", f"/pull/{commit.pull_request}")
        about.append(_link(f"pull request {commit.pull_request}", address))
    if commit.merged_by:
        about.append(f"merged by {code(commit.merged_by[:10])}")
    heading = f"{_link(code(commit.hash[:10]), commit.link)} {code(commit.subject)} ({', '.join(about)})"
    if commit.files:
        return f"- {heading}: {code(explanation.files_of(commit))}"
    return f"- {heading}"


def _added_test(test: AddedTest) -> str:
    line = f"- {code(f'{test.file}:{test.line}')} {code(explanation.first_line(test))}"
    for number in test.issues:
        line += f", [issue {number}]({_JULIAS_ISSUES}/{number})"
    return line


def _explained(found: Explanation) -> Iterator[str]:
    yield sentence(explanation.summary(found))
    for one in found.definitions:
        yield f"{_link(code(explanation.place(one)), one.link)} ({_link('history', one.history)})"
        yield fenced("\n".join(explanation.diff_of(one)), "diff")
    if found.commits:
        yield f"{explanation.commits_heading(found)}:"
        yield "\n".join(map(_commit, found.commits))
        for commit in found.commits:
            if commit.diff:
                yield fenced("\n".join(explanation.diff_of(commit)), "diff")
    if found.suspects:
        yield f"{explanation.SUSPECTS}:"
        yield "\n".join(f"- {_link(code(explanation.place(one)), one.link)}" for one in found.suspects)
    if found.tests:
        yield f"{explanation.TESTS}:"
        yield "\n".join(map(_added_test, found.tests))
    # Advice on jlrepro's options is for whoever ran it, and the stopgap is a file on their machine.
    yield from (sentence(note) for note in found.notes if not re.search(r"--explain|stopgap", note))


def blocks(answers: Answers, change: Change, titles: dict[str, str]) -> list[str]:
    """Empty if there is no more to say than the answer does."""
    details = bisect.details(answers, change, titles, advises=False)
    rest = [line for line in details if line != change.compare and not line.startswith("This is across")]
    found = [fenced("\n".join(rest))] if rest else []
    if change.explanation:
        found += _explained(change.explanation)
    if change.compare in details and change.compare:
        found.append(_link("All changes between the two", change.compare))
    ends = f"{change.before[:10]} to {change.after[:10]}"
    subject = f"{answers.subject} " if answers.axis in ("julia", "package") else ""
    return [f"### {words(f'From {subject}{ends}')}", *found] if found else []
