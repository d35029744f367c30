"""A bisect's answer in its results folder, where `report` finds it."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from harness.base import files

TEXT, MARKDOWN, _ABOUT = "bisect.txt", "bisect.md", "bisect.json"


class Saved(Struct, frozen=True):
    run: str = ""
    reproducer: str = ""
    headline: str = ""


class Answer(NamedTuple):
    about: Saved
    text: str
    markdown: str


def save(out: Path, about: Saved, text: str, markdown: str) -> None:
    files.write_atomically(out / TEXT, f"{text}\n")
    files.write_atomically(out / MARKDOWN, markdown)
    files.write_atomically(out / _ABOUT, files.to_json(about))


def load(folder: Path) -> Answer | None:
    """A folder of an earlier release has only the text."""
    text, markdown = (
        file.read_text("utf-8", "replace") if file.is_file() else "" for file in (folder / TEXT, folder / MARKDOWN)
    )
    return Answer(files.recall(folder / _ABOUT, Saved) or Saved(), text.strip("\n"), markdown) if text else None
