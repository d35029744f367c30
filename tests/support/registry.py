"""A dated git registry with real packages in local repositories, and a package server for it."""

import os
import shutil
import subprocess
import uuid
from pathlib import Path

from support.http import Server

GENERAL = "23338594-aafe-5451-b93e-139f81909106"


def git(folder, *words, day="2024-01-01", binary=False):
    moment = day if "T" in day else f"{day}T12:00:00Z"
    who = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
           for key, value in {"NAME": "test", "EMAIL": "test@example.invalid", "DATE": moment}.items()}  # fmt: skip
    env = os.environ | who | {"GIT_CONFIG_GLOBAL": os.devnull}
    output = subprocess.run(["git", "-C", folder, *words], env=env, check=True, capture_output=True).stdout
    return output if binary else output.decode().strip()


def commit(folder, message, day="2024-01-01"):
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
        git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message, day=day)
    return git(folder, "rev-parse", "HEAD")


def write(path, text, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.write(text)


STANDARD = {
    "Artifacts": "56f22d72-fd6d-98f1-02f0-08ddc0907c33",
    "Distributed": "8ba89e20-285c-5b6f-9357-94700520ee1b",
    "LazyArtifacts": "4af54fe1-eca0-43a8-85a7-787d91b784e3",
    "Pkg": "44cfe95a-1eb2-52ea-b672-e2afdf69b78f",
    "Random": "9a3f8284-a2c9-5f02-9a11-845980a1fd5c",
    "Test": "8dfed614-e22c-5e08-85e1-65c5234f0b40",
}


def uuid_of(name):
    return STANDARD.get(name) or str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def write_package(folder, name, version, code, deps=(), extra=""):
    needs = "".join(f'{dep} = "{uuid_of(dep)}"\n' for dep in deps)
    write(
        folder / "Project.toml",
        f'name = "{name}"\nuuid = "{uuid_of(name)}"\nversion = "{version}"\n[deps]\n{needs}{extra}',
    )
    write(folder / "src" / f"{name}.jl", f"module {name}\n{''.join(f'import {dep}; ' for dep in deps)}\n{code}\nend\n")
    return folder


class Registry:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "registry"
        write(self.path / "Registry.toml", f'name = "General"\nuuid = "{GENERAL}"\nrepo = ""\n[packages]\n')
        commit(self.path, "start", "2023-12-01")

    def copy(self, folder):
        """One that a test may add to."""
        other = Registry.__new__(Registry)
        other.folder, other.path = Path(shutil.copytree(self.folder, folder)), folder / "registry"
        for file in other.path.glob("*/Package.toml"):
            file.write_text(file.read_text().replace(str(self.folder), str(folder)))
        commit(other.path, "move", "2024-06-30")
        return other

    def repository(self, name):
        return self.folder / f"{name}.jl"

    def release(self, name, version, day, code="", deps=None, julia="1", extra="", files=None, weak=None):
        deps = deps or {}
        for file, value in (("WeakDeps", uuid_of), ("WeakCompat", weak.get)) if weak else ():
            lines = "".join(f'{dep} = "{value(dep)}"\n' for dep in weak)
            write(self.path / name / f"{file}.toml", f'["{version}"]\n{lines}', "a")
        for file, text in (files or {}).items():
            write(self.repository(name) / file, text)
        write_package(self.repository(name), name, version, code, deps, extra)
        bounds = {dep: bound for dep, bound in deps.items() if dep not in STANDARD}
        self.register(name, uuid_of(name), version, day, {dep: uuid_of(dep) for dep in deps}, bounds | {"julia": julia})

    def register(self, name, package_uuid, version, day, deps, compat):
        repository, entry = self.repository(name), self.path / name
        commit(repository, f"{name} {version}", day)
        git(repository, "tag", f"v{version}")
        if not (entry / "Package.toml").exists():
            write(self.path / "Registry.toml", f'{package_uuid} = {{ name = "{name}", path = "{name}" }}\n', "a")
            write(
                entry / "Package.toml", f'name = "{name}"\nuuid = "{package_uuid}"\nrepo = "{repository.as_posix()}"\n'
            )
        tree = git(repository, "rev-parse", "HEAD^{tree}")
        write(entry / "Versions.toml", f'["{version}"]\ngit-tree-sha1 = "{tree}"\n', "a")
        for file, table in (("Deps", deps), ("Compat", compat)):
            lines = "".join(f'{key} = "{value}"\n' for key, value in table.items())
            write(entry / f"{file}.toml", f'["{version.partition("+")[0]}"]\n{lines}', "a")
        commit(self.path, f"New version: {name} v{version}", day)

    def yank(self, name, version, day):
        file = self.path / name / "Versions.toml"
        file.write_text(file.read_text().replace(f'["{version}"]\n', f'["{version}"]\nyanked = true\n'))
        commit(self.path, f"Yank {name} v{version}", day)


def example(folder):
    """Top never changes. Its dependency Leaf is wrong in 1.2.0 and 1.3.0, from 1 March to 14 April."""
    registry = Registry(folder)
    good, bad = "twice(x) = 2x", "twice(x) = 2x + 1"
    registry.release("Leaf", "1.0.0", "2024-01-01", good)
    registry.release("Other", "1.0.0", "2024-01-01")
    registry.release("Top", "1.0.0", "2024-01-02", "answer() = Leaf.twice(21)", {"Leaf": "1", "Other": "1"})
    registry.release("Leaf", "1.1.0", "2024-02-01", good + "  # tidied")
    registry.release("Other", "1.1.0", "2024-03-01T08:00:00Z")
    registry.release("Leaf", "1.2.0", "2024-03-01T23:59:30Z", bad)
    registry.release("Leaf", "1.3.0", "2024-03-20", bad + "  # tidied")
    registry.release("Leaf", "1.4.0", "2024-04-15", good + "  # mended")
    registry.release("Leaf", "1.5.0", "2024-05-01", good + "  # withdrawn")
    registry.yank("Leaf", "1.5.0", "2024-05-02")
    registry.release("Modern", "1.0.0", "2024-06-01", julia="1.10-1")
    registry.release("Modern", "2.0.0", "2024-06-01", julia="1.12-1")
    registry.release("NeedsModern", "1.0.0", "2024-06-01", deps={"Modern": "2"})
    registry.release("Picky", "1.0.0", "2024-06-01", deps={"Leaf": "1.0", "Modern": "*"})
    return registry


class PackageServer(Server):
    def __init__(self, registry):
        super().__init__()
        self.registry = registry

    def answer(self, path):
        if path == "/registries":
            return f"/registry/{GENERAL}/{git(self.registry.path, 'rev-parse', 'HEAD^{tree}')}\n".encode()
        kind, *rest = path.strip("/").split("/")
        if kind == "registry":
            return git(self.registry.path, "archive", "--format=tar.gz", rest[1], binary=True)
        for repository in self.registry.folder.glob("*.jl") if kind == "package" else ():
            if uuid_of(repository.stem) == rest[0]:
                return git(repository, "archive", "--format=tar.gz", rest[1], binary=True)
        return None
