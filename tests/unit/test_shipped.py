import json
import re
import tomllib
from collections import Counter

import jsonschema
import nox.project
import yaml

from harness.matrix import schema
from harness.matrix.cells import expand
from harness.matrix.load import load
from harness.matrix.selectors import expectation
from support.project import ROOT


def test_the_shipped_matrix():
    shipped = {cell.id: cell for cell in expand(load(ROOT / "matrix.yaml").reproducers.values())}
    assert expectation(shipped["enzyme-win-julia_1.10.0-Enzyme_0.11.19"], {}) == "reproduced"
    assert expectation(shipped["enzyme-win-julia_1.10.0-Enzyme_0.11.20"], {}) == "clean"
    assert not any(cell.reproducer.default and cell.packages for cell in shipped.values())
    jsonschema.validate(yaml.load((ROOT / "matrix.yaml").read_bytes(), yaml.BaseLoader), schema.json_schema())
    assert not jsonschema.Draft7Validator(schema.json_schema()).is_valid({"reproducers": {"a": {"timout": 1}}})


def test_the_schema_file_is_current():
    assert json.loads((ROOT / "matrix.schema.json").read_bytes()) == schema.json_schema(), "run: jlrepro schema"


def test_the_noxfile_asks_for_the_projects_dependencies():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert nox.project.load_toml(ROOT / "noxfile.py")["dependencies"] == declared


def test_no_workflow_has_a_moving_runner_and_a_red_job_saves_what_it_restores():
    workflows = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("harness/workflows/templates/*.yml")]
    assert [file.name for file in workflows if "-latest" in file.read_text()] == []
    steps = yaml.safe_load((ROOT / "harness/workflows/templates/nightly.yml").read_bytes())["jobs"]["run"]["steps"]
    restore, save = (step for step in steps if step.get("uses", "").startswith("actions/cache"))
    assert (restore["with"]["path"], save["if"][:8]) == (save["with"]["path"], "always()")


def test_no_two_modules_declare_a_public_class_of_one_name():
    names = []
    for file in (ROOT / "harness").rglob("*.py"):
        names += re.findall(r"(?m)^class ([A-Z]\w*)", file.read_text("utf-8"))
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
