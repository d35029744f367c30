"""Packages with test suites, and environments as a reporter would attach them."""

import tomllib

from support.registry import STANDARD, uuid_of, write, write_package


def targets(*names, compat=""):
    """The tables of a Project.toml that give its tests these packages."""
    extras = "".join(f'{name} = "{uuid_of(name)}"\n' for name in names)
    return f"[compat]\n{compat}\n[extras]\n{extras}[targets]\ntest = {list(names)!r}\n".replace("'", '"')


def write_tested(folder, tests, code="", deps=(), extra=None, version="0.1.0"):
    write_package(folder, folder.name.removesuffix(".jl"), version, code, deps, extra or targets("Test"))
    write(folder / "test" / "runtests.jl", tests)
    return folder


def entry(registry, name, version):
    """The lines of a registered package in a Manifest."""
    releases, needs = (
        tomllib.loads((registry.path / name / file).read_text()) for file in ("Versions.toml", "Deps.toml")
    )
    deps = {"deps": list(needs[version])} if needs[version] else {}
    return deps | {"git-tree-sha1": releases[version]["git-tree-sha1"], "version": version}


def attach(folder, registry, direct, packages, julia="1.10.4"):
    """`packages` has a version or an entry for each. Without a Julia, the Manifest has format 1."""
    write(folder / "Project.toml", "[deps]\n" + "".join(f'{name} = "{uuid_of(name)}"\n' for name in direct))
    text = f'julia_version = "{julia}"\nmanifest_format = "2.0"\n' if julia else ""
    for name, value in packages.items():
        keys = value if isinstance(value, dict) else {} if name in STANDARD else entry(registry, name, value)
        text += f"\n[[{'deps.' if julia else ''}{name}]]\n"
        text += "".join(
            f"{key} = {value!r}\n".replace("'", '"') for key, value in {**keys, "uuid": uuid_of(name)}.items()
        )
    write(folder / "Manifest.toml", text)
    return folder


def statuses(cell):
    return {testset["name"]: testset["status"] for testset in cell["tests"]}
