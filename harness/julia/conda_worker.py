"""py-rattler's part, as a script: in a process of its own it has a timeout and can be interrupted.

    conda_worker.py CACHE versions NAME
    conda_worker.py CACHE install|install-dated SPEC PREFIX

Exits 3 if there is nothing to install, and 1 on any other fault.
"""

import asyncio
import datetime
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

CHANNELS = ["conda-forge"]


async def work(cache: Path, action: str, spec: str, prefix: str = "") -> None:
    gateway = rattler.Gateway(cache_dir=cache / "repodata")
    newest = None
    if action != "install":
        found = await gateway.query(CHANNELS, [rattler.Subdir.current()], [spec], recursive=False)
        records = [record for group in found for record in group]
        if action == "versions":
            print("versions:", *sorted({str(record.version) for record in records}))
            return
        built = [record.timestamp for record in records if record.timestamp]
        newest = max(built) + datetime.timedelta(days=14) if built else None
    solution = await rattler.solve(
        CHANNELS, [spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect(), exclude_newer=newest
    )
    # The link scripts of Julia up to 1.8.5 call Pkg, which goes to the network and can stall for minutes.
    await rattler.install(solution, prefix, cache_dir=cache / "pkgs", execute_link_scripts=False, show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(work(Path(sys.argv[1]), *sys.argv[2:]))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        status = 3 if isinstance(error, SolverError) else 1
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down
