"""Writing a working matrix, noxfile and example reproducer."""

import contextlib
import json
import os
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import redact
from harness.julia import releases
from harness.matrix import bounds, projects, versions
from harness.matrix.schema import json_schema
from harness.matrix.targets import as_usage

_TEMPLATES = Path(__file__).with_name("templates")
_FAR = 50
"""A minor or patch number that no Julia has reached."""


class Initialised(NamedTuple):
    written: dict[Path, bool]
    """False for a file that was there, and was kept."""
    lacks_source: bool
    """The workflows do not know where to install jlrepro from."""
    lacks_register: bool
    """The user's own noxfile does not call `register`."""


def init(folder: Path, *, github: bool, source: str | None) -> Initialised:
    wanted = {"matrix.yaml": _template("matrix.yaml"), "noxfile.py": _template("noxfile.py.txt")}
    package = None
    if github or not (folder / "matrix.yaml").exists():
        with as_usage():
            package = projects.package_in(folder)
    if not (folder / "matrix.yaml").exists():
        if package and (folder / "test" / "runtests.jl").is_file():
            wanted["matrix.yaml"] = _for_a_package(package, projects.project_in(folder) or projects.Project())
        else:
            wanted["reproducers/example.jl"] = _template("example.jl")
        wanted["matrix.schema.json"] = files.to_json(json_schema()).decode()
    if github:
        source = source or _own_source()
        value = json.dumps(_for_pip(source)) if source else "${{ vars.JLREPRO_SOURCE }}"
        names = ["nightly.yml", "bisect.yml", "triage.yml"]
        if package:
            names.append("check.yml")
        for name in names:
            text = _template(name).replace('JLREPRO_SOURCE: "."', f"JLREPRO_SOURCE: {value}")
            wanted[f".github/workflows/{name}"] = text
    written = {}
    for name, text in wanted.items():
        path = folder / name
        written[path] = not os.path.lexists(path)
        if written[path]:
            files.write_atomically(path, text)
    has_register = b"harness.sessions" in (folder / "noxfile.py").read_bytes()
    return Initialised(written, lacks_source=github and not source, lacks_register=not has_register)


def _for_a_package(name: str, project: projects.Project) -> str:
    julias = _ends_of(project.compat.get("julia", "*"))
    return _template("package.yaml").replace("JULIAS", ", ".join(julias)).replace("NAME", name)


def _ends_of(bound: str) -> list[str]:
    """The oldest and the newest Julia that a compat entry allows."""
    numbers = [f"1.{minor}.{patch}" for minor in range(_FAR + 1) for patch in range(_FAR + 1)]
    allowed = [one for one in numbers if versions.at_least(one, releases.OLDEST) and bounds.project_accepts(bound, one)]
    if not allowed:
        raise UsageError(
            f'this package\'s compat, julia = "{bound}", allows no Julia from {releases.OLDEST} on',
            "Widen it in Project.toml: jlrepro does not test older ones.",
        )

    def named(release: str) -> str:
        """A series stands for its last patch, as in most packages' CI."""
        series = versions.series(release)
        return series if f"{series}.{_FAR}" in allowed else release

    oldest = named(allowed[0]) if allowed[0].endswith(".0") else allowed[0]
    newest = "release" if allowed[-1] == numbers[-1] else named(allowed[-1])
    return list(dict.fromkeys([oldest, newest]))


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _own_source() -> str | None:
    """The git URL and commit from which pip installed us, if a runner could reach it."""
    with contextlib.suppress(PackageNotFoundError, KeyError, ValueError):
        origin = json.loads(distribution("jlrepro").read_text("direct_url.json") or "")
        if origin["url"].startswith("https://") and "@" not in origin["url"]:
            return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def _for_pip(source: str) -> str:
    is_url_or_path = re.fullmatch(r"(?:git\+)?(?:https|ssh)://\S+|\.\S*", source)
    if not is_url_or_path or "${{" in source or redact(source) != source:
        raise UsageError(
            "--source must be a URL without credentials, or a path that starts with a dot",
            "jlrepro is not on PyPI: write it like git+https://HOST/OWNER/jlrepro@COMMIT.",
        )
    is_repository = source.startswith(("https", "ssh")) and not source.endswith((".whl", ".tar.gz", ".zip"))
    return f"git+{source}" if is_repository else source
