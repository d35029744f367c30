"""The real commands on fake worlds, whose truth is random and known.

A world gives each release its rate of the bug, another failure, or no build. Each check lists what a command printed
or wrote that contradicts the truth. `pytest --thorough -s` on this file prints the figures.
"""

import json
import random
import re
from typing import NamedTuple

import pytest

from harness.matrix import selectors
from harness.matrix.cells import expand
from harness.matrix.load import load
from support.fake import RELEASES, FakeProject

KINDS = {
    "error": ('error("KeyError: key 7 not found")', "ERROR: KeyError: key 7 not found", ["--match", "KeyError"]),
    "crash": ("crash(11)", "signal (11): Segmentation fault", ["--match", "Segmentation"]),
}
OTHERS = ['error("DomainError with -1")', "crash(6)"]
STEADY = 0.99
"""The confidence of an answer that states none."""


class World(NamedTuple):
    kind: str
    rate: float
    affected: list[str]
    others: dict[str, str]
    missing: list[str]
    stop_after: int | None

    @classmethod
    def of(cls, seed):
        chance = random.Random(seed)
        start, stop = sorted(chance.sample(range(len(RELEASES) + 1), 2))
        affected = RELEASES[start:stop]
        rest = [release for release in RELEASES if release not in affected]
        others = {release: chance.choice(OTHERS) for release in rest if chance.random() < 0.25}
        missing = [release for release in RELEASES if release != affected[0] and chance.random() < 0.12]
        stop_after = chance.randrange(1, 40) if chance.random() < 0.3 else None
        return cls(chance.choice(list(KINDS)), chance.choice([1, 1, 0.8, 0.6]), affected, others, missing, stop_after)

    @property
    def script(self):
        """Without its second line, it fails by chance on every release."""
        lines = [f"rate = {self.rate / 2}", f"rate = {self.rate} * (VERSION in {self.affected})", "unused = 1"]
        lines += [f'println(VERSION == "{release}" and {failure})' for release, failure in self.others.items()]
        return "\n".join([*lines, f"println(chance.random() < rate and {KINDS[self.kind][0]})", ""])

    def verdict(self, release):
        if release in self.missing:
            return "untestable"
        return "reproduced" if release in self.affected else "other" if release in self.others else "clean"

    @property
    def clean(self):
        return [release for release in RELEASES if self.verdict(release) == "clean"]


class Checked(NamedTuple):
    claims: int
    contradictions: list[str]
    confidence: float = STEADY


def of_the_changes(world, changes):
    truths = {"fixed": [("reproduced", "clean")], "introduced": [("clean", "reproduced")]}
    truths["changed"] = [("reproduced", "other"), ("other", "reproduced")]
    for change in changes:
        sides = (world.verdict(change["before"]), world.verdict(change["after"]))
        if change["confirmed"] and sides not in truths[change["kind"]]:
            yield f"{change['kind']} in {change['after']}"


def of_the_matrix(world, project):
    entry = load(project.path / "matrix.yaml").reproducers["bug"]
    for cell in expand([entry]):
        is_said = selectors.selects(entry.bug.affects, cell)
        truth = world.verdict(cell.julia.name)
        is_open = truth == "untestable" or selectors.selects(entry.bug.may_affect, cell)
        if not is_open and is_said != (truth == "reproduced"):
            yield f"the matrix is wrong about {cell.julia.name}"


def run(world, project):
    project.write("bug.jl", world.script)
    project.jlrepro(
        "run", "bug.jl", "--julia", ",".join(RELEASES), "--repeat=10", "-j1", *KINDS[world.kind][2], status=None
    )
    said = {cell["julia"]["requested"]: cell["verdict"] for cell in project.cells()}
    judged = [release for release in RELEASES if said[release] != "untestable" or not world.stop_after]
    return Checked(len(judged), [release for release in judged if said[release] != world.verdict(release)])


def bisect(world, project):
    project.declare(world.script, julia=RELEASES, bug={"match": KINDS[world.kind][2][1], "may_affect": [{}]})
    done = project.jlrepro("bisect", "bug", "--julia", "1.9..1.12", "--json", "--write", status=None)
    if done.returncode == 130:
        return Checked(1, [] if "Left to search" in done.stderr else ["no range is left"])
    answer = json.loads(done.stdout)
    wrong = [*of_the_changes(world, answer["changes"]), *of_the_matrix(world, project)]
    is_to_be_found = world.clean and world.rate == 1
    wrong += ["no change"] if answer["status"] == 1 and is_to_be_found else []
    return Checked(len(answer["changes"]), wrong, answer["confidence"] or STEADY)


def reduce(world, project):
    project.write("bug.jl", world.script)
    repeat = ["--repeat=10"] if world.rate < 1 else []
    done = project.jlrepro("reduce", "bug.jl", "--julia", world.affected[0], "-j1", "-osmall.jl", *repeat, status=None)
    control = re.search(r"passes on Julia (\S+?)\.?\s", done.stdout)
    if done.returncode or not control:
        return Checked(0, [])
    small = (project.path / "small.jl").read_text()
    is_right = control[1] in world.clean and "VERSION in" in small and KINDS[world.kind][0] in small
    return Checked(1, [] if is_right else [f"reduced to {small}"])


def triage(world, project):
    shown = KINDS[world.kind][1]
    text = f"# A bug\n\nIt fails on Julia {world.affected[0]}.\n\n```julia\n{world.script}```\n\n```\n{shown}\n```\n"
    project.write("bug.md", text)
    done = project.jlrepro("triage", "bug.md", "--json", "--no-sandbox", "-j1", "--until=bisect", status=None)
    found = json.loads(done.stdout)
    if found["status"] != "confirmed":
        return Checked(0, [])
    wrong = [*of_the_changes(world, found["changes"]), *of_the_matrix(world, project)]
    for cell in found["cells"]:
        if cell["verdict"] != world.verdict(cell["julia"]["requested"]):
            wrong.append(f"{cell['julia']['requested']} is {cell['verdict']}")
    sentences = {
        "still has it": world.verdict(RELEASES[-1]) == "reproduced",
        "does not have it": world.verdict(RELEASES[-1]) == "clean",
        "1.12.5, fails in another way": world.verdict(RELEASES[-1]) == "other",
        "No version that was tried runs it cleanly": not {run.version for run in project.launcher.launched}
        & set(world.clean),
        "The release that makes the difference": not world.clean,
    }
    wrong += [words for words, is_true in sentences.items() if words in " ".join(found["answer"]) and not is_true]
    return Checked(len(found["changes"]) + len(found["cells"]), wrong)


@pytest.mark.parametrize(
    "seeds", [range(10), pytest.param(range(10, 130), marks=pytest.mark.thorough)], ids=["few", "many"]
)
@pytest.mark.parametrize("command", [run, bisect, reduce, triage])
def test_no_command_contradicts_the_truth_more_often_than_it_may(tmp_path, monkeypatch, command, seeds):
    checked = {}
    for seed in seeds:
        world, project = World.of(seed), FakeProject(tmp_path.resolve() / str(seed), monkeypatch)
        project.launcher.chance.seed(seed)
        project.launcher.stop_after, project.installer.failing = world.stop_after, set(world.missing)
        checked[seed] = command(world, project)

    stated = [answer for answer in checked.values() if answer.claims]
    wrong = {seed: answer.contradictions for seed, answer in checked.items() if answer.contradictions}
    print(f"{command.__name__}: {len(wrong)} wrong of the {len(stated)} that claim something, in {len(seeds)} worlds")
    assert len(stated) >= len(seeds) / 3
    assert not [seed for seed in wrong if World.of(seed).rate == 1], wrong
    expected = sum(1 - answer.confidence for answer in stated)
    assert len(wrong) <= expected + 2.3 * expected**0.5, wrong
