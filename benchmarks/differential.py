"""Packages' own test suites, under plain Pkg.test and under jlrepro. Exits 1 if the two disagree.

    python benchmarks/differential.py REGISTRY Glob Compat@4.10.0 --julia 1.10.4,1.12.5

The suites run with your rights. Needs Linux, and conda-forge for the Julias.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.differential import Differential
from support.project import Project


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("registry", type=Path, help="a registry's folder")
    parser.add_argument("packages", nargs="+", metavar="NAME[@VERSION]")
    parser.add_argument("--julia", default="1.10.4,1.12.5", help="releases, with commas between them")
    parser.add_argument("--rounds", type=int, default=1, help="warm runs of each side to time, after the first")
    parser.add_argument("--keep", type=Path, help="a folder in which the depots and both sides' output stay")
    return parser.parse_args()


def a_project(folder):
    """With the user's network, since the registry may name any repository."""
    project = Project(Path(tempfile.mkdtemp(prefix="project-", dir=folder)))
    project.use_store(folder / "store")
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in ("JULIA_PKG_SERVER", "GIT_ALLOW_PROTOCOL"):
        del project.env[name]
        if name in os.environ:
            project.env[name] = os.environ[name]
    return project


def compare(differential, package, rounds, logs):
    """Prints its row, and gives its disagreements and its warm times."""
    name, _, version = package.partition("@")
    first, *warm = (differential.release(name, version) for _ in range(rounds + 1))
    Path(f"{logs}-plain.log").write_text(first.plain.output, "utf-8")
    Path(f"{logs}-jlrepro.log").write_text(first.ours.output, "utf-8")
    disagreements = sorted({one for compared in (first, *warm) for one in compared.disagreements})
    ours = statistics.median(compared.ours.seconds for compared in warm or [first])
    plain = statistics.median(compared.plain.seconds for compared in warm or [first])
    did = "passes" if first.plain.passed else f"fails in {len(first.plain.failed)} testsets"
    agreement = "; ".join(disagreements) or "yes"
    print(f"| {logs.name} | {did} | {agreement} | {ours:.1f} s | {plain:.1f} s | {ours / plain:.2f} |", flush=True)
    return disagreements, ours, plain


def main(args, folder):
    project, rows = a_project(folder), []
    print("| suite | Pkg.test | agree | jlrepro | Pkg.test | ratio |\n| --- | --- | --- | --- | --- | --- |")
    for julia in args.julia.split(","):
        differential = Differential(project, args.registry.resolve(), julia, folder / f"depot-{julia}")
        for package in args.packages:
            rows.append(compare(differential, package, args.rounds, folder / f"{package}-on-{julia}"))
    disagreeing = sum(bool(disagreements) for disagreements, _, _ in rows)
    ratios = [ours / plain for _, ours, plain in rows]
    print(f"{disagreeing} of {len(rows)} disagree.")
    state = "warm" if args.rounds else "cold"
    print(f"The {state} ratio has a median of {statistics.median(ratios):.2f}, and is at most {max(ratios):.2f}.")
    return 1 if disagreeing else 0


if __name__ == "__main__":
    given = arguments()
    with tempfile.TemporaryDirectory() as scratch:
        (home := (given.keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        sys.exit(main(given, home))
