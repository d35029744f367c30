"""Registries from the package server, as Pkg gets them."""

import re
import shutil
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path

from harness.base import files, web
from harness.base.deadline import Deadline
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import one_line, redact
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Julia
from harness.process.model import Command
from harness.process.step import Step

_REMEDY = "Check the network and JULIA_PKG_SERVER; set it empty to use git instead."


def find_server(store: Store, settings: Settings, get_julia: Callable[[], Julia], step: Step) -> "Server | None":
    """None if the user has turned the package server off. Only Pkg knows its default, so a Julia may be needed."""
    address = settings.package_server
    note = store.note("package-server")
    if address is None:
        address = files.recall(note, str)
    if address is None:
        address = _ask_pkg(get_julia(), store, settings.inherited, step)
        files.write_atomically(note, files.to_json(address))
    if not address:
        return None
    if "://" not in address:
        address = f"https://{address}"
    return Server(address.rstrip("/"), settings.package_server_headers, store)


def _ask_pkg(julia: Julia, store: Store, inherited: dict[str, str], step: Step) -> str:
    argv = [julia.executable, *QUIET_FLAGS, "-e", "import Pkg; println(Pkg.pkg_server())"]
    with store.scratch() as scratch:
        code, output = step.run(Command(argv, isolated(inherited, scratch, julia.bundled_depots), scratch))
    if code != 0 or not output.split():
        raise Untestable(f"Julia {julia.version} cannot load Pkg: {one_line(output, 200)}")
    return output.split()[-1]


class Server:
    def __init__(self, address: str, headers: dict[str, str], store: Store) -> None:
        self._address = address
        self._title = f"the package server {redact(address)}"
        self._headers = headers
        self._store = store

    def current(self, step: Step) -> dict[str, str]:
        """The tree hash of each registry that the server has, by UUID."""
        with self._store.scratch() as scratch:
            step.retrying(lambda: self._get("/registries", scratch / "list", step.deadline))
            listing = (scratch / "list").read_text("utf-8", "replace")
        trees = dict(re.findall(r"/registry/([0-9a-f-]{36})/([0-9a-f]{40})", listing))
        if not trees:
            raise Untestable(f"{self._title} lists no registry", _REMEDY)
        return trees

    def download(self, uuid: str, tree: str, target: Path, step: Step, progress: Progress) -> None:
        """Only the newest state of each registry is kept."""
        kept = self._store.use("registries", uuid) / f"{tree}.tar.gz"

        def attempt() -> None:
            self._get(f"/registry/{uuid}/{tree}", target, step.deadline)
            try:
                with tarfile.open(target, "r:gz") as archive:
                    archive.getmembers()
            except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
                raise NetworkFault(f"{self._title} sent a damaged registry", _REMEDY) from error

        with self._store.lock(kept.parent, step.deadline):
            if not kept.exists():
                progress.doing("downloading the registry")
                step.retrying(attempt)
                self._store.discard(kept.parent)
                kept.parent.mkdir(parents=True)
                files.replace(target, kept)
            shutil.copyfile(kept, target)

    def _get(self, path: str, target: Path, deadline: Deadline) -> None:
        address = self._address + path
        timeout = min(30, deadline.remaining())
        try:
            with target.open("wb") as file, web.request(address, headers=self._headers, timeout=timeout) as response:
                for data in response.iter_raw():
                    file.write(data)
                    deadline.remaining()
        except web.Refused as refusal:
            may_pass = refusal.status >= 500 or refusal.status in (408, 429)
            kind = NetworkFault if may_pass else Untestable
            raise kind(f"{self._title} answers {refusal.status} for {path}", _REMEDY) from refusal
        except web.NoAnswer as cause:
            raise NetworkFault(f"{self._title} cannot be reached ({cause})", _REMEDY) from cause
