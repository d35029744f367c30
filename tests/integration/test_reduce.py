import json
import re
import signal

import pytest

from harness.intake.slugs import slug_of
from support.padding import padded, size
from support.project import ROOT, wait_until
from support.registry import git, uuid_of


def reduce(project, *words, status=0):
    project.last = project.jlrepro("reduce", *words, "-o", "small.jl", "-j2", status=status)
    return (project.path / "small.jl").read_text() if status == 0 else None


@pytest.mark.thorough
def test_a_real_bug_in_three_hundred_lines(project):
    name, words = "ntuple-assert-unreachable", "--julia 1.9.4 --control 1.10.1"
    bug = (ROOT / "reproducers" / f"{name}.jl").read_text()
    long = project.write("long.jl", padded(bug))
    small = reduce(project, "long.jl", *words.split())
    assert size(small) <= size(bug)
    assert int(re.search(r"in (\d+) runs", project.last.stdout)[1]) <= 150
    assert long.read_text() == padded(bug)
    assert project.one("small.jl", *words.split()[:2])["verdict"] == "reproduced"


@pytest.mark.thorough
def test_wrappers_arguments_packages_and_flags_go(project, dated):
    script = """
        using Test
        function work(unused, n)
            println("\u03bb"); n += 0
            Base.JLOptions().opt_level == 0 && ccall(:abort, Cvoid, ())
        end
        @testset "outer" begin
            for k in 1:2
                let a = 1
                    @time work("noise", 3)
                end
            end
        end
    """
    project.declare(
        script, julia="1.12.5", flags=["--compile=min", "-O0"], packages={"Leaf": "1.0.0"}, registries=[dated.path]
    )
    small = reduce(project, "bug")
    assert not re.search("testset|for|let|time|unused|noise|Test|println", small)
    assert "Not needed: Leaf, --compile=min" in project.last.stdout
    assert "--flag=-O0" in project.last.stdout


def test_the_control_keeps_it_a_regression_test(project):
    """Neither Julia has JuliaSyntax, so a third one parses."""
    project.write("bug.jl", 'ok = false\nok = VERSION > v"1.7.1"\nok || exit(5)')
    assert "VERSION" in reduce(project, "bug.jl", "--julia", "1.7.1", "--control", "1.7.2")


@pytest.mark.thorough
def test_a_hang_is_reduced_under_a_short_timeout_and_confirmed(project):
    project.write("bug.jl", "sleep(1)\nwait(Condition())")
    assert reduce(project, "bug.jl", "--julia", "1.10.4", "--timeout", "6") == "wait(Condition())\n"
    assert "confirming the hang with the full timeout" in project.last.stderr


def test_the_best_result_so_far_survives_an_interrupt(project):
    project.write("bug.jl", "# gone first\nx = 1\nsleep(x)\nx > 0 && exit(4)")
    process = project.start("reduce", "bug.jl", "--julia", "1.10.4", "-o", "small.jl")
    small = project.path / "small.jl"
    wait_until(lambda: small.exists() and "gone" not in small.read_text(), "a first cut")
    process.send_signal(signal.SIGINT)
    project.finish(process, 130)
    assert "exit(4)" in small.read_text()


@pytest.mark.cold
def test_import_reads_the_release_from_a_real_trace(project, dated):
    """The folder's name comes from Julia itself here."""
    project.declare("using Leaf\nLeaf.twice(nothing)", packages={"Leaf": "1.2.0"}, registries=[dated.path.as_uri()])
    project.write("report.txt", project.log(project.one()))
    tree = git(dated.repository("Leaf"), "rev-parse", "v1.2.0^{tree}")
    assert f"Leaf/{slug_of(uuid_of('Leaf'), tree)}/" in (project.path / "report.txt").read_text()
    from_the_store = project.jlrepro("import", "report.txt", "--json", GIT_ALLOW_PROTOCOL="none")
    on_request = project.jlrepro(
        "import", "report.txt", "--json", "--registry", dated.path, JLREPRO_HOME=project.home / "new"
    )
    assert (
        json.loads(from_the_store.stdout)["packages"]
        == json.loads(on_request.stdout)["packages"]
        == {"Leaf": ["1.2.0"]}
    )
