"""Write a working matrix, noxfile and example reproducer. No existing file is changed."""

import argparse
from pathlib import Path

from harness.base import files
from harness.report import terminal

TEMPLATES = Path(__file__).with_name("templates")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: here")


def main(args: argparse.Namespace) -> int:
    wanted = {"matrix.yaml": _template("matrix.yaml"), "noxfile.py": _template("noxfile.py.txt")}
    if not (args.folder / "matrix.yaml").exists():
        wanted["reproducers/example.jl"] = _template("example.jl")
    for name, text in wanted.items():
        if (path := args.folder / name).exists():
            terminal.show(f"kept   {path}")
        else:
            files.write_atomically(path, text)
            terminal.show(f"wrote  {path}")
    if b"harness.sessions" not in (args.folder / "noxfile.py").read_bytes():
        terminal.show("\nAdd this to your noxfile.py:\n\n    from harness.sessions import register\n\n    register()")
    terminal.show("\nNext: run 'nox' or 'jlrepro run', and add results/ to .gitignore.")
    return 0


def _template(name: str) -> str:
    return (TEMPLATES / name).read_text("utf-8")
