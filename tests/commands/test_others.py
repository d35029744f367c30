import json
import re

import pytest

from harness.base.store import Store
from harness.cli import COMMANDS
from support.project import ROOT


def test_init_then_list_plan_and_schema(project):
    assert "wrote  matrix.yaml" in project.jlrepro("init").stdout
    listed = json.loads(project.jlrepro("list", "--json").stdout)["cells"]
    assert sum(job["cells"] for job in json.loads(project.jlrepro("plan").stdout)["include"]) == len(listed) == 6
    assert project.jlrepro("schema").stdout == (project.path / "matrix.schema.json").read_text("utf-8")
    assert "kept   matrix.yaml" in project.jlrepro("init").stdout
    assert project.launcher.ran == []


def test_import_then_run(project):
    project.write("report.md", 'On Julia 1.10.1:\n```julia\nerror("λ is odd")\n```\nERROR: λ is odd\n')
    with (project.path / "report.md").open("ab") as report:
        report.write(b"\nCaf\xe9 \x81\n")
    project.jlrepro("import", "report.md")
    cell = project.one("report", status=0)
    assert (cell["verdict"], cell["reason"]) == ("reproduced", "error: λ is odd")


def test_cache_lists_and_cleans_what_no_process_uses(project):
    for kind in ("compiled", "sources"):
        item = Store(project.store).use(kind, "item")
        item.mkdir(parents=True)
        (item / "file").write_text("12345")
    listed = json.loads(project.jlrepro("cache", "--json").stdout)["items"]
    assert [(item["kind"], item["bytes"], item["in_use"]) for item in listed] == [
        ("sources", 5, True),
        ("compiled", 5, True),
    ]
    for uses in project.store.glob("tmp/*/uses"):
        uses.unlink()
    assert "Removed 1 item" in project.jlrepro("cache", "clean", "compiled").stdout
    assert [path.parts[-2] for path in project.store.glob("*/item")] == ["sources"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_reference(project, command):
    reference = (ROOT / "docs" / "commands.md").read_text("utf-8")
    usage = project.finish(project.start(command, "--help"), 0).stdout
    options = set(re.findall(r"(?m)^  (?:-\w[^,\n]*, )?(--[\w-]+)", usage)) - {"--help"}
    assert f"jlrepro {command}" in reference
    assert {option for option in options if option not in reference} == set()
