"""The limits of this machine that a failed run may have reached."""

import shutil
from pathlib import Path

from harness.process.model import Ended

_NO_ROOM = 64 * 1024
# These have the same numbers on Linux and macOS.
_SIGNALS = {-24: "CPU time (ulimit -t)", -25: "file size (ulimit -f)"}
_BANNERS = {"CPU time limit exceeded": -24, "File size limit exceeded": -25}


def limit_reached(ended: Ended, evidence: str, scratch: Path, store: Path) -> str | None:
    """A full disk need not say so: a mapped file then gives a bus error, and a cut file gives anything."""
    if shutil.disk_usage(scratch).free < _NO_ROOM:
        return f"the disk that holds {store} is full. Free some space."
    codes = [ended.code, *(code for banner, code in _BANNERS.items() if banner in evidence)]
    for code, limit in _SIGNALS.items():
        if code in codes:
            return f"the run reached this machine's limit on {limit}. Raise that."
    return None
