"""The guards are tried only on files and listeners that each test sets up."""

import contextlib
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from harness.process import sandbox
from harness.process.model import Command, Limits
from harness.process.output import Log
from harness.process.run import run
from support import julias
from support.project import QUICK, ROOT, by_name
from support.registry import write_package
from support.stack import ArtifactServer


@pytest.fixture
def listeners(tmp_path_factory):
    """TCP and UDP on loopback, and a Unix socket. Afterwards nothing must have reached them."""
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp, socket.socket(socket.AF_UNIX) as unix:
        for listener, address in ((tcp, ("127.0.0.1", 0)), (udp, ("127.0.0.1", 0)), (unix, path)):
            listener.bind(address)
            listener.setblocking(False)
        tcp.listen()
        unix.listen()
        yield tcp.getsockname()[1], udp.getsockname()[1], path
        for receive in (tcp.accept, unix.accept, lambda: udp.recv(1)):
            with pytest.raises(BlockingIOError):
                receive()


def test_a_denial_is_never_the_bug(project, listeners):
    tcp, udp, unix = listeners
    private, own = project.home / "private.txt", project.write("notes.jl", 'println("hush-hush")')
    private.write_text("hush-hush")
    before = private.stat()
    scripts = {
        "home": f'print(read("{private}", String))',
        "tilde": 'print(read(expanduser("~/private.txt"), String))',
        "project": f'print(read("{own}", String))',
        "listing": f'readdir("{project.store}")',
        "write": f'write("{project.home}/new", "")',
        "remove": f'rm("{private}")',
        "mode": f'chmod("{private}", 0o777)',
        "child": f"run(`cat {private}`)",
        "secret": 'print(ENV["PLAIN_NAME"])',
        "parent": f'print(read("/proc/{os.getpid()}/environ", String))',
        "tcp": f'using Sockets; connect(ip"127.0.0.1", {tcp})',
        "unix": f'using Sockets; connect("{unix}")',
        "caught": f'try read("{private}") catch e; showerror(stdout, e) end',
    }
    for name, script in scripts.items():
        project.declare(script, name, sandbox=True, bug={"match": "denied|refused|ERROR"})
    project.declare(f'using Sockets; send(UDPSocket(), ip"127.0.0.1", {udp}, "x")', "udp", sandbox=True)
    project.declare('include("../notes.jl")', "include", sandbox=True)
    cells = by_name(project.run("-j2", PLAIN_NAME="hush-hush"))
    assert {name: cells[name]["rule"] for name in scripts} == dict.fromkeys(scripts, "denied")
    assert cells["include"]["rule"] == "uncopied-file"
    assert "--env PLAIN_NAME" in cells["secret"]["reason"]
    assert "--no-sandbox" in cells["home"]["reason"]
    assert (private.stat().st_ctime_ns, os.listdir(project.home)) == (before.st_ctime_ns, ["private.txt"])
    assert not any(b"hush-hush" in file.read_bytes() for file in project.path.glob("results/**/*.*") if file.is_file())
    assert project.one("project", "--no-sandbox")["verdict"] == "clean"


def test_a_link_that_a_script_leaves_is_not_followed(project):
    (private := project.home / "private.txt").write_text("ERROR: hush-hush")
    script = f'rm("../repl-errors"); symlink("{private}", "../repl-errors"); symlink("{private}", "../a.dmp");'
    project.declare(script, host="repl")
    assert project.one("--sandbox")["verdict"] == "untestable"
    assert not any(b"hush-hush" in file.read_bytes() for file in project.path.glob("results/**/*.*") if file.is_file())


def test_crashes_threads_and_workers_are_as_outside(project):
    project.declare("peek(at) = unsafe_load(Ptr{Int}(at))\npeek(16)", "crash")
    project.declare("ccall(:abort, Cvoid, ())", "abort")
    project.declare("Threads.@threads for _ in 1:2; Threads.threadid() == 2 && error(:t) end", "threads", flags=["-t2"])
    project.declare('write("a", "1"); mv("a", joinpath(mktempdir(), "b")); write(expanduser("~/c"), "")', "files")
    project.declare("using Distributed; remotecall_fetch(myid, only(addprocs(1))) == 2 || exit(1)", "workers")
    inside, outside = (
        {cell["reproducer"]: (cell["verdict"], cell["signature"]) for cell in project.run("-j2", option)}
        for option in ("--sandbox", "--no-sandbox")
    )
    assert inside == outside
    assert [verdict for verdict, _ in inside.values()][:4] == ["reproduced"] * 3 + ["clean"]


def test_building_and_precompiling_are_confined_too(project, own_registry):
    mark, day = project.home / "mark", "2024-01-01"
    build = 'write("deps.jl", "const BUILT = true")'
    own_registry.release("Fair", "1.0.0", day, 'include("../deps/deps.jl")', files={"deps/build.jl": build})
    own_registry.release("Builds", "1.0.0", day, files={"deps/build.jl": f'write("{mark}", "")'})
    own_registry.release("Compiles", "1.0.0", day, 'write(joinpath(pkgdir(Fair), "x"), "")', {"Fair": "1"})
    scripts = {
        "fair": ("Fair", "using Fair; @assert Fair.BUILT"),
        "runs": ("Fair", 'using Fair; write(pathof(Fair), "")'),
        "builds": ("Builds", "using Builds"),
        "compiles": ("Compiles", "using Compiles"),
    }
    for name, (package, script) in scripts.items():
        project.declare(script, name, packages={package: "1.0.0"}, registries=[own_registry.path], sandbox=True)
    rules = {name: cell["rule"] for name, cell in by_name(project.run("-j2")).items()}
    assert rules == {"fair": "passed", "runs": "denied", "builds": "denied", "compiles": "denied"}
    assert not mark.exists()
    replayed = project.jlrepro("replay", next(project.path.glob("results/runs-*")), "--out", "again", status=3)
    assert "the sandbox refused" in replayed.stdout


@pytest.mark.parametrize(
    "julia", ["1.10.4", *(pytest.param(one, marks=pytest.mark.thorough) for one in ("1.7.1", "1.12.5"))]
)
def test_code_that_pkg_starts_to_choose_artifacts_is_confined(project, own_registry, julia):
    mark, wanted = project.home / "mark", f"wanted{uuid.uuid4().hex}"  # one that no test has left in the store
    with contextlib.closing(ArtifactServer()) as server:
        selector = f"""
        using Artifacts, TOML
        try write("{mark}", "") catch end
        declared = select_downloadable_artifacts(joinpath(@__DIR__, "..", "Artifacts.toml"); include_lazy=true)
        TOML.print(stdout, filter(pair -> pair[1] == get(ENV, "DEPLOY_TOKEN", ENV["WANTED"]), declared))
        """
        declared = server.offer(wanted, lazy=True) + server.offer("leaked", lazy=True)
        files = {"Artifacts.toml": declared, ".pkg/select_artifacts.jl": selector}
        own_registry.release("Chooses", "1.0.0", "2024-01-01", "", files=files)
        keys = {"packages": {"Chooses": "1.0.0"}, "registries": [own_registry.path], "env": {"WANTED": wanted}}
        project.declare("using Chooses", julia=julia, sandbox=True, **keys)
        assert project.one(DEPLOY_TOKEN="leaked")["verdict"] == "clean"
        assert set(server.requests) == {f"/{wanted}.tar.gz"}
    assert not mark.exists()


def test_someone_s_folder_cannot_ask_for_a_secret(project):
    project.declare("exit(0)", env={"DEPLOY_TOKEN": "theirs-12345678"})
    project.run(DEPLOY_TOKEN="theirs-12345678")
    folder, env = next(project.path.glob("results/*/cell.json")).parent, {"DEPLOY_TOKEN": "mine-12345678"}
    for command in ("replay", "run"):
        refused = project.jlrepro(command, folder, "--sandbox", status=3, **env)
        assert "may not ask for your DEPLOY_TOKEN" in refused.stderr


@pytest.mark.thorough
def test_a_suite_may_write_in_its_own_folder(project, own_registry):
    folder = write_package(project.path / "Mine", "Mine", "1.0.0", "")
    project.write("Mine/test/runtests.jl", 'isfile("out") && error("left over"); write("out", "")')
    words = [folder, "--julia", "1.10.4", "--registry", own_registry.path, "--sandbox", "--repeat", "2", QUICK]
    assert project.one(*words)["verdict"] == "clean"


@pytest.mark.parametrize("attempt", ["read", "write", "truncate", "tcp", "udp", "unix", "nothing"])
def test_without_namespaces(tmp_path, listeners, attempt):
    tcp, udp, unix = listeners
    (scratch := tmp_path / "scratch").mkdir()
    (private := tmp_path / "private").write_text("hush")
    code = {
        "read": f"open('{private}')",
        "write": f"open('{private}', 'a')",
        "truncate": f"os.truncate('{private}', 0)",
        "tcp": f"socket().connect(('127.0.0.1', {tcp}))",
        "udp": f"socket(type=SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
        "unix": f"socket(AF_UNIX).connect('{unix}')",
        "nothing": "open('own', 'w'); socketpair()",
    }[attempt]
    confinement = sandbox.confinement([sys.prefix, sys.base_prefix], [scratch], [])._replace(has_namespaces=False)
    argv, log = [sys.executable, "-ISc", f"import os; from socket import *; {code}"], Log()
    ended = run(Command(argv, {}, scratch, confinement=confinement), Limits(60), log.write)
    assert (ended.code, "Permission denied" in log.text()) == ((0, False) if attempt == "nothing" else (1, True))
    assert private.read_text() == "hush"


def test_a_project_among_the_system_s_folders_stays_hidden():
    shown = sandbox.confinement([], [], [Path("/usr/src/app")]).readable
    assert "/usr/bin" in shown
    assert not {"/usr", "/usr/src", "/usr/src/app"} & set(shown)


def test_it_sees_only_its_own_processes_and_temporary_files(project):
    with subprocess.Popen([sys.executable, "-c", "input()", "--password=hush-hush"], stdin=subprocess.PIPE) as other:
        seen = 'for id in readdir("/proc") all(isdigit, id) && print(read("/proc/$id/cmdline", String)) end'
        project.declare(f"{seen}\n@assert ccall(:kill, Cint, (Cint, Cint), {other.pid}, 0) == -1", "processes")
        cache = f"/tmp/cache-{uuid.uuid4().hex}"
        hidden = f'cache = try mkpath("{cache}") catch; nothing end\ncache === nothing || error("needs the cache")'
        project.declare(hidden, "temporary")
        cells = by_name(project.run("--sandbox"))
        other.communicate(b"\n")
    assert [cell["verdict"] for cell in cells.values()] == ["clean", "reproduced"]
    assert project.log(cells["processes"]).count("--startup-file=no") == 1
    assert "python" not in project.log(cells["processes"])
    assert not os.path.exists(cache)


def test_it_learns_nothing_of_a_file_and_does_not_pass_for_lack_of_one(project):
    mine = ROOT / "pyproject.toml"
    project.declare(f'print(filesize(reverse("{str(mine)[::-1]}")))', "size")
    project.declare('isfile("/etc/shadow") && error("the bug")', "asks_first")
    project.declare("run(`my-own-tool`)", "program")
    project.write("bin/my-own-tool", "#!/bin/sh\n").chmod(0o755)
    cells = by_name(project.run("--sandbox", PATH=f"{project.env['PATH']}:{project.path / 'bin'}"))
    assert project.log(cells["size"]) == "0"
    assert (cells["asks_first"]["rule"], cells["program"]["rule"]) == ("denied", "denied")


def test_it_reads_only_the_artifacts_that_its_packages_declare(project, own_registry):
    with contextlib.closing(ArtifactServer()) as server:
        for name in ("Open", "Closed"):
            files = {"Artifacts.toml": server.offer(f"{name}{uuid.uuid4().hex}")}
            own_registry.release(name, "1.0.0", "2024-01-01", files=files)
            listing = 'for depot in DEPOT_PATH, (root, _, files) in walkdir("$depot/artifacts"; onerror=identity)'
            script = f'{listing}\n foreach(file -> print(read("$root/$file", String)), files) end'
            project.declare(script, name, packages={name: "1.0.0"}, registries=[own_registry.path])
        assert "Closed" in project.log(project.one("Closed"))
        assert "Closed" not in project.log(project.one("Open", "--sandbox"))


@pytest.mark.compiled
def test_gdb_gets_none_of_the_cells_variables(project):
    gdb = project.write("bin/gdb", '#!/bin/sh\necho "gdb has $THEIRS in $PWD, at home in $HOME"\n')
    gdb.chmod(0o755)
    deaf = "foreach(number -> ccall(:signal, Ptr{Cvoid}, (Cint, Ptr{Cvoid}), number, Ptr{Cvoid}(1)), (3, 10))"
    keys = {"flags": ["--handle-signals=no"], "idle_timeout": 2, "env": {"THEIRS": "theirs"}, "sandbox": True}
    project.declare(f"{deaf}; sleep(100)", **keys)
    cell = project.one(PATH=f"{gdb.parent}:{project.env['PATH']}")
    assert f"gdb has  in /, at home in {project.home}" in project.log(cell)


def through(project, launcher, *words, **env):
    """The cells of a run that `launcher` starts."""
    command = [*launcher, sys.executable, "-m", "harness", "run", "--json", *words]
    done = subprocess.run(command, cwd=project.path, env=project.env | env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return by_name(json.loads(done.stdout)["cells"])


def test_without_user_namespaces_there_is_no_sandbox(project):
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'  # only within the test's own namespace
    launcher = ["unshare", "--user", "--map-root-user", "sh", "-c", forbid, "-"]
    (private := project.home / "private").write_text("hush-hush")
    private.chmod(0o600)
    project.declare(f'chmod("{private}", 0o666)', "mode", sandbox=True)
    project.declare(f'print(read("{private}", String))', "read", sandbox=True)
    refused = through(project, launcher, "mode")["mode"]
    assert (refused["verdict"], private.stat().st_mode & 0o777) == ("untestable", 0o600)
    assert "there is no sandbox" in refused["reason"]
    assert through(project, launcher, "read", JLREPRO_SANDBOX="partial")["read"]["rule"] == "denied"


def as_nobody(folder):
    """A launcher that gives up root. In a mount namespace of its own, it first opens the way to what a run needs."""
    needed = [Path(path).resolve() for path in (ROOT / "harness", sys.prefix, sys.base_prefix, julias.HOME, folder)]
    closed = {above for path in needed for above in path.parents if not above.stat().st_mode & 0o001}
    steps = []
    for number, path in enumerate(needed):
        steps.append(f"mkdir /mnt/{number} && mount --rbind {shlex.quote(str(path))} /mnt/{number}")
    steps += [f"mkdir -p {above} && mount -t tmpfs -o mode=755 none {above}" for above in sorted(closed)]
    for number, path in enumerate(needed):
        steps.append(f"mkdir -p {shlex.quote(str(path))} && mount --rbind /mnt/{number} {shlex.quote(str(path))}")
    leave = 'cd "$PWD" && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"'
    subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
    return ["unshare", "--mount", "sh", "-ec", " && ".join(["mount -t tmpfs none /mnt", *steps, leave]), "-"]


@pytest.mark.cold
def test_an_ordinary_user_has_the_whole_sandbox(project):
    (private := project.home / "private").write_text("hush-hush")
    packages = {"Mine": {"path": write_package(project.path / "Mine", "Mine", "1.0.0", "")}}
    project.defaults |= {"julia": {"path": julias.julia("1.10.4")}, "sandbox": True}
    project.declare(f'chmod("{private}", 0o666)', "mode")
    project.declare("ccall(:abort, Cvoid, ())", "abort")
    project.declare('write("/tmp/out", "1"); @assert !ispath("/proc/1")', "own")
    project.declare("using Mine", "package", packages=packages, registries=[])
    before = private.stat().st_mode
    launcher = as_nobody(project.path.parent) if os.geteuid() == 0 else []
    cells = through(project, launcher, PYTHONDONTWRITEBYTECODE="1")
    assert [cell["rule"] for cell in cells.values()] == ["denied", "the-bug", "passed", "passed"]
    assert "SIGABRT" in cells["abort"]["signature"]
    assert (private.stat().st_mode, (project.path / "results").stat().st_uid != 0) == (before, True)


def test_paths_that_are_not_hidden_deny_nothing(project):
    with tempfile.NamedTemporaryFile(dir="/tmp") as left:
        project.declare('cd(mktempdir("/tmp")); isdir("/var/tmp/") && split("1//2", "//")[3]', "ordinary")
        project.declare(f'write("{left.name}", "1"); isfile("{left.name}") && error("made")', "makes")
        project.declare(f'isfile("{left.name}") && error("found")', "misses")
        cells = project.run("--sandbox")
    assert [cell["rule"] for cell in cells] == ["the-bug", "the-bug", "denied"]
