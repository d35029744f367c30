"""List what the store (JLREPRO_HOME) holds, or clean it. What a running jlrepro uses is never removed."""

import argparse

from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import plural, printable, size
from harness.cli import arguments
from harness.report import terminal
from harness.workflows import cache


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "clean"], default="list", help="default: list")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these items or kinds: {', '.join(cache.KINDS)}")
    arguments.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    store = Store(settings.home)
    items = cache.select(store, args.names)
    shown = cache.clean(store, items) if args.action == "clean" else items
    total = size(sum(item.size for item in shown))
    if args.json:
        rows = [{"kind": i.kind, "path": str(i.path), "bytes": i.size, "in_use": i.in_use} for i in shown]
        terminal.show_json({"format": 1, "store": str(store.root), "items": rows})
    elif args.action == "clean":
        kept = f"; kept {len(items) - len(shown)} in use" if len(shown) < len(items) else ""
        terminal.show(f"Removed {plural(len(shown), 'item')} ({total}) from {store.root}{kept}.")
    else:
        terminal.show(printable(f"{store.root}: {total}\n{_listing(items, everything=bool(args.names))}").rstrip())
    return 0


def _listing(items: list[cache.Item], *, everything: bool) -> str:
    rows = []
    for kind, about in cache.KINDS.items():
        if group := [item for item in items if item.kind == kind]:
            rows.append([kind, size(sum(item.size for item in group)), f"{about} ({len(group)})"])
            if everything or kind in ("julias", "downloads"):
                rows += [[f"  {item.path.name}", size(item.size), "in use" if item.in_use else ""] for item in group]
    return terminal.table(rows)
