"""The public forges. An address that a stranger gives is fetched only from these."""

import re

HOSTS = ("github.com", "gitlab.com", "codeberg.org", "bitbucket.org", "git.sr.ht")
HOST_PATTERN = "|".join(map(re.escape, HOSTS))


def is_public(address: str) -> bool:
    """Whether it is a repository's plain https address there: no login, port, query or `..`."""
    return (
        re.fullmatch(rf"https://(?:www\.)?(?:{HOST_PATTERN})(?:/[\w~-][\w.~-]*){{2,20}}/?", address, re.A) is not None
    )
