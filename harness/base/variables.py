"""Which of the user's environment variables go where. A secret can have any name, so a cell gets only known ones."""

import fnmatch
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

CI_MARKERS = (
    *("APPVEYOR", "CI", "CI_SERVER", "CIRCLECI", "CONTINUOUS_INTEGRATION", "GITHUB_ACTIONS", "GITLAB_CI"),
    *("JULIA_CI", "JULIA_PKGEVAL", "JULIA_REGISTRYCI_AUTOMERGE", "TF_BUILD", "TRAVIS"),
)
"""As Pkg has them."""

_FOR_ANY_CELL = f"""
    PATH LD_LIBRARY_PATH LANG LANGUAGE LC_* TZ TERM USER LOGNAME SHELL
    *_NUM_THREADS OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
    {" ".join(CI_MARKERS)} BUILDKITE RUNNER_OS RUNNER_ARCH
"""
# A sandbox has no use for these: it has its own home, and no display, GPU or network.
_OUTSIDE_A_SANDBOX = """
    HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY XAUTHORITY
    LD_PRELOAD DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH NIX_LD NIX_LD_LIBRARY_PATH LOCALE_ARCHIVE
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
    PROGRAMDATA PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* NUMBER_OF_PROCESSORS PROCESSOR_*
    CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_HOME CUDA_PATH NVIDIA_VISIBLE_DEVICES
    HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ROCM_PATH HSA_OVERRIDE_GFX_VERSION ONEAPI_DEVICE_SELECTOR ZE_AFFINITY_MASK
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_ALLOW_PROTOCOL
    JULIA_PKG_SERVER JULIA_PKG_SERVER_REGISTRY_PREFERENCE JULIA_PKG_USE_CLI_GIT JULIA_NO_VERIFY_HOSTS
    JULIA_SSL_CA_ROOTS_PATH JULIA_SSL_NO_VERIFY_HOSTS JULIA_SSH_NO_VERIFY_HOSTS
    JULIAUP_CHANNEL JULIAUP_DEPOT_PATH JULIAUP_SERVER JULIAUP_NIGHTLY_SERVER
"""
# No script is configured by what a shell notes for itself, and a cell has values of its own for the others.
_NEVER_MISSED = re.compile(r"_|PWD|OLDPWD|SHLVL|HOME|TMPDIR|TMP|TEMP|JULIA_(?:DEPOT_PATH|LOAD_PATH|PROJECT)|JLREPRO_.*")


def _matching(variables: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    """`*` stands for any text. Windows ignores case."""
    exact = {os.path.normcase(pattern) for pattern in patterns}
    globs = [pattern for pattern in exact if "*" in pattern]
    found = {}
    for name, value in variables.items():
        if os.path.normcase(name) in exact or any(fnmatch.fnmatch(name, glob) for glob in globs):
            found[name] = value
    return found


def known(inherited: Mapping[str, str], *, in_a_sandbox: bool = False) -> dict[str, str]:
    """Those that a cell inherits unasked."""
    patterns = _FOR_ANY_CELL if in_a_sandbox else _FOR_ANY_CELL + _OUTSIDE_A_SANDBOX
    found = _matching(inherited, patterns.split())
    found.pop("JULIA_NUM_THREADS", None)  # the cell's flags say that
    return found


def passed(inherited: Mapping[str, str], pass_env: Iterable[str]) -> dict[str, str]:
    """Those that a cell sees only because it asks for them."""
    asked = _matching(inherited, pass_env)
    unasked = known(asked, in_a_sandbox=True)
    return {name: value for name, value in asked.items() if name not in unasked and not _NEVER_MISSED.fullmatch(name)}


class Variables(NamedTuple):
    """The user's, as one cell has them."""

    visible: dict[str, str]
    passed: dict[str, str]
    withheld: frozenset[str]

    @classmethod
    def of(
        cls, inherited: Mapping[str, str], pass_env: Iterable[str], declared: Iterable[str], *, in_a_sandbox: bool
    ) -> "Variables":
        """`declared` are the names for which the cell has values of its own."""
        replaced = _matching(inherited, declared)
        others = {name: value for name, value in inherited.items() if name not in replaced}
        asked = passed(others, pass_env)
        visible = known(others, in_a_sandbox=in_a_sandbox) | asked
        withheld = frozenset(name for name in others if name not in visible and not _NEVER_MISSED.fullmatch(name))
        return cls(visible, asked, withheld)


def anonymous(inherited: Mapping[str, str], empty_home: Path) -> dict[str, str]:
    """For git or Pkg, with the user's proxies and certificates but no way to their credentials."""
    env = known(inherited)
    env.pop("XDG_CONFIG_HOME", None)
    protocols = inherited.get("GIT_ALLOW_PROTOCOL", "https").split(":")
    return env | {
        "HOME": str(empty_home),
        "USERPROFILE": str(empty_home),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "https" if "https" in protocols else "none",
    }
