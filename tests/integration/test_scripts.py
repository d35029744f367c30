"""Ordinary scripts, as people paste them, each with its right verdict. The labels are model-made.

An entry of tests/scripts/*.yaml has a `script` and its `verdict`, and may have: `match`; other `keys` for the matrix;
files `beside` it; the `outcome`; words that the reason `says`; and the Julia series `since` or `until` which it holds.
JLREPRO_TEST_JULIAS=1.7.2,1.9.4 runs them on other releases, and compiled.
"""

import os

import pytest
import yaml

from harness.matrix import versions
from support.marks import last_of
from support.project import ROOT, by_name

ASKED_FOR = os.environ.get("JLREPRO_TEST_JULIAS")


def holds_on(case, julia):
    return versions.parse_range(f"{case.get('since', '')}..{case.get('until', '')}").holds(julia)


@pytest.mark.parametrize("julia", ASKED_FOR.split(",") if ASKED_FOR else last_of("1.6.5", "1.12.5"))
@pytest.mark.parametrize("kind", ["broken", *last_of("background", "repl")])
def test_each_gets_its_verdict(project, mirror, kind, julia):
    cases = yaml.safe_load((ROOT / "tests" / "scripts" / f"{kind}.yaml").read_bytes())
    cases = {name: case for name, case in cases.items() if holds_on(case, julia)}
    if ASKED_FOR:
        del project.defaults["flags"]
    for name, case in cases.items():
        script = project.path / name / f"{name}.jl"
        for file, text in case.get("beside", {}).items():
            project.write(f"{name}/{file}", text)
        script.parent.mkdir(exist_ok=True)
        script.write_bytes(case["script"].encode())
        keys = {"julia": julia, "env": {"NOWHERE": f"{mirror.url}/gone"}, "bug": {"match": case.get("match")}}
        project.declare_file(script, name, **keys | case.get("keys", {}))
    cells = by_name(project.run("-j3", GIT_ALLOW_PROTOCOL="file:http"))
    wrong = [
        f"{name}: {cell['verdict']}, {cell['reason']}"
        for name, cell in cells.items()
        if cell["verdict"] != cases[name]["verdict"]
        or cell["outcome"] != cases[name].get("outcome", cell["outcome"])
        or cases[name].get("says", "") not in cell["reason"]
    ]
    assert not wrong, "\n".join(wrong)
    assert cells.keys() == cases.keys()


def test_a_typo_whose_frame_was_inlined_away(project):
    scripts = {
        "comprehension": "[nope for i in 1:2]",
        "closure": "sum(x -> nope, [1, 2])",
        "broadcast": "(x -> nope).([1, 2])",
        "named": "f() = nope\nget!(f, Dict(), 1)",
        "transcript": "julia> [nope for i in 1:2]",
        "in-base": '@eval Base include_string(Base, "buggy(f) = f(1) + lo" * "st", "/base.jl")\nBase.buggy(x -> x)',
    }
    for name, text in scripts.items():
        project.write(f"{name}.jl", text)
        project.declare_file(project.path / f"{name}.jl", name, julia="1.10.4", flags=[])
    verdicts = {name: cell["verdict"] for name, cell in by_name(project.run("-j2")).items()}
    assert verdicts == dict.fromkeys(scripts, "other") | {"in-base": "reproduced"}
