"""A bisect's answer in its results folder, where `report` finds it."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from harness.base import files
from harness.results import own_files

TEXT, MARKDOWN, _ABOUT = "bisect.txt", "bisect.md", "bisect.json"


class AboutTheAnswer(Struct, frozen=True):
    run: str = ""
    reproducer: str = ""
    headline: str = ""


class SavedAnswer(NamedTuple):
    about: AboutTheAnswer
    text: str
    markdown: str


def check(out: Path) -> None:
    """Raises if saving an answer would replace a file of the user's."""
    own_files.check(out, [TEXT, MARKDOWN, _ABOUT, *(file.name for file in out.glob("stopgap-*-from-*.jl"))])


def save(out: Path, about: AboutTheAnswer, text: str, markdown: str) -> None:
    own_files.write(out, {TEXT: f"{text}\n", MARKDOWN: markdown, _ABOUT: files.to_json(about)})


def load(folder: Path) -> SavedAnswer | None:
    """A folder of format 1 may have only the text."""
    text = _text_of(folder / TEXT)
    markdown = _text_of(folder / MARKDOWN)
    return (
        SavedAnswer(files.recall(folder / _ABOUT, AboutTheAnswer) or AboutTheAnswer(), text.strip("\n"), markdown)
        if text
        else None
    )


def _text_of(file: Path) -> str:
    """The folder may be anyone's, and its link may lead to a file of the user's."""
    if file.is_file() and not file.is_symlink():
        return file.read_text("utf-8", "replace")
    return ""
