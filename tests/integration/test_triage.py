"""Reports, all model-written, through real Julias in the sandbox."""

import json
import re
import subprocess

import pytest

from harness.matrix.load import load
from support import julias
from support.project import ROOT, changes, verdicts

VIEW = (ROOT / "docs" / "example-report.md").read_text("utf-8")


def triage(project, text, *words, status=0):
    project.last = project.jlrepro("triage", "-", "--json", "--name", "bug", *words, typed=text, status=status)
    project.said = (project.path / "results" / "triage.md").read_text("utf-8")
    return json.loads(project.last.stdout)


@pytest.mark.thorough
def test_a_real_bug_from_its_report_to_its_lines(project):
    found = triage(project, VIEW, "--julia", "1.10.1..1.10.4")
    assert changes(found) == [("fixed", "1.10.1", "1.10.2", [])]
    assert "sprintf" not in found["script"]
    assert "view" in [definition["name"] for definition in found["changes"][0]["explanation"]["definitions"]]
    assert not re.search(r"(?<![\w.:/])/(?:tmp|root|home)\b|~/", project.said)
    assert verdicts(project.run(status=0)) == {"1.10.1": "reproduced", "1.10.2": "clean", "1.10.4": "clean"}
    # The command that it gives needs no jlrepro.
    flags = re.search(r"(?m)^julia \+1\.10\.1 (.*)", project.said)[1].split()
    project.write("bug.jl", found["script"])
    done = subprocess.run([julias.julia("1.10.1"), *flags], cwd=project.path, env=project.env, capture_output=True)
    assert b"number of indices (1)" in done.stderr


def test_a_wrong_value(project):
    text = (
        'It is wrong on Julia 1.6.5.\n```julia\ncell = lpad("\\u6f22", 4)\ntextwidth(cell)  # gives 5, should be 4\n```'
    )
    found = triage(project, text, "--julia", "1.6.5..1.7.0", "--until", "bisect")
    assert (found["outcome"], changes(found)) == ("wrong-output", [("fixed", "1.6.5", "1.7.0", ["1.6.6", "1.6.7"])])
    assert load(project.path / "matrix.yaml").reproducers["bug"].sandbox


def test_a_using_is_mended_from_the_failure(project):
    # The argument's name hides that `mean` is open, until a run says so.
    text = 'On Julia 1.10.4:\n```julia\nf(mean) = mean\nerror(mean([2]), " is too much")\n```\nERROR: 2.0 is too much'
    assert triage(project, text, "--until", "confirm")["script"].startswith("using Statistics\n")


def test_a_denial_confirms_nothing(project):
    (private := project.home / "private").write_text("")
    text = f'On Julia 1.10.4:\n```julia\nread("{private}")\n```\nERROR: SystemError: opening file'
    assert triage(project, text, "--julia", "1.10.4..1.10.4", status=3)["status"] == "incomplete"
    assert "--no-sandbox" in project.said


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("using Leaf\n@assert Leaf.twice(21) == 42", [("introduced", "1.1.0", "1.2.0"), ("fixed", "1.3.0", "1.4.0")]),
        (
            "@assert Top.answer() == 42",
            [("introduced", "2024-02-29", "2024-03-01"), ("fixed", "2024-04-14", "2024-04-15")],
        ),
    ],
)
def test_a_package_is_the_axis_that_matters(project, dated, listing, expected):
    text = f"Date: 2024-03-25\n\nOn Julia 1.10.4:\n```julia\n{listing}\n```\nERROR: AssertionError: "
    found = triage(
        project, text + listing.rpartition("@assert ")[2], "--registry", dated.path, "--julia", "1.10.4..1.10.4"
    )
    assert [change[:3] for change in changes(found)] == expected
    assert found["changes"][0]["explanation"]["commits"][0]["subject"] == "Leaf 1.2.0"
    assert "does not have it" in project.said
    assert str(dated.folder) not in project.said
    cells = project.run(status=0)
    assert [cell["packages"]["Leaf"] for cell in cells if cell["verdict"] == "reproduced"] == ["1.2.0", "1.3.0"]


def test_the_table_of_exports_is_julia_s_own(tmp_path):
    command = [julias.julia("1.12.5"), "--startup-file=no", "--compile=min", ROOT / "tests" / "support" / "exports.jl"]
    printed = subprocess.run(command, env={"JULIA_DEPOT_PATH": f"{tmp_path}:"}, capture_output=True, check=True).stdout
    assert printed == (ROOT / "harness" / "intake" / "exports.txt").read_bytes()
