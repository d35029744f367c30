"""Each kind of top-level statement, from one Julia's sources into another. The sources here are made up."""

import os
import subprocess

import pytest
from msgspec.structs import replace

from harness.base.settings import read_settings
from harness.explain.builds import Clues, compare
from harness.explain.patch import patch
from harness.julia.model import Julia
from harness.process.step import Step
from harness.runner.engine import Engine
from support import julias
from support.marks import last_of
from support.registry import write

SOURCE = '''
#= A comment #= within one =# =#
"A docstring, which is no change."
unchanged() = 0 # NEW
struct Made{T} end
"""
    documented()
"""
documented() = NEW
Made{T}(x::WIDE) where {T} = NEW
(made::Made)(x::WIDE) = NEW
narrowed(x::WIDE) = NEW
macro made() NEW end
for name in (:looped,)
    @eval $name() = NEW
end
@static if true
    conditional() = NEW
end
let hidden = 0
    global function enclosed()
        return hidden + NEW
    end
end
module Inner
    deep() = NEW
end
'''
CALLS = """
made = Base.Made{Int}()
print([Base.documented(), Base.Made{Int}(1), made(1), Base.narrowed(1), Base.@made, Base.looped(), Base.conditional(),
       Base.enclosed(), Base.Inner.deep(), length(methods(Base.removed))])
"""


@pytest.mark.parametrize("version", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_every_kind_of_statement_is_found_and_loaded(project, tmp_path, version):
    texts = {
        "old": SOURCE.replace("NEW", "1").replace("WIDE", "Int") + "removed(x) = 1\nremoved() = 1\nremoved(x, y) = 1\n",
        "new": SOURCE.replace("NEW", "2").replace("WIDE", "Number") + "removed(x) = 1\nremoved() = 1\n",
    }
    real = Julia(str(julias.julia(version)), version, "path", "", "", fingerprint="")
    for name, text in texts.items():
        write(tmp_path / name / "share" / "julia" / "base" / "made.jl", text.replace("\n", "\r\n"))
    sides = [replace(real, bindir=str(tmp_path / name / "bin")) for name in texts]
    engine = Engine.of(read_settings(os.environ | project.env))
    old, _, _ = compare(*sides, Clues("", "", ()), engine, Step("read", 300))

    names = {difference.statement.name for difference in old.differences.all.values()}
    assert names == set("documented Made ::Made narrowed @made $name conditional enclosed deep removed".split())  # noqa: SIM905
    code = patch(old.differences.all.values(), old.uuid_of, is_tolerant=False)
    first = f'Base.include(Base, raw"{tmp_path}/old/share/julia/base/made.jl")\n'
    script = project.write("try.jl", f"{first}{code}{CALLS}")
    done = subprocess.run(
        [real.executable, "--startup-file=no", script], env=project.env, capture_output=True, text=True
    )
    assert done.stdout == str([2] * 10), done.stderr
