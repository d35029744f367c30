"""Write a working matrix, noxfile and example reproducer, or in a package's folder an entry for its tests.
No existing file is changed."""

import argparse
from pathlib import Path

from harness.base.settings import Settings
from harness.cli import arguments
from harness.report import terminal
from harness.workflows.init import init


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: here")
    workflows = arguments.group(parser, "GitHub Actions")
    about = "also write the workflows: nightly, bisect, triage, and in a package check"
    workflows.add_argument("--github", action="store_true", help=about)
    about = "where the workflows install jlrepro from (default: where this one came from)"
    workflows.add_argument("--source", metavar="URL", help=about)


def main(args: argparse.Namespace, settings: Settings) -> int:
    github = args.github or bool(args.source)
    done = init(args.folder, github=github, source=args.source)
    for path, is_new in done.written.items():
        terminal.show(f"wrote  {path}" if is_new else f"kept   {path}")
    if done.lacks_register:
        terminal.show("\nAdd this to your noxfile.py:\n\n    from harness.sessions import register\n\n    register()")
    if done.lacks_source:
        terminal.show(
            "\nThe workflows need a git URL from which GitHub can install jlrepro, since it is not on PyPI. "
            "Set the repository variable JLREPRO_SOURCE to git+https://HOST/OWNER/jlrepro@COMMIT."
        )
    if github:
        terminal.show("\nNext: commit these files and your scripts to the default branch, but not results/.")
    else:
        terminal.show("\nNext: run 'nox' or 'jlrepro run', and add results/ and __pycache__/ to .gitignore.")
    return 0
