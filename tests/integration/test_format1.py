"""Cell folders that the first release wrote, replayed with real Julias."""

import json

import pytest

from support.project import FORMAT1

pytestmark = pytest.mark.usefixtures("package_server")
FOLDERS = [
    "results/throws-linux-julia_1.10-fast",
    "results/packages-linux-julia_1.10.4-Leaf_1.2.0",
    "results/packages-linux-julia_1.10.4-Leaf_edited",
    "probes/throws-linux-julia_1.10.0-fast-probe1",
]


@pytest.mark.parametrize("name", FOLDERS)
def test_replay_gives_what_it_gave_then(project, name):
    then = json.loads((FORMAT1 / name / "result.json").read_bytes())
    (now,) = json.loads(project.jlrepro("replay", FORMAT1 / name, "--json").stdout)["cells"]
    for key in ("id", "verdict", "outcome", "expected", "packages", "signature", "runs"):
        assert now[key] == then[key]
    assert now["julia"]["version"] == then["julia"]["version"]
