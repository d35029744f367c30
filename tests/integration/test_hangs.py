import shutil

import pytest

from support.project import by_name
from support.registry import write_package

BUSY = "function spin()\n    while time() > 0 end\nend\nspin()"
MUTEX = """
    function relock(mutex)
        ccall(:pthread_mutex_lock, Cint, (Ptr{UInt8},), mutex)
    end
    mutex = zeros(UInt8, 64); relock(mutex); relock(mutex)
"""
BLOCKED = "function starve()\n    take!(Channel(0))\nend\nstarve()"


@pytest.mark.parametrize(
    ("julia", "sandbox"),
    [
        *(pytest.param(julia, False, marks=pytest.mark.thorough) for julia in ("1.6.5", "1.10.4", "1.12.5")),
        ("1.12.5", True),
    ],
)
@pytest.mark.compiled
def test_a_hang_shows_where(project, julia, sandbox):
    project.defaults["sandbox"] = sandbox
    stuck = {"Stuck": {"path": write_package(project.path / "Stuck", "Stuck", "1.0.0", BUSY)}}
    worker = {"packages": stuck, "registries": [], "setup_timeout": 12, "julia": julia}
    project.declare(BUSY, "busy", julia=julia, timeout=5, bug={"outcome": "hang", "match": r"spin at .*busy\.jl:2"})
    project.declare(MUTEX, "mutex", julia=julia, idle_timeout=2)
    project.declare(BLOCKED, "blocked", julia=julia, idle_timeout=2, bug={"match": "signal|Quit|Information"})
    project.declare("using Stuck", "worker", bug={"outcome": "hang", "phase": "precompile"}, **worker)
    # Installed and resolved beforehand, so that only precompiling has to fit in the short setup_timeout.
    project.declare("", "resolves", **worker | {"setup_timeout": "10m", "flags": ["--compiled-modules=no"]})
    project.run("resolves", status=0)
    cells = by_name(project.run("busy", "mutex", "blocked", "worker", "-j2"))
    assert {cell["outcome"] for cell in cells.values()} == {"hang"}
    assert [cell["verdict"] for cell in cells.values()] == ["reproduced", "reproduced", "other", "reproduced"]
    assert "was spinning" in cells["busy"]["evidence"]
    assert "was blocked" in cells["mutex"]["evidence"]
    assert "relock at mutex.jl:2" in cells["mutex"]["evidence"]
    assert "no CPU and no output" in cells["mutex"]["reason"]
    assert "Stuck.jl:4" in cells["worker"]["evidence"]
    assert "profile_printing_listener" not in cells["blocked"]["evidence"]
    if julia == "1.12.5":
        assert "starve at blocked.jl:2" in cells["blocked"]["evidence"]
    assert project.processes() == []


def test_a_timeout_while_precompiling_is_not_the_bug_unless_declared(project):
    stuck = {"Stuck": {"path": write_package(project.path / "Stuck", "Stuck", "1.0.0", BLOCKED)}}
    project.declare("using Stuck", packages=stuck, registries=[], idle_timeout=2, bug={"outcome": "hang"})
    cell = project.one(status=3)
    assert (cell["verdict"], cell["phase"]) == ("untestable", "precompile")


@pytest.mark.compiled
def test_a_worker_whose_output_pkg_holds_back(project):
    script = f"""
        root = mktempdir(); pushfirst!(LOAD_PATH, root)
        write(joinpath(root, "Inner.jl"), \"\"\"module Inner\n{BUSY}\nend\"\"\")
        import Inner
    """
    project.declare(script, julia="1.12.5", timeout=10)
    assert "Inner.jl:3" in project.one()["evidence"]


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.compiled
@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_gdb_is_asked_when_signals_give_nothing(project, sandbox):
    ignore = "foreach(number -> ccall(:signal, Ptr{Cvoid}, (Cint, Ptr{Cvoid}), number, Ptr{Cvoid}(1)), (3, 10))"
    keys = {"flags": ["--handle-signals=no"], "idle_timeout": 2, "bug": {"outcome": "hang"}}
    project.declare(MUTEX.replace("mutex = z", f"{ignore}; mutex = z"), sandbox=sandbox, **keys)
    cell = project.one()
    assert "julia_" in project.log(cell).partition("asking gdb")[2]
    assert "asking gdb" in project.log(cell)
    assert "pthread_mutex_lock" in cell["evidence"], project.log(cell)


def test_work_or_output_is_not_idleness(project):
    project.declare('t = time(); while time() < t + 3 end\nfor _ in 1:10 println("."); sleep(0.3) end', idle_timeout=2)
    assert project.one(status=0)["verdict"] == "clean"


def test_the_memory_cap_covers_the_whole_tree(project):
    hog = 'run(`$(Base.julia_cmd()) -e "x = ones(UInt8, 500_000_000); sleep(100)"`; wait=false)'
    project.declare(f"{hog}\n{hog}\nsleep(100)", "over", memory="1GB")
    project.declare("x = ones(UInt8, 300_000_000)", "under", memory="1GB")
    over, under = project.run("-j1")
    assert (over["outcome"], under["outcome"]) == ("out-of-memory", "pass")
    assert 300e6 < under["phases"]["run"]["peak_memory"] < 1e9
    assert under["phases"]["run"]["cpu_seconds"] > 0
    assert project.processes() == []


@pytest.mark.parametrize(
    ("ending", "megabytes"),
    [*(pytest.param(ending, 1000, marks=pytest.mark.thorough) for ending in ("\\n", "\U0001f600")), ("\\n", 200)],
)
def test_more_output_than_is_kept_in_memory(project, ending, megabytes):
    script = f"""
        block = repeat(repeat("x", 999) * "{ending}", 1000)
        for n in 1:{megabytes}; write(stdout, block); n == 100 && print("the needle"); end
        write(ENV["STATUS"], read("/proc/$(read(ENV["PID"], String))/status"))
        exit(1)
    """
    env = {"STATUS": project.path / "status", "PID": project.path / "pid"}
    project.declare(script, env=env, bug={"match": "the ne+dle|never"}, timeout="5m")
    harness = project.start("run")
    project.write("pid", str(harness.pid))
    project.finish(harness, 1)
    (cell,) = project.cells()
    assert cell["verdict"] == "reproduced"
    assert "the needle" in cell["evidence"]
    assert len(project.log(cell)) < 600_000
    assert int((project.path / "status").read_text().partition("VmHWM:")[2].split()[0]) < 150_000
