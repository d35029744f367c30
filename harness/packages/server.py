"""Registries from the package server, as Pkg gets them."""

import base64
import errno
import http.client
import os
import re
import shutil
import tarfile
import urllib.error
import urllib.parse
import urllib.request
import zlib
from collections.abc import Callable
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.text import one_line, redact
from harness.julia import build
from harness.julia.build import Julia
from harness.process.step import Step

_REMEDY = "Check the network and JULIA_PKG_SERVER; set it empty to use git instead."


def address(step: Step, julia: Callable[[], Julia]) -> str | None:
    """None if the user has turned the package server off."""
    server = os.environ.get("JULIA_PKG_SERVER")
    if server is None:
        server = _pkgs_default(step, julia)
    return (server if "://" in server else f"https://{server}").rstrip("/") if server else None


def _pkgs_default(step: Step, get_julia: Callable[[], Julia]) -> str:
    note = step.store.root / "notes" / "package-server.json"
    if (server := files.recall(note, str)) is None:
        julia = get_julia()
        with step.store.scratch() as scratch:
            ask = [julia.executable, *build.QUIET_FLAGS, "-e", "import Pkg; println(Pkg.pkg_server())"]
            code, output = step.run(ask, build.environment(scratch, julia.bundled_depots))
        if code != 0 or not output.split():
            raise Untestable(f"Julia {julia.version} cannot load Pkg: {one_line(output, 200)}")
        files.write_atomically(note, files.to_json(server := output.split()[-1]))
    return server


def _get(step: Step, server: str, path: str, target: Path) -> None:
    try:
        url = urllib.parse.urlsplit(server + path)
        request = urllib.request.Request(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl())
        if url.username:
            login = urllib.parse.unquote(f"{url.username}:{url.password or ''}")
            request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        if flavour := os.environ.get("JULIA_PKG_SERVER_REGISTRY_PREFERENCE"):
            request.add_header("Julia-Registry-Preference", flavour)
        request.add_header("User-Agent", "jlrepro")
        with urllib.request.urlopen(request, timeout=min(30, step.remaining())) as answer, target.open("wb") as file:
            while data := answer.read1(1 << 16):
                file.write(data)
                step.remaining()
    except urllib.error.HTTPError as error:
        error.close()
        kind = NetworkFault if error.code >= 500 or error.code in (408, 429) else Untestable
        raise kind(f"the package server {redact(server)} answers {error.code} for {path}", _REMEDY) from error
    except (OSError, http.client.HTTPException, ValueError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        cause = getattr(error, "reason", error)
        raise NetworkFault(f"the package server {redact(server)} cannot be reached ({cause})", _REMEDY) from error


def current(step: Step, server: str) -> dict[str, str]:
    """The tree hash of each registry that the server has, by UUID."""
    with step.store.scratch() as scratch:
        step.retrying(lambda: _get(step, server, "/registries", scratch / "list"))
        listing = (scratch / "list").read_bytes().decode(errors="replace")
    if not (trees := dict(re.findall(r"/registry/([0-9a-f-]{36})/([0-9a-f]{40})", listing))):
        raise Untestable(f"the package server {redact(server)} lists no registry", _REMEDY)
    return trees


def download(step: Step, server: str, uuid: str, tree: str, target: Path) -> None:
    """Only the newest state of each registry is kept."""
    kept = step.store.use("registries", uuid) / f"{tree}.tar.gz"

    def attempt() -> None:
        _get(step, server, f"/registry/{uuid}/{tree}", target)
        try:
            with tarfile.open(target, "r:gz") as archive:
                archive.getmembers()
        except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
            raise NetworkFault(f"the package server {redact(server)} sent a damaged registry", _REMEDY) from error

    with step.lock(kept.parent):
        if not kept.exists():
            step.progress.doing("downloading the registry")
            step.retrying(attempt)
            step.store.discard(kept.parent)
            kept.parent.mkdir(parents=True)
            files.replace(target, kept)
        shutil.copyfile(kept, target)
