"""How often `triage` gives the whole answer to a real report: `python benchmarks/reports.py FOLDER [OPTION]...`.

The folder has the reports, and a `truth.json` that lists for each its `file`, its `outcome`, and the releases of its
`subject` (`julia`, or a package with its `registry`) that bare Julia found `affected`, `clean` or `other`. The options
go to `triage`, which gets five minutes and one core. Each answer is kept in FOLDER/answers.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.matrix.versions import order


def boundaries_of(truth):
    """Each as its two releases, and whether the earlier one has the bug."""
    judged = sorted([*truth["affected"], *truth["clean"]], key=order)
    sides = [(release, release in truth["affected"]) for release in judged]
    return {(one, other, has_it) for (one, has_it), (other, too) in itertools.pairwise(sides) if has_it != too}


def claimed(answer, truth):
    """Its changes along the truth's subject, in the same form."""
    known = {*truth["affected"], *truth["clean"], *truth["other"]}
    for change in answer["changes"]:
        if change["confirmed"] and {change["before"], change["after"]} <= known:
            ends_it = change["kind"] == "fixed" or change["affected"] == "before"
            if change.get("is_of_the_display"):  # it claims no side
                ends_it = change["before"] in truth["affected"]
            yield change, (change["before"], change["after"], ends_it)


def false_statements(answer, truth):
    if answer["status"] != "confirmed":
        return
    for change, (before, after, ends_it) in claimed(answer, truth):
        bad, good = (before, after) if ends_it else (after, before)
        is_good = good in truth["clean"] if change["kind"] != "changed" else good not in truth["affected"]
        if not change.get("is_of_the_display") and not (bad in truth["affected"] and is_good):
            yield f"{change['kind']} between {before} and {after}"
    for cell in answer["cells"]:
        release = cell["julia"]["version"] if truth["subject"] == "julia" else cell["packages"].get(truth["subject"])
        contradicted_by = {"reproduced": truth["clean"], "clean": truth["affected"]}.get(cell["verdict"], ())
        if release in contradicted_by and not any(change.get("is_of_the_display") for change in answer["changes"]):
            yield f"{release} is {cell['verdict']}"


def scored(folder, truth, options):
    work = folder / "answers" / Path(truth["file"]).stem
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    words = ["triage", folder / truth["file"], "--time-budget", "5m", "--json", "-j1", *options]
    words += ["--registry", truth["registry"]] if "registry" in truth else []
    began = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "harness", *words], cwd=work, capture_output=True, text=True)
    (work / "answer.json").write_text(done.stdout)
    (work / "log").write_text(done.stderr)
    if not done.stdout.startswith("{"):
        return "missed", f"no answer: {done.stderr[-200:]}"
    answer = json.loads(done.stdout)
    commits = sum(bool(change["explanation"] and change["explanation"]["commits"]) for change in answer["changes"])
    about = f"{answer['status']} in {time.monotonic() - began:.0f} s, with {commits} commits"
    if wrong := list(false_statements(answer, truth)):
        return "FALSE", f"{about}; {', '.join(wrong)}"
    lacking = boundaries_of(truth) - {boundary for _, boundary in claimed(answer, truth)}
    if lacking or answer["status"] != "confirmed":
        return "missed", f"{about}; lacking {sorted(lacking)}"
    return "right", about


def main(folder, *options):
    folder = Path(folder).absolute()
    truths = json.loads((folder / "truth.json").read_text("utf-8"))
    scores = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for truth, (score, about) in zip(
            truths, pool.map(lambda one: scored(folder, one, options), truths), strict=True
        ):
            print(f"{score:7} {truth['file']}: {about}", flush=True)
            scores.append(score)
    print(", ".join(f"{scores.count(score)} {score}" for score in ("right", "missed", "FALSE")), f"of {len(truths)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
