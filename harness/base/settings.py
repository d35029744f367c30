"""What the user's environment variables say. A front door reads them once, and passes them on."""

import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.secrets import Secrets
from harness.base.variables import CI_MARKERS

RUN_VARIABLE = "JLREPRO_RUN"


class GitHub(Struct, frozen=True):
    api: str = "https://api.github.com"
    token: str = ""
    step_summary: Path | None = None
    is_actions: bool = False


class Terminal(Struct, frozen=True):
    is_dumb: bool = False
    is_windows_terminal: bool = False
    wants_colour: bool = True
    is_unattended: bool = False
    """These CI systems give a job a terminal, at which nobody sits. Of GitHub's runners, `act` does."""


class Settings(Struct, frozen=True, kw_only=True):
    inherited: dict[str, str]
    """The whole environment, for installing. A cell gets only a part."""
    secrets: Secrets
    run: str
    run_is_shared: bool
    """The run's id was given, so other processes may be part of this run."""
    job: str | None
    home: Path | None
    installer: str
    accepts_partial_confinement: bool
    refresh: str
    juliaup_server: str | None
    nightly_server: str
    julia_repository: str
    juliaup_depot: str
    conda_cache: Path | None
    package_server: str | None
    """None leaves the choice to Pkg, and empty turns the server off."""
    package_server_headers: dict[str, str]
    """Those of Pkg's by which the server chooses between its newest registry and one that lags."""
    github: GitHub
    terminal: Terminal


def _path(text: str | None) -> Path | None:
    return Path(text) if text else None


def _new_run_id() -> str:
    return f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{files.token()}"


def _ci_state(value: str | None) -> str:
    """In Pkg's letters: not set, true, false or other."""
    if value is None:
        return "n"
    if value.lower() in ("true", "t", "1", "yes", "y"):
        return "t"
    if value.lower() in ("false", "f", "0", "no", "n"):
        return "f"
    return "o"


def _package_server_headers(variables: Mapping[str, str]) -> dict[str, str]:
    headers = {"Julia-CI-Variables": ";".join(f"{name}={_ci_state(variables.get(name))}" for name in CI_MARKERS)}
    if preference := variables.get("JULIA_PKG_SERVER_REGISTRY_PREFERENCE"):
        headers["Julia-Registry-Preference"] = preference
    return headers


def read_settings(variables: Mapping[str, str]) -> Settings:
    """A bad value is refused only by what uses it, so that it does not stop `list` or `nox -l`."""
    get = variables.get
    return Settings(
        inherited=dict(variables),
        secrets=Secrets(variables),
        run=get(RUN_VARIABLE) or _new_run_id(),
        run_is_shared=bool(get(RUN_VARIABLE)),
        job=get("JLREPRO_JOB"),
        home=_path(get("JLREPRO_HOME")),
        installer=get("JLREPRO_INSTALLER", "").strip().lower() or "auto",
        accepts_partial_confinement=get("JLREPRO_SANDBOX", "").strip().lower() == "partial",
        refresh=get("JLREPRO_REFRESH") or "6h",
        juliaup_server=get("JULIAUP_SERVER"),
        nightly_server=get("JULIAUP_NIGHTLY_SERVER", "").rstrip("/") or "https://julialangnightlies-s3.julialang.org",
        julia_repository=get("JLREPRO_JULIA_REPOSITORY") or "https://github.com/JuliaLang/julia",
        juliaup_depot=get("JULIAUP_DEPOT_PATH", "").strip() or "~/.julia",
        conda_cache=_path(get("RATTLER_CACHE_DIR")),
        package_server=get("JULIA_PKG_SERVER"),
        package_server_headers=_package_server_headers(variables),
        github=GitHub(
            api=get("GITHUB_API_URL", "").rstrip("/") or GitHub().api,
            token=(get("GITHUB_TOKEN") or get("GH_TOKEN") or "").strip(),
            step_summary=_path(get("GITHUB_STEP_SUMMARY")),
            is_actions=get("GITHUB_ACTIONS") == "true",
        ),
        terminal=Terminal(
            is_dumb=get("TERM") == "dumb",
            is_windows_terminal="WT_SESSION" in variables,
            wants_colour=not get("NO_COLOR"),
            is_unattended=any(get(name) == "true" for name in ("GITHUB_ACTIONS", "BUILDKITE", "CIRCLECI", "TRAVIS")),
        ),
    )
