"""Reports, all model-written, through real Julias in the sandbox."""

import json
import re
import shutil
import subprocess

import pytest

from harness.matrix.load import load
from harness.triage.displays import PRELUDE
from support import julias
from support.project import ROOT, changes, verdicts
from support.registry import write_package

VIEW = (ROOT / "docs" / "example-report.md").read_text("utf-8")


def triage(project, text, *words, status=0):
    project.last = project.jlrepro("triage", "-", "--json", "--name", "bug", *words, typed=text, status=status)
    project.said = (project.path / "results" / "triage.md").read_text("utf-8")
    return json.loads(project.last.stdout)


@pytest.mark.thorough
def test_a_real_bug_from_its_report_to_its_lines(project):
    found = triage(project, VIEW, "--julia", "1.10.1..1.10.4")
    assert changes(found) == [("fixed", "1.10.1", "1.10.2", [])]
    assert "Printf" not in project.said
    assert found["changes"][0]["explanation"]["runs"] == 6  # those of the reduction beside it are not counted
    assert "view" in [definition["name"] for definition in found["changes"][0]["explanation"]["definitions"]]
    assert (found["host"], {one["verdict"] for one in found["conditions"]}) == ("julia", {"reproduced"})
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


@pytest.mark.thorough
def test_a_using_is_mended_from_the_failure(project):
    # The argument's name hides that `mean` is open, until a run says so.
    text = 'On Julia 1.10.4:\n```julia\nf(mean) = mean\nerror(mean([2]), " is too much")\n```\nERROR: 2.0 is too much'
    assert triage(project, text, "--until", "confirm")["script"].startswith("using Statistics\n")


def test_a_denial_confirms_nothing(project):
    (private := project.home / "private").write_text("")
    text = f'On Julia 1.10.4:\n```julia\nread("{private}")\n```\nERROR: SystemError: opening file'
    assert triage(project, text, "--julia", "1.10.4..1.10.4", status=3)["status"] == "incomplete"
    assert "--no-sandbox" in project.last.stdout
    assert "reporter" not in project.said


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
    assert "+twice(x) = 2x  # mended" in project.said
    assert str(dated.folder) not in project.said
    cells = project.run(status=0)
    assert [cell["packages"]["Leaf"] for cell in cells if cell["verdict"] == "reproduced"] == ["1.2.0", "1.3.0"]


@pytest.mark.thorough
def test_the_contents_of_a_value_are_the_same_on_every_julia_and_differ_between_values(tmp_path):
    values = "[(a = 0.5,)], [(b = 0.5,)], [(a = 0.25,)], Any[1], [1], 1:typemax(Int), Dict(1 => 2, 3 => 4), :(f(x)), "
    values += 'big(2), 2, "2", Vector{T} where T, Vector{Any}(undef, 1), Ref(1), Ref(2), 1//2, sin, nothing, '
    values += "cos, Val(1), Val(2), Dict{Any,Any}(1 => 2, 3 => 4), [zeros(3000); 1], [zeros(3000); 2]"
    (script := tmp_path / "values.jl").write_text(f"{PRELUDE}foreach(display, ({values}))\nprintln([(a = 0.5,)])")
    env = {"JULIA_DEPOT_PATH": f"{tmp_path}:"}
    old, new = (
        subprocess.run([julias.julia(one), "--compile=min", script], env=env, capture_output=True, check=True).stdout
        for one in ("1.6.5", "1.12.5")
    )
    assert old == new
    assert (len(old.splitlines()), len(set(old.splitlines()))) == (25, 24)


@pytest.mark.thorough
def test_a_type_that_is_displayed_in_a_new_way_is_no_fix(project):
    shown = "1-element Vector{NamedTuple{(:total,), Tuple{Float64}}}:\n (total = 0.30000000000000004,)"
    text = f"On Julia 1.9.4 it should be 0.3:\n```julia\njulia> [(total = sum([0.1, 0.2]),)]\n{shown}\n```"
    found = triage(project, text, "--julia", "1.9.4..1.10.0", "--until", "bisect")
    assert changes(found) == [("changed", "1.9.4", "1.10.0", [])]
    assert "gives the same value" in project.said


@pytest.mark.thorough
def test_an_exception_that_the_report_expects_is_the_good_side(project):
    text = "On Julia 1.7.0:\n```julia\nprintln(length(typemin(Int):typemax(Int)))\n```\nExpected:\n```\n"
    text += "ERROR: OverflowError: it overflowed\n```\nActual:\n```\n0\n```"
    found = triage(project, text, "--julia", "1.6.5..1.7.0", "--until", "bisect")
    assert [change[:3] for change in changes(found)] == [("introduced", "1.6.5", "1.7.0")]


@pytest.mark.thorough
def test_versions_of_a_dependency_decide_and_the_command_repeats_it(project, dated):
    text = "This works with Leaf 1.1.0 but fails with Leaf 1.2.0.\n```julia\nusing Top\n@assert Top.answer() == 42\n```"
    found = triage(project, text, "--registry", dated.path, "--julia", "1.10.4..1.10.4", "--until", "bisect")
    assert [change[:3] for change in changes(found)] == [("introduced", "1.1.0", "1.2.0"), ("fixed", "1.3.0", "1.4.0")]
    # A reader's Julia has the registry already.
    depot, folder = project.home / "readers", project.home / "empty"
    shutil.copytree(dated.path, depot / "registries" / "General", ignore=shutil.ignore_patterns(".git"))
    folder.mkdir()
    (folder / "bug.jl").write_text(re.search(r"(?s)```julia\n(.*?)```", project.said)[1])
    commands = "\n".join(re.findall(r"(?m)^julia \+1\.10\.4 .*", project.said))
    commands = commands.replace("julia +1.10.4", str(julias.julia("1.10.4")))
    env = project.env | {"JULIA_DEPOT_PATH": f"{depot}:", "JULIA_PKG_SERVER": ""}
    done = subprocess.run(["sh", "-e", "-c", commands], cwd=folder, env=env, capture_output=True, text=True)
    assert "AssertionError: Top.answer() == 42" in done.stderr


ABOUT_LEAF = (
    "With Leaf 1.0.0 on Julia 1.10.4:\n```julia\njulia> middle([])\nERROR: ArgumentError: Collection is empty\n```"
)
BROKEN, MENDED = "export middle\n@noinline middle(v) = only(v)", "export middle\nmiddle(v) = nothing"


def test_an_import_in_a_checkout_is_red_until_that_is_fixed(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", BROKEN)
    write_package(project.path, "Leaf", "1.0.0", BROKEN)
    project.jlrepro("import", project.write("bug.md", ABOUT_LEAF), "--registry", own_registry.path)
    assert "{path: '.', label: checkout}" in (project.path / "matrix.yaml").read_text()
    checkout = next(cell for cell in project.run(status=1) if cell["surprise"])
    assert "@ Leaf " in checkout["evidence"]
    write_package(project.path, "Leaf", "1.0.0", MENDED)
    assert sorted(cell["verdict"] for cell in project.run(status=0)) == ["clean", "reproduced"]


@pytest.mark.thorough
@pytest.mark.parametrize("is_registered", [True, False])
def test_a_triage_in_a_checkout_offers_a_testset(project, own_registry, is_registered):
    own_registry.release("Leaf" if is_registered else "Other", "1.0.0", "2024-01-01", BROKEN)
    write_package(project.path, "Leaf", "1.0.0", BROKEN)
    found = triage(project, ABOUT_LEAF, "--registry", own_registry.path, "--julia", "1.10.4..1.10.4", "--until=bisect")
    assert "The checkout of Leaf still has it." in found["answer"]
    assert '@testset "bug" begin\n    @test (middle([]); true)\nend' in project.said
    assert str(project.path) not in project.said + (project.path / "matrix.yaml").read_text()
    project.run(status=1)
    write_package(project.path, "Leaf", "1.0.0", MENDED)
    project.run(status=0)


def test_the_table_of_exports_is_julia_s_own(tmp_path):
    command = [julias.julia("1.12.5"), "--startup-file=no", "--compile=min", ROOT / "tests" / "support" / "exports.jl"]
    printed = subprocess.run(command, env={"JULIA_DEPOT_PATH": f"{tmp_path}:"}, capture_output=True, check=True).stdout
    assert printed == (ROOT / "harness" / "intake" / "exports.txt").read_bytes()


@pytest.mark.thorough
def test_of_several_values_at_the_repl_the_one_that_changes_is_named(project):
    session = 'julia> 1:2\n1:2\n\njulia> sum(ans)\n3\n\njulia> textwidth(lpad("\\u6f22", 4))\n5\n'
    text = f"# Wrong width\nOn Julia 1.6.5:\n```julia\n{session}```"
    found = triage(project, text, "--julia", "1.6.5..1.7.0", "--until", "bisect")
    assert (found["host"], changes(found)[0][:3]) == ("julia", ("fixed", "1.6.5", "1.7.0"))
    assert 'only about `textwidth(lpad("\\u6f22", 4))`' in found["answer"][1]
