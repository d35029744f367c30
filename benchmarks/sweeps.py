"""`jlrepro triage` on a whole tracker: its speed on generated reports, and its score on real ones.

    python benchmarks/sweeps.py FOLDER [OPTIONS OF TRIAGE]

FOLDER has `reports/NUMBER.md`, a `registry` as of some day, and `truth.json`, which is
`{"package": NAME, "reports": {NUMBER: {"runnable", "state", "release", "commit", "same_as"}}}`.
A report has three parts, with an empty line between them: `# TITLE`, `Date: YYYY-MM-DD`, and its text.
The reports are served as that package's issues, and the results go to FOLDER/results.
"""

import json
import os
import shlex
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import psutil
from timing import ENV, JLREPRO, measure

# isort: split
from support import trackers
from support.registry import Registry


def _own_memory(command, folder):
    """Seconds, and the peak of jlrepro's own process in MB. A Julia takes more than that."""
    done, peak = threading.Event(), 0

    def watch():
        nonlocal peak
        while not done.wait(0.2):
            for child in psutil.Process().children():
                peak = max(peak, child.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds, _ = measure(f"exec {command}", folder)
    finally:
        done.set()
        watcher.join()
    return seconds, peak / 1e6


def sweep(folder):
    """Eight kinds of report take turns. The compilations are counted among the commands that `-v` shows."""
    kinds = [trackers.KINDS[number % len(trackers.KINDS)] for number in range(100)]
    registry = Registry(folder / "generated")
    generated = trackers.generate(registry, folder / "reports", kinds)
    command = f"{JLREPRO} triage reports --registry {registry.path} --julia 1.10.4..1.10.4"
    first, memory = _own_memory(f"{command} -v 2> log", folder)
    second, _ = measure(command, folder)
    _, for_a_few = _own_memory(f"{command} --limit 8 --out few -m few/matrix.yaml", folder)

    answers = json.loads((folder / "results" / "sweep.json").read_bytes())["answers"]
    assert [answer["state"] for answer in answers] == [trackers.STATES[kind] for kind in kinds]
    commits = Counter(answer["commit"] for answer in answers if answer["state"] == "fixed")
    assert commits == {generated.commits["fix"]: 13, generated.commits["late fix"]: 13}, commits
    records = (json.loads(file.read_bytes()) for file in (folder / "results").glob("*/runs/*/result.json"))
    versions = len({record["revisions"].get("Leaf") or record["packages"]["Leaf"] for record in records})
    compiled = sum("compile.jl" in line for line in (folder / "log").read_text("utf-8").split("\n"))
    print(f"| 100 reports, {compiled} compilations for {versions} versions | {first:.0f} s | | | {memory:.0f} MB |")
    print(f"| the first 8 of them | | | | {for_a_few:.0f} MB |")
    print(f"| an unchanged second sweep; the first | {second:.1f} s | {first:.0f} s | {second / first:.4f} | |")


def score(folder, options):
    truth = json.loads((folder / "truth.json").read_bytes())
    issues = trackers.Issues(f"{truth['package']}.jl")
    for number in truth["reports"]:
        title, date, body = (folder / "reports" / f"{number}.md").read_text("utf-8").split("\n\n", 2)
        issues.add(int(number), f"{title}\n{body}", created_at=f"{date.removeprefix('Date: ')}T12:00:00Z")
    words = [f"https://github.com/o/{issues.name}", "--registry", "registry", "-m", "results/matrix.yaml", "--json"]
    env = {name: value for name, value in ENV.items() if name != "GITHUB_TOKEN"} | {"GITHUB_API_URL": issues.url}
    command = [*shlex.split(JLREPRO), "triage", *words, *options]
    printed = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=False).stdout
    issues.close()
    counts = Counter()
    for found in json.loads(printed)["reports"]:
        number = os.path.basename(found["source"])
        wanted, same_as = truth["reports"][number], found["same_as"] and os.path.basename(found["same_as"])
        counts["runnable"] += wanted["runnable"]
        counts["in the right state"] += wanted["runnable"] and found["state"] == wanted["state"]
        counts["falsely fixed"] += found["state"] == "fixed" and wanted["state"] != "fixed"
        if found["release"]:
            counts[f"release {'right' if found['release'].split()[1] == wanted['release'] else 'WRONG'}"] += 1
        if found["commit"]:
            counts[f"commit {'right' if found['commit'] == wanted['commit'] else 'WRONG'}"] += 1
        if same_as:
            first, own = (str(truth["reports"][one]["same_as"] or one) for one in (same_as, number))
            counts[f"duplicate {'right' if first == own else 'WRONG'}"] += 1
        print(number, wanted["state"], found["state"], (found["commit"] or "")[:10], same_as or "", found["summary"])
    print(dict(counts))


if __name__ == "__main__":
    score(Path(sys.argv[1]), sys.argv[2:])
