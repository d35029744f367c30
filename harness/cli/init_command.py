"""Write a working matrix, noxfile and example reproducer. No existing file is changed."""

import argparse
import contextlib
import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import redact
from harness.matrix.schema import json_schema
from harness.report import terminal

TEMPLATES = Path(__file__).with_name("templates")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: here")
    parser.add_argument(
        "--github", "--workflows", action="store_true", help="also write the nightly and bisect workflows"
    )
    parser.add_argument(
        "--source", metavar="URL", help="where they install jlrepro from (default: where this one came from)"
    )


def _own_source() -> str | None:
    """The git URL and commit from which pip installed us, if a runner could reach it."""
    with contextlib.suppress(PackageNotFoundError, KeyError, ValueError):
        origin = json.loads(distribution("jlrepro").read_text("direct_url.json") or "")
        if origin["url"].startswith("https://") and "@" not in origin["url"]:
            return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def _workflows(given: str | None) -> dict[str, str]:
    source = given or _own_source()
    if source is None:
        terminal.show("Set the repository variable JLREPRO_SOURCE to git+https://.../jlrepro@COMMIT, or give --source.")
    elif (
        not re.fullmatch(r"(?:git\+)?(?:https|ssh)://\S+|\.\S*", source) or "${{" in source or redact(source) != source
    ):
        raise UsageError(
            "--source must be a URL without credentials, or a path that starts with a dot",
            "jlrepro is not on PyPI: write it like git+https://HOST/OWNER/jlrepro@COMMIT.",
        )
    elif source.startswith(("https", "ssh")) and not source.endswith((".whl", ".tar.gz", ".zip")):
        source = f"git+{source}"
    setting = f"JLREPRO_SOURCE: {json.dumps(source) if source else '${{ vars.JLREPRO_SOURCE }}'}"
    return {
        f".github/workflows/{name}": _template(name).replace('JLREPRO_SOURCE: "."', setting)
        for name in ("nightly.yml", "bisect.yml")
    }


def main(args: argparse.Namespace) -> int:
    wanted = {"matrix.yaml": _template("matrix.yaml"), "noxfile.py": _template("noxfile.py.txt")}
    if not (args.folder / "matrix.yaml").exists():
        wanted["reproducers/example.jl"] = _template("example.jl")
        wanted["matrix.schema.json"] = files.to_json(json_schema()).decode()
    if args.github or args.source:
        wanted |= _workflows(args.source)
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
