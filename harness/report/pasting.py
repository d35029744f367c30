"""A write-up as text that can leave this machine."""

import os
from pathlib import Path

from harness.base.text import spellings
from harness.report.paths import without_paths
from harness.report.write_up import WriteUp, render
from harness.runner.engine import Engine


def _local(engine: Engine, folders: tuple[Path, ...]) -> list[str]:
    local = [engine.store.root, *(folder.absolute() for folder in folders), Path.cwd(), Path(os.path.expanduser("~"))]
    return [text for path in local for text in spellings(str(path))]


def markdown(write_up: WriteUp, engine: Engine, *folders: Path) -> str:
    """Without secrets, and without the paths of the store, the user's home or these folders."""
    return engine.secrets.mask(render(write_up, _local(engine, folders)))


def sentence(text: str, engine: Engine, *folders: Path) -> str:
    return engine.secrets.mask(without_paths(text, _local(engine, folders)))
