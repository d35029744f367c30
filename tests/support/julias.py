"""Real Julias and the real juliaup, from conda-forge. They are kept between test runs."""

import functools
import io
import json
import os
import re
import tarfile
from pathlib import Path

import platformdirs

from harness.base.parallel import in_parallel
from harness.base.progress import Silent
from harness.base.settings import read_settings
from harness.base.store import Store
from harness.julia.conda import Conda
from harness.process.step import Step
from support.http import Server

HOME = Path(os.environ.get("JLREPRO_TEST_HOME") or platformdirs.user_cache_path("jlrepro-tests"))
CONDA_CACHE = os.environ.get("RATTLER_CACHE_DIR") or str(HOME / "downloads" / "conda")
RELEASES = ["1.6.5", "1.7.0", "1.7.1", "1.7.2", "1.9.4", "1.10.0", "1.10.1", "1.10.2", "1.10.3", "1.10.4", "1.12.5"]


@functools.cache
def _conda():
    return Conda(Store(HOME), read_settings(os.environ))


def offered():
    return _conda().offer(Step("install", 1200), Silent()).versions


@functools.cache
def julia(version):
    return Path(_conda().get(version, Step("install", 1200), Silent()).executable)


@functools.cache
def juliaup():
    return _conda().juliaup(Step("install", 1200), Silent())


def install_all():
    in_parallel(julia, RELEASES, 2)


class Mirror(Server):
    """What juliaup's servers give, with archives that link to real Julias."""

    def __init__(self):
        super().__init__()
        self.channels = {version: version for version in RELEASES} | {"release": "1.10.4", "1.10": "1.10.4"}
        self.builds = {"latest": "1.12.5"}
        """What an archive really holds, where that is not its name: a version, a path, or None for nothing."""
        self.by_commit = {}
        """The version that each build of Julia's CI really is, by its whole path."""
        self.libraries = {}
        """Files for each archive's lib/julia, by name: their content, or the target of a link."""

    def answer(self, path):
        if path.endswith("DBVERSION"):
            return b"99.0.0\n"
        if "/versiondb/" in path:
            full = {version: f"{version}+0.x64.linux.gnu" for version in self.channels.values()}
            versions = {name: {"UrlPath": f"bin/julia-{version}-linux.tar.gz"} for version, name in full.items()}
            channels = {channel: {"Version": full[version]} for channel, version in self.channels.items()}
            return json.dumps(
                {"Version": "99.0.0", "AvailableVersions": versions, "AvailableChannels": channels}
            ).encode()
        if path in self.by_commit:
            return _archive(self.by_commit[path], {})
        if re.search(r"julia-[0-9a-f]{10}-", path):
            return None
        if path.endswith(".tar.gz"):
            name = path.rpartition("/")[2].split("-")[1]
            return _archive(self.builds.get(name, name), self.libraries)
        return b"" if path == "/bin/" else None


def _archive(build, libraries):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name in ("julia", "julia/bin", "julia/lib", "julia/lib/julia"):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(folder)
        if build:
            link = tarfile.TarInfo("julia/bin/julia")
            link.type, link.linkname = tarfile.SYMTYPE, str(build if isinstance(build, Path) else julia(build))
            archive.addfile(link)
        for name, content in libraries.items():
            entry = tarfile.TarInfo(f"julia/lib/julia/{name}")
            if isinstance(content, bytes):
                entry.size, entry.mode = len(content), 0o555
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type, entry.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(entry)
    return data.getvalue()
