"""The public forges. An address that a stranger gives is fetched only from these."""

import re

HOSTS = ("github.com", "gitlab.com", "codeberg.org", "bitbucket.org", "git.sr.ht")
HOST_PATTERN = "|".join(map(re.escape, HOSTS))


def is_public(address: str) -> bool:
    """Whether it is a repository's plain https address there: no login, port, query or `..`."""
    pattern = rf"https://(?:www\.)?(?:{HOST_PATTERN})(?:/[\w~-][\w.~-]*){{2,20}}/?"
    return re.fullmatch(pattern, address, re.ASCII) is not None


def on_github(address: str) -> str | None:
    """The web page of a repository that is there."""
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", address)
    return f"https://github.com/{found[1]}" if found else None
