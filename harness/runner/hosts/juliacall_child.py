"""Runs a Julia script inside this Python through juliacall: `juliacall_child.py STARTED_FILE SCRIPT [FLAG...]`.

It imports next to nothing first, since `ssl` or `hashlib` would load an OpenSSL that clashes with Julia's.
"""

import os
import sys

_SHORT = {
    "t": "threads",
    "O": "optimize",
    "g": "debug-info",
    "p": "procs",
    "C": "cpu-target",
    "J": "sysimage",
    "q": "quiet",
}
# The same words and exit status as `julia SCRIPT` gives, so that one symptom serves both hosts.
_RUN = """function jlrepro_host(script)
    @eval Base PROGRAM_FILE = $script
    try
        Base.include(Main, script)
        return 0
    catch
        Base.invokelatest(Base.display_error, current_exceptions())
        return 1
    end
end"""


def _option(flag: str) -> tuple[str, str | bool]:
    if flag.startswith("--"):
        name, _, value = flag[2:].partition("=")
    else:
        name = _SHORT.get(flag[1], flag)
        value = flag[2:]
    bare: str | bool = "3" if name == "optimize" else True
    return name.replace("-", "_"), value.strip() or bare


def main(started: str, script: str, *flags: str) -> int:
    options = dict(_option(flag) for flag in flags)
    loaded = options.pop("load", None)  # only Julia's own start-up does that
    # juliacall reads the flags that it knows from the environment, and hands Julia every `opt_` key that it finds.
    for name, setting in options.items():
        os.environ[f"PYTHON_JULIACALL_{name.upper()}"] = "yes" if setting is True else str(setting)
    os.environ["PYTHON_JULIACALL_INIT"] = "no"
    import juliacall

    juliacall.CONFIG.update({f"opt_{name}": setting for name, setting in options.items()})
    os.environ["PYTHON_JULIACALL_INIT"] = "yes"
    juliacall.init()
    if loaded:
        juliacall.Base.include(juliacall.Main, loaded)
    run = juliacall.Main.seval(_RUN)
    open(started, "w").close()
    return int(run(script))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
