"""Runs pytest with a Windows Python under Wine. Arguments go to pytest."""

import asyncio
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import rattler

from harness.base.text import digest
from support.julias import CONDA_CACHE, HOME

ROOT = Path(__file__).parents[1]
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
# pip judges markers by this OS even with --platform, so Windows' own needs are named here.
REQUIREMENTS = [*DECLARED, "colorama", "hypothesis", "pytest"]


async def install_python(prefix):
    # Python 3.12 aborts under Wine.
    gateway = rattler.Gateway(cache_dir=Path(CONDA_CACHE, "repodata"))
    records = await rattler.solve(["conda-forge"], ["python=3.11"], gateway, ["win-64", "noarch"])
    await rattler.install(
        records,
        prefix,
        Path(CONDA_CACHE, "pkgs"),
        platform=rattler.Subdir("win-64"),
        execute_link_scripts=False,
        show_progress=False,
    )


def main():
    if not (wine := shutil.which("wine")):
        sys.exit("Wine is not installed. On Debian: apt-get install wine wine64")
    home = HOME / f"wine-{digest(REQUIREMENTS)}"
    prefix = home / "python"
    if not (home / "ready").exists():
        shutil.rmtree(home, ignore_errors=True)
        asyncio.run(install_python(prefix))
        for_windows = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
        target = f"--target={prefix / 'Lib' / 'site-packages'}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", *for_windows, target, *REQUIREMENTS], check=True)
        (home / "ready").touch()
    env = os.environ | {
        "WINEPREFIX": str(home / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d",  # no download prompts, and no debugger on a crash
        "WINEPATH": f"Z:{prefix / 'Library' / 'bin'}",
        "PYTHONPATH": f"Z:{ROOT}",
    }
    command = [wine, prefix / "python.exe", "-m", "pytest", "-p", "no:cacheprovider", *sys.argv[1:]]
    # Through pipes: under Wine, Python cannot use a file as a standard stream.
    with subprocess.Popen(
        command, cwd=ROOT, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as tests:
        tests.stdin.close()
        for line in tests.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    os._exit(tests.returncode)  # rattler's threads can crash an interpreter that is shutting down


if __name__ == "__main__":
    main()
