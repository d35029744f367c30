"""Which of the user's variables a cell sees, and what is kept of them."""

import json

import pytest

from harness.runner import withheld


def stored(project):
    return "".join(file.read_text("utf-8") for file in project.path.glob("results/**/*") if file.is_file())


def test_a_cell_inherits_known_variables_and_those_that_it_asks_for(project):
    project.declare("", pass_env=["GROUP", "CUDA_*", "JULIA_*"], variants={"one": {"env": {"MODE": "theirs"}}})
    unasked = {"CI": "true", "OMP_NUM_THREADS": "2", "HIP_VISIBLE_DEVICES": "0", "SSL_CERT_FILE": "a.pem"}
    asked = {"GROUP": "Core", "CUDA_MINE": "1", "JULIA_DEBUG": "all", "EXTRA": "e"}
    project.run("--env", "EXTRA", "--env", "MODE=a=b", **unasked, **asked, DBPASS="x", JULIA_DEPOT_PATH="/mine")
    env = project.launcher.commands[0].env
    assert (unasked | asked | {"MODE": "a=b"}).items() <= env.items()
    assert ("DBPASS" in env, "/mine" in env["JULIA_DEPOT_PATH"]) == (False, False)
    project.run("--sandbox", **unasked, **asked)
    assert project.launcher.commands[1].env.keys() & {*unasked, "GROUP"} == {"CI", "OMP_NUM_THREADS", "GROUP"}


@pytest.mark.parametrize("option", ["DBPASS", "DB*", "DBPASS=hunter22"])
def test_a_passed_value_is_stored_nowhere_and_a_replay_needs_it(project, option):
    project.declare('error("bad login " + ENV["DBPASS"])', bug={"match": r"login hunter\d+"})
    cell = project.one("--env", option, DBPASS="hunter22")
    assert (cell["verdict"], cell["reason"]) == ("reproduced", "error: bad login ***")
    assert cell["rerun"][3:5] == ["--env", option.partition("=")[0]]
    assert "hunter22" not in stored(project) + project.last.stdout + project.last.stderr
    folder = f"results/{cell['id']}"
    assert "Set DBPASS in your environment" in project.jlrepro("replay", folder, status=3).stderr
    assert "Now:  reproduced" in project.jlrepro("replay", folder, status=1, DBPASS="hunter33").stdout
    assert "hunter33" not in stored(project)


def test_a_script_that_reads_a_withheld_variable_is_not_run(project):
    project.declare('ENV.get("GROUP") and error("boom")')
    cell = project.one(status=3, GROUP="gpu")
    assert (cell["verdict"], cell["rule"], project.launcher.ran) == ("untestable", "denied", [])
    assert "give --env GROUP" in cell["reason"]
    assert project.one()["verdict"] == "clean"
    assert project.one("--env", "GROUP=", GROUP="gpu")["verdict"] == "clean"
    assert project.one("--env", "GROUP", GROUP="gpu")["verdict"] == "reproduced"


def test_an_imported_entry_is_not_passed_what_the_defaults_name(project):
    project.write("own.jl", "")
    project.write("matrix.yaml", "defaults: {pass_env: DBPASS, os: linux}\nreproducers:\n  own: {script: own.jl}\n")
    project.jlrepro("import", project.write("bug.md", 'On Julia 1.10.4:\n```julia\nerror("no")\n```\nERROR: no luck'))
    cells = json.loads(project.jlrepro("list", "--json").stdout)["cells"]
    assert {cell["reproducer"]: cell["pass_env"] for cell in cells} == {"own": ["DBPASS"], "bug": []}


def test_a_bisect_does_not_resume_from_runs_with_other_values(project):
    project.declare('ENV["STOP"] == "1" and TIMES > 1 and press_ctrl_c()\nbefore("1.10.4") and error("boom")')
    words = ["bisect", "bug", "--julia", "1.10.3..1.10.4", "--env", "STOP"]
    project.jlrepro(*words, status=130, STOP=1)
    project.launcher.ran = []
    project.jlrepro(*words, STOP=0)
    assert len(project.launcher.ran) == 8


def test_triage_passes_variables_on_to_its_entry(project):
    project.write("bug.md", 'On Julia 1.10.4:\n```julia\nerror("no luck: " + ENV["GROUP"])\n```\nERROR: no luck: gpu')
    words = ["triage", "bug.md", "--until", "confirm", "--json"]
    assert "--env GROUP" in project.jlrepro(*words, status=3, GROUP="gpu").stdout
    project.jlrepro(*words, "--env", "GROUP", "--env", "EMPTY=", GROUP="gpu")
    (cell,) = json.loads(project.jlrepro("list", "--json").stdout)["cells"]
    assert (cell["pass_env"], cell["env"]) == (["GROUP"], {"EMPTY": ""})


@pytest.mark.parametrize(
    ("code", "is_read"),
    [
        ('get(ENV, "GROUP", "all")', True),
        ('haskey(Base.ENV,"GROUP")', True),
        ('for name in ("A", "GROUP")\n  show(get(ENV, name, 0))\nend', True),
        ('get!(ENV, "GROUP", "all")', True),
        ('ENV["GROUP"] == "a"', True),
        ('if a\n  ENV["GROUP"] = "b"\nend\nENV["GROUP"]', True),
        ('ccall(:getenv, Cstring, (Cstring,), "GROUP")', True),
        ("run(`sh -c 'echo $GROUP'`)", True),
        ('code = "echo \\${GROUP}"', True),
        ("run(`printenv GROUP`)", True),
        ('code = "ENV[\\"GROUP\\"]"', True),
        ('Base.get_bool_env("GROUP", false)', True),
        ('ENV["GROUP"] = get(ENV, "GROUP", "all")', True),
        ('ENV["GROUP"] = "a:" * ENV["GROUP"]', True),
        ('# ENV["GROUP"]', False),
        ('table["GROUP"]', False),
        ('GROUP = 1; println("$GROUP", ENV["GROUPS"])', False),
        ('ENV["GROUP"] = "b"\nENV["GROUP"]', False),
        ('withenv(f, "GROUP" => 1); delete!(ENV, "GROUP")', False),
    ],
)
def test_the_ways_to_read_a_variable(code, is_read):
    assert withheld.read_by(code, {"GROUP", "OTHER"}) == ["GROUP"] * is_read
