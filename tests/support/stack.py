"""Packages that do what those of real stacks do: build, keep scratch spaces, and have artifacts."""

import hashlib
import random
import tempfile
from pathlib import Path

from support.http import Server
from support.registry import commit, git, uuid_of, write

# Julia's own "a" mode only seeks to the end, so packages that compile together would overwrite each other's lines.
NOTE = 'haskey(ENV, "COMPILED") && run(pipeline(`echo $(@__MODULE__)`; stdout=ENV["COMPILED"], append=true))\n'


def scratch(name):
    """Code for what Scratch.jl's `@get_scratch!` gives."""
    return f'mkpath(joinpath(DEPOT_PATH[1], "scratchspaces", "{uuid_of(name)}", "data"))'


class ArtifactServer(Server):
    def __init__(self):
        super().__init__()
        self._archives = {}

    def offer(self, name, *, lazy=False):
        """The text of an Artifacts.toml. The artifact has one file, `name`, with its name."""
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "name"), name)
            commit(Path(folder), name)
            tree = git(folder, "rev-parse", "HEAD^{tree}")
            archive = self._archives[f"/{name}.tar.gz"] = git(folder, "archive", "--format=tar.gz", tree, binary=True)
        download = f'url = "{self.url}/{name}.tar.gz"\nsha256 = "{hashlib.sha256(archive).hexdigest()}"\n'
        return f'[{name}]\ngit-tree-sha1 = "{tree}"\nlazy = {str(lazy).lower()}\n[[{name}.download]]\n{download}'

    def answer(self, path):
        return self._archives.get(path)


def generate(registry, artifacts, *, layers, width, versions):
    """`Top` 1.0.0, 1.1.0... over `layers` of `width` packages.

    `Top.answer()` is the version's middle number.
    """
    chance, day, below = random.Random(1), "2024-01-01", []
    special = {
        "L0P0": (f"space = nothing\n__init__() = global space = {scratch('L0P0')}", {}, {}),
        "L0P1": ('include("../deps/deps.jl")', {}, {"deps/build.jl": 'write("deps.jl", "const BUILT = true")'}),
        "L0P2": (
            'using Artifacts\n__init__() = @assert isdir(artifact"stack")',
            {"Artifacts": "1"},
            {"Artifacts.toml": artifacts.offer("stack")},
        ),
    }
    for layer in range(layers):
        names = [f"L{layer}P{number}" for number in range(width)]
        for number, name in enumerate(names):
            code, own, files = special.get(name, ("", {}, {}))
            deps = dict.fromkeys([below[number], *chance.sample(below, 2)] if below else [], "1")
            registry.release(name, "1.0.0", day, NOTE + code, deps | own, files=files)
        below = names
    for number in range(versions):
        registry.release("Top", f"1.{number}.0", day, f"{NOTE}answer() = {number}", dict.fromkeys(below, "1"))
