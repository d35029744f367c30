"""Telling from a sandboxed run's output that it was refused something."""

import re
from collections.abc import Collection

from harness.base import lazy
from harness.base.text import one_line

REMEDY = "If you have read the code and trust it, give --no-sandbox."
_REFUSED = lazy.pattern(
    r"permission denied|operation not permitted|read-only file system|\((?:EACCES|EPERM|EROFS|EXDEV)\)"
    r"|connection refused|network is unreachable|ECONNREFUSED|ENETUNREACH|DNSError|could ?n[o']t (?:resolve|connect)"
    r"|failed to (?:connect|resolve)",
    re.IGNORECASE,
)
_UNSET = lazy.pattern(r'KeyError: key "([^"\n]{1,200})" not found')
_MISSING = lazy.pattern(r"no such file|ENOENT|not a file|does not exist|could not open", re.IGNORECASE)


def denial_in(output: str, home: str, withheld: Collection[str]) -> str | None:
    """The line that tells of it. `home` is the empty one that the run had, and `withheld` the variables it had not."""
    for line in output.split("\n"):
        unset = _UNSET.search(line)
        if _REFUSED.search(line) or (unset and unset[1] in withheld) or (home in line and _MISSING.search(line)):
            return one_line(re.sub(r"^(?:ERROR: |LoadError: )+", "", line.replace(home, "~")), 200)
    return None
