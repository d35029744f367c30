"""Moving channels: what each pointed at when we last looked, and when to look again."""

import os
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.base.store import run_id
from harness.matrix import values, versions
from harness.process.step import Step


def refresh_after() -> float:
    text = os.environ.get("JLREPRO_REFRESH") or "6h"
    try:
        return 0 if text == "0" else values.seconds(text)
    except UsageError as error:
        raise UsageError(f"JLREPRO_REFRESH: {error.cause}", error.remedy) from error


def is_stale(note: Path) -> bool:
    return files.age(note) >= refresh_after()


def is_release(name: str) -> bool:
    version = versions.parse(name.partition("~")[0])
    return version is not None and version.exact


def _note(step: Step, source: str, channel: str) -> Path:
    return step.store.root / "notes" / f"{source}-channel-{channel}.json"


def target(step: Step, source: str, channel: str, *, even_stale: bool = False) -> str | None:
    """A channel never moves in the middle of a run."""
    run, name = files.recall(note := _note(step, source, channel), tuple[str, str]) or ("", None)
    return name if even_stale or run == run_id() or not is_stale(note) else None


def remember(step: Step, source: str, channel: str, name: str) -> None:
    if target(step, source, channel) != name:
        files.write_atomically(_note(step, source, channel), files.to_json([run_id(), name]))
