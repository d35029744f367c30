"""How often `triage` and `import` are right about real reports: `python benchmarks/reports.py FOLDER`.

The folder has the reports, and a `truth.json` that lists for each: `file`, `outcome`, a piece of the output as
`symptom`, the Julias that it says fail as `reported_julia`, and the releases measured as `shows_on` and `clean_on`.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml


def jlrepro(folder, *words):
    done = subprocess.run(
        [sys.executable, "-m", "harness", *map(str, words)], cwd=folder, capture_output=True, text=True
    )
    return json.loads(done.stdout) if done.stdout.startswith("{") else {}


def squeezed(text):
    return re.sub(r"[\s`]", "", text or "")


def triaged(report, truth):
    """Within three minutes."""
    with tempfile.TemporaryDirectory() as folder:
        found = jlrepro(folder, "triage", report, "--until", "confirm", "--time-budget", "3m", "--json", "-j1")
        if found.get("status") != "confirmed":
            return found.get("status", "fault")
        (cell,) = found["cells"]
        logs = "".join(log.read_text() for log in Path(folder).rglob(f"{cell['id']}/run.log"))
        is_right = found["outcome"] == truth["outcome"] and cell["julia"]["version"] not in truth["clean_on"]
        return "confirmed" if is_right and squeezed(truth["symptom"]) in squeezed(logs) else "FALSELY CONFIRMED"


def is_reported(version, truth):
    return any(f"{version}.".startswith(f"{one}.") or one.startswith(version) for one in truth["reported_julia"])


def imported(report, truth):
    """Silently wrong: it accuses a Julia that the report does not, or flags nothing and yet misses the bug."""
    with tempfile.TemporaryDirectory() as folder:
        draft = jlrepro(folder, "import", report, "--json")
        jlrepro(folder, "import", report, "--name", "bug")
        matrix = Path(folder, "matrix.yaml")
        entry = yaml.load(matrix.read_text(), yaml.BaseLoader)["reproducers"]["bug"] if matrix.exists() else {}
        for selector in entry.get("bug", {}).get("affects", ()):
            accused = [selector["julia"]] if isinstance(selector["julia"], str) else selector["julia"]
            if not all(is_reported(version, truth) for version in accused):
                return "SILENTLY WRONG (Julia)"
        if {"script", "outcome", "baseline"} & set(draft["missing"]) or "seems to define" in str(draft["notes"]):
            return "flagged"
        if draft["outcome"] != truth["outcome"]:
            return "SILENTLY WRONG (outcome)"
        ran = jlrepro(folder, "run", "bug", "--julia", truth["shows_on"][0], "--timeout", "30s", "--json")
        return (
            "usable" if [cell["verdict"] for cell in ran.get("cells", ())] == ["reproduced"] else "SILENTLY WRONG (run)"
        )


def main(folder, *commands):
    truths = json.loads(Path(folder, "truth.json").read_text("utf-8"))
    for command in commands or ("triage", "import"):
        score = {"triage": triaged, "import": imported}[command]
        with ThreadPoolExecutor(2) as pool:
            scores = list(pool.map(score, [Path(folder, truth["file"]).absolute() for truth in truths], truths))
        for kind in sorted(set(scores)):
            files = [truth["file"] for truth, its in zip(truths, scores, strict=True) if its == kind]
            print(f"{command}: {kind}: {len(files)} of {len(truths)}: {' '.join(files)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
