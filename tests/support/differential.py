"""A script or a package's tests, run by plain Julia and by jlrepro, and what the two disagree on."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from typing import NamedTuple

from support import julias

_PRINTED_FAILURE = re.compile(r"(?m)^(?:\s*From worker \d+:\t)?(.+?): (?:Test Failed|Error During Test) at ")
_SUMMARY = re.compile(r"(?m)^Test Summary: *\|(.*)\n((?:.* \|[ \d]*(?:No tests|None)?[ \d.m?s]*\n)+)")
_LISTED_VERSION = re.compile(r"\[[0-9a-f]{8}\] (\w+) v(\S+)")
_VERDICTS = {"clean": True, "reproduced": False, "other": False}


class Side(NamedTuple):
    passed: bool | None
    """None if it gives no verdict."""
    failed: set[str]
    """The testsets in which a test failed, by their own names."""
    versions: dict[str, str]
    output: str
    seconds: float


class Compared(NamedTuple):
    plain: Side
    ours: Side
    cell: dict

    @property
    def disagreements(self):
        plain, ours, found = self.plain, self.ours, []
        could_not_start = ours.passed is None and self.cell["phase"] == "resolve" and not plain.versions
        if could_not_start and not plain.passed:
            return []
        if plain.passed != ours.passed:
            did = "passes" if plain.passed else "fails"
            found.append(f"plain Julia {did}, and the cell is {self.cell['verdict']}: {self.cell['reason']}")
        if not plain.passed and plain.failed != ours.failed:
            only = (
                f"{sorted(plain.failed - ours.failed)} in plain Julia, {sorted(ours.failed - plain.failed)} in jlrepro"
            )
            found.append(f"testsets fail on one side only: {only}")
        for name in plain.versions.keys() & ours.versions.keys():
            if plain.versions[name] != ours.versions[name]:
                found.append(f"{name} is {plain.versions[name]} in plain Julia, {ours.versions[name]} in jlrepro")
        return found


class Differential:
    """jlrepro goes first, since Pkg writes in the folders that it is given. Plain Julia has one depot for all runs."""

    def __init__(self, project, registry, version, depot):
        self._project, self._registry, self._version, self._depot = project, registry, version, depot
        # Without a registry in its depot, Pkg would go to its default server.
        if not depot.exists():
            shutil.copytree(registry, depot / "registries" / "Local", ignore=shutil.ignore_patterns(".git"))

    def script(self, path, *words, project=None, flags=()):
        """`words` are further options for jlrepro."""
        own = [*words, *(f"--flag={flag}" for flag in flags), *(["--project", project] if project else [])]
        ours, cell = self._ours(path, *own)
        if project:
            self._julia(f"--project={project}", "-e", "import Pkg; Pkg.instantiate()")
            flags = [*flags, f"--project={project}"]
        plain = self._julia(*flags, path.name, folder=path.parent)
        return Compared(plain._replace(versions={}), ours._replace(failed=failed_in(ours.output)), cell)

    def checkout(self, folder, *, flags=()):
        ours, cell = self._ours(folder, *(f"--flag={flag}" for flag in flags))
        test = f"import Pkg; Pkg.test(julia_args=`{' '.join(flags)}`)"
        return Compared(self._julia(f"--project={folder}", "-e", test), ours, cell)

    def release(self, name, version=None):
        ours, cell = self._ours("--test", name, "--package", f"{name}={version or 'latest'}")
        environment = self._depot / "environments" / f"{name}-{version}"
        if not environment.exists():
            spec = f'name="{name}", version=v"{version}"' if version else f'name="{name}"'
            self._julia(f"--project={environment}", "-e", f"import Pkg; Pkg.add({spec})")
        return Compared(self._julia(f"--project={environment}", "-e", f'import Pkg; Pkg.test("{name}")'), ours, cell)

    def _ours(self, *words):
        began = time.perf_counter()
        cell = self._project.one(*words, "--julia", julias.julia(self._version), "--registry", self._registry)
        seconds = time.perf_counter() - began
        logs = sorted((self._project.path / "results" / cell["id"]).glob("*.log"))
        output = "".join(log.read_text("utf-8") for log in logs)
        return Side(
            _VERDICTS.get(cell["verdict"]), _failed_in_the_record(cell), cell["packages"], output, seconds
        ), cell

    def _julia(self, *words, folder=None):
        julia = julias.julia(self._version)
        depots = [self._depot, julia.parents[1] / "share" / "julia"]
        env = self._project.env | {"JULIA_DEPOT_PATH": os.pathsep.join(map(str, depots))}
        # A file, since a pipe would stay open for as long as a worker that the tests leave behind.
        with tempfile.TemporaryFile() as log:
            began = time.perf_counter()
            done = subprocess.run(
                [julia, "--startup-file=no", *words],
                cwd=folder or self._project.home,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=1800,
            )
            seconds = time.perf_counter() - began
            log.seek(0)
            output = log.read().decode(errors="replace")
        return Side(done.returncode == 0, failed_in(output), _versions_in(output), output, seconds)


def _versions_in(output):
    """As Pkg.test lists them."""
    listing, has_started, _ = output.partition("Testing Running tests")
    return dict(_LISTED_VERSION.findall(listing.rpartition("Manifest")[2])) if has_started else {}


def failed_in(output):
    """By what Test printed, and so without any of jlrepro's code. A runner may print only its summary."""
    output = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", output)
    found = {name.strip() for name in _PRINTED_FAILURE.findall(output)}
    for titles, table in _SUMMARY.findall(output):
        found |= _failed_rows(titles, table.splitlines())
    return found


def _failed_rows(titles, rows):
    """Those with more failures than the rows inside them."""
    ends = [title.end() for title in re.finditer("Fail|Error", titles)]
    own, around = [], []
    for row in rows:
        name, _, counts = row.rpartition("|")
        depth = (len(name) - len(name.lstrip())) // 2
        failures = sum(int(re.search(r"\d*$", counts[:end].ljust(end))[0] or 0) for end in ends)
        del around[depth:]
        if around:
            around[-1]["failures"] -= failures
        around.append({"name": name.strip(), "failures": failures})
        own.append(around[-1])
    return {row["name"] for row in own if row["failures"] > 0}


def _failed_in_the_record(cell):
    paths, found = [testset["name"] for testset in cell["tests"]], set()
    for testset in cell["tests"]:
        path = testset["name"]
        reports = [failure["evidence"] for failure in testset.get("failures", ())]
        if path != "runtests.jl" and any(
            text.startswith(("Test Failed", "Error During", "Unexpected")) for text in reports
        ):
            outer = max((other for other in paths if path.startswith(f"{other}/")), key=len, default="")
            found.add(path.removeprefix(f"{outer}/"))
    return found
