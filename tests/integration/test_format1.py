"""Cell folders that releases wrote, replayed with real Julias."""

import json

import pytest

from support.project import FORMAT1, RELEASED

pytestmark = pytest.mark.usefixtures("package_server")
FOLDERS = [
    FORMAT1 / "results/throws-linux-julia_1.10-fast",
    FORMAT1 / "results/packages-linux-julia_1.10.4-Leaf_1.2.0",
    FORMAT1 / "results/packages-linux-julia_1.10.4-Leaf_edited",
    FORMAT1 / "probes/throws-linux-julia_1.10.0-fast-probe1",
    RELEASED / "suite/Sums-linux-julia_1.10.4-Leaf_1.2.0",
    RELEASED / "bisect/twice-linux-julia_1.10.4-Leaf_916300a8f1-probe1",
    min(RELEASED.glob("triage/*/*/cells/report-linux-julia_1.10.1")),
]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_replay_gives_what_it_gave_then(project, folder):
    then = json.loads((folder / "result.json").read_bytes())
    (now,) = json.loads(project.jlrepro("replay", folder, "--json", status=int(then["surprise"])).stdout)["cells"]
    for key in ("id", "verdict", "outcome", "expected", "packages", "signature", "runs"):
        assert now[key] == then[key]
    assert now["julia"]["version"] == then["julia"]["version"]
