"""The errors that a user can cause. Each has a cause, a remedy and an exit status."""

import errno
import os
from collections.abc import Iterable


class HarnessError(Exception):
    status = 2

    def __init__(self, cause: str, remedy: str = "", evidence: str = "") -> None:
        super().__init__(f"{cause}. {remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy
        self.evidence = evidence


class UsageError(HarnessError):
    """A bad command line or matrix."""


class Untestable(HarnessError):
    """Nothing can be said about the bug, because something that the run needs could not be set up."""

    status = 3


class NetworkFault(Untestable):
    """A failure that may pass, and so is worth another try."""


class CannotStart(Untestable):
    """The OS refused to run a program."""


class RuledOut(Untestable):
    """A Julia bound excludes the cell."""


class InternalFault(HarnessError):
    """A bug in jlrepro."""

    status = 4


def did_you_mean(word: str, known: Iterable[str]) -> str:
    import difflib

    by_lowercase = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), by_lowercase, n=1):
        return f"Did you mean '{by_lowercase[close[0]]}'?"
    names = list(by_lowercase.values())
    if not names:
        return "None is declared."
    if len(names) > 25:
        names = [*names[:25], "..."]
    return f"Choose from: {', '.join(names)}."


def close_match(word: str, known: Iterable[str], otherwise: str) -> str:
    """For names that are too many to list."""
    hint = did_you_mean(word, known)
    return hint if hint.startswith("Did") else otherwise


def explain_os_error(error: OSError) -> Untestable:
    place = f": {error.filename}" if error.filename else ""
    elsewhere = "or choose another folder with --out (results) or JLREPRO_HOME (the store)."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Untestable(f"the disk is full{place}", f"Free some space ('jlrepro cache clean'), {elsewhere}")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return Untestable(f"read-only, or permission denied{place}", f"Change its permissions, {elsewhere}")
    return Untestable(f"{error.strerror or error}{place}", f"Check that path, {elsewhere}")


def explain(error: Exception) -> HarnessError:
    """Any exception, with its cause, a remedy and an exit status."""
    if isinstance(error, HarnessError):
        return error
    if isinstance(error, OSError):
        return explain_os_error(error)
    if isinstance(error, UnicodeEncodeError):
        return UsageError("a path or value is not valid UTF-8", "Rename that file or folder, or use a UTF-8 locale.")
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{os.path.basename(frame.filename)}:{frame.lineno} in {frame.name}" for frame in reversed(frames)]
    return InternalFault(
        f"internal error in jlrepro: {type(error).__name__}: {error} (at {', '.join(places[:3])})",
        "This says nothing about the bug. Please report it, with this message.",
        "\n".join(places),
    )
