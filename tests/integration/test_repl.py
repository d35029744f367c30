"""The REPL host beside a real REPL, and in the other workflows. tests/scripts/repl.yaml has its verdicts."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness.base.text import ANSI
from support import julias
from support.project import changes

# Each leaves its mark in the output, and no mark is in the code, which a terminal echoes.
ENTRIES = [
    'mark(x) = "<" * "<" * string(x) * ">" * ">"',
    "struct Loud; x; end",
    'Base.show(io::IO, ::MIME"text/plain", loud::Loud) = print(io, mark((loud.x, get(io, :limit, false))))',
    "s = 0",
    "for i in 1:10\ns += i\nend",
    "Loud(s)",
    "Loud(:hidden);",
    "Loud(:commented); # quiet",
    "Loud(ans.x)",
    "1; Loud(:last)",
    "error(mark(:thrown))",
    "Loud(ans.x)",
    "Loud(length(subtypes(Signed)))",
    "Loud((isinteractive(), ARGS, PROGRAM_FILE, current_task() === Base.roottask))",
    "display(Loud(:displayed)); nothing",
    'Base.show(::IO, ::MIME"text/plain", ::Val{:bad}) = error(mark(:unshowable))',
    "Val(:bad)",
    "Loud(setdiff(names(Main), [:ans, :InteractiveUtils]))",
]


def marks(output):
    return re.findall(r"<<(.*?)>>", ANSI.sub("", output))


def typed_at_a_real_repl(julia, env):
    ours, theirs = pty.openpty()
    command = [julias.julia(julia), "--startup-file=no", "--history-file=no", "--color=no", "--compile=min", "-q"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env | {"TERM": "xterm"}) as repl:
        os.close(theirs)
        output = b""
        try:
            while b"julia> " not in output:
                output += read(ours)
            os.write(ours, "\n".join([*ENTRIES, 'println("the " * "end")', ""]).encode())
            while b"the end" not in output:
                output += read(ours)
        finally:
            repl.kill()
            os.close(ours)
    return output.decode()


def read(terminal):
    assert select.select([terminal], [], [], 120)[0], "the REPL went quiet"
    return os.read(terminal, 65536)


@pytest.mark.parametrize("julia", os.environ.get("JLREPRO_TEST_JULIAS", "1.6.5,1.10.4,1.12.5").split(","))
def test_it_does_what_a_real_repl_does(project, julia):
    project.declare("\n".join(ENTRIES), julia=julia, host="repl")
    hosted = marks(project.log(project.one()))
    assert hosted == marks(typed_at_a_real_repl(julia, project.env))
    assert hosted[:4] == ["(55, true)", "(:commented, true)", "(:last, true)", "thrown"]


TRANSCRIPT = """
julia> noise = 1
1

julia> struct Odd end

julia> function Base.show(io::IO, ::Odd)
           VERSION < v"1.10.4" && error("show bug")
       end

(@v1.10) pkg> status

julia> Odd()
ERROR: show bug
"""


@pytest.mark.thorough
def test_a_transcript_in_bisect_reduce_and_replay(project):
    project.declare(TRANSCRIPT, julia="1.10.3")
    assert changes(project.bisect("bug", "--julia", "1.10.3..1.10.4")) == [("fixed", "1.10.3", "1.10.4", [])]
    assert "line 10 ((@v1.10) pkg> status)" in project.last.stderr
    probe = project.cells()[0]["id"]
    assert "Now:  reproduced" in project.jlrepro("replay", f"results/{probe}").stdout
    assert "--repl" in project.jlrepro("reduce", "bug", "--control", "1.10.4", "-o", "small.jl").stdout
    kept = [line for line in TRANSCRIPT.split("\n")[4:] if line.startswith(("julia>", " "))]
    assert (project.path / "small.jl").read_text().splitlines() == kept


def test_a_result_that_does_not_need_the_repl_is_a_plain_script(project):
    project.declare("julia> x = 1\n1\n\njulia> exit(3)")
    assert "Not needed: --compile=min, the REPL" in project.jlrepro("reduce", "bug", "-o", "small.jl").stdout
    assert (project.path / "small.jl").read_text() == "exit(3)\n"


def test_the_flag_is_kept_for_a_rerun_and_a_replay(project):
    project.write("bug.jl", "1 + 1\nexit(ans)")
    cell = project.one("bug.jl", "--julia", "1.10.4", "--repl", status=1)
    assert cell["reason"] == "error: exit status 2"
    assert "--repl" in cell["rerun"]
    assert "error: exit status 2" in project.jlrepro("replay", f"results/{cell['id']}", status=1).stdout
