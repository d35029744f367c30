"""A write-up as text that can leave this machine."""

import os
from pathlib import Path

from harness.base.text import spellings
from harness.report.write_up import WriteUp, render
from harness.runner.engine import Engine


def markdown(write_up: WriteUp, engine: Engine, *folders: Path) -> str:
    """Without secrets, and without the paths of the store, the user's home or these folders."""
    local = [engine.store.root, *(folder.absolute() for folder in folders), Path.cwd(), Path(os.path.expanduser("~"))]
    return engine.secrets.mask(render(write_up, [text for path in local for text in spellings(str(path))]))
