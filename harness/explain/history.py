"""Where a definition is in Julia's repository, and which commits touched it."""

import re
from collections.abc import Sequence

from harness.base.forges import on_github
from harness.explain.differences import Difference
from harness.explain.shipped import ShippedStatement
from harness.julia.model import Julia
from harness.matrix import versions
from harness.packages.repository import Repository
from harness.results.explanation import ExplainedCommit

UPSTREAM = "https://github.com/JuliaLang/julia"
# These have repositories of their own, from the Julia given here. Julia's has only the commit that it takes of each.
_APART = {
    **dict.fromkeys(
        ("ArgTools", "Downloads", "LibCURL", "NetworkOptions", "Pkg", "Statistics", "SuiteSparse", "Tar"), "1"
    ),
    "SHA": "1.8",
    "SparseArrays": "1.8",
    "DelimitedFiles": "1.9",
    "LinearAlgebra": "1.12",
    **dict.fromkeys(("Distributed", "JuliaSyntaxHighlighting", "LazyArtifacts", "StyledStrings"), "1.11"),
}


def revision(julia: Julia) -> str:
    if re.fullmatch("[0-9a-f]{40}", julia.commit):
        return julia.commit
    return f"v{julia.version}"


def _pin_of(statement: ShippedStatement, julia: Julia) -> str | None:
    is_apart = statement.library in _APART and versions.at_least(julia.version, _APART[statement.library or ""])
    return f"stdlib/{statement.library}.version" if is_apart else None


def links(statement: ShippedStatement, julia: Julia) -> tuple[str, str]:
    """To its lines, and to their history."""
    if pin := _pin_of(statement, julia):
        return f"{UPSTREAM}/blob/{revision(julia)}/{pin}", f"{UPSTREAM}/commits/{revision(julia)}/{pin}"
    place = f"{revision(julia)}/{statement.file}#L{statement.line}-L{statement.last_line}"
    return f"{UPSTREAM}/blob/{place}", f"{UPSTREAM}/blame/{place}"


def pull_request(subject: str) -> int | None:
    """As GitHub names it in a merge or a squashed commit."""
    found = re.search(r"^Merge pull request #(\d{1,7})|\(#(\d{1,7})\)\s*$", subject)
    return int(found[1] or found[2]) if found else None


def described(git: Repository, commit: str, address: str) -> ExplainedCommit:
    date, subject, files = git.about(commit)
    page = on_github(address)
    link = f"{page}/commit/{commit}" if page else None
    return ExplainedCommit(commit, subject, date, files, pull_request(subject), link)


def touching(
    git: Repository, before: Julia, after: Julia, changed: Sequence[Difference]
) -> list[ExplainedCommit] | None:
    """The differences are the earlier build's. None if the repository lacks one of the builds."""
    git.update()
    start, end = (git.known(revision(julia)) or git.known(f"v{julia.version}") for julia in (before, after))
    if start is None or end is None:
        return None
    found: list[str] = []
    files = {one.statement.file for one in changed if not _pin_of(one.statement, after)}
    git.prefetch(f"{start}..{end}", sorted(files))
    for difference in changed:
        statement = difference.statement
        if pin := _pin_of(statement, after):
            found += git.changing(f"{start}..{end}", "--", pin)
        elif difference.other:
            found += git.changing(f"{start}..{end}", f"-L{statement.line},{statement.last_line}:{statement.file}")
        else:
            found += git.changing(f"{start}..{end}", "-S" + statement.text.partition("\n")[0], "--", statement.file)
    return [described(git, commit, UPSTREAM) for commit in dict.fromkeys(found)]
