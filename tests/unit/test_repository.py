"""Real git, with the settings of other people's machines."""

import os
import shutil

import pytest

from harness.base import files
from harness.base.errors import Untestable
from harness.base.progress import Silent
from harness.base.store import Store
from harness.packages import registry
from harness.packages.git import Git
from harness.process.step import Step
from support.project import ROOT
from support.registry import commit, git, write

STRICT = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.bareRepository", "GIT_CONFIG_VALUE_0": "explicit"}
SHA256 = {"GIT_DEFAULT_HASH": "sha256"}


def upstream(folder, object_format="sha1"):
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main", f"--object-format={object_format}")
    git(folder, "config", "uploadpack.allowFilter", "true")
    for day in ("2024-01-01", "2024-02-01"):
        write(folder / "sub" / "day", day)
        commit(folder, day, day)
    return folder


def opened(tmp_path, address, **env):
    own = os.environ | {"GIT_ALLOW_PROTOCOL": "file"} | env
    return Git(Store(tmp_path / "store"), own).open(str(address), Step("resolve", 120), Silent())


def in_january(repository, tmp_path):
    repository.archive(repository.commit_on("2024-01-20", repository.commit()), tmp_path / "day.tar.gz")
    return [(name, data) for name, data, _ in registry.members(tmp_path / "day.tar.gz")]


JANUARY = [("sub/day", b"2024-01-01")]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("env", [{}, STRICT | SHA256], ids=["today", "git3"])
@pytest.mark.slow
def test_a_day_is_read_whatever_the_defaults(tmp_path, env, object_format):
    source = upstream(tmp_path / "source", object_format)
    git(tmp_path, "clone", "-q", "--bare", source, "bare")
    for address in (source.as_uri(), source, tmp_path / "bare"):
        repository = opened(tmp_path, address, **env)
        assert in_january(repository, tmp_path) == JANUARY
        assert repository.changing("main~..main", "--", "sub") == [git(source, "rev-parse", "HEAD")]


def as_sha256(mirror):
    files.remove(mirror)
    git(mirror.parent, "init", "-q", "--bare", "--object-format=sha256", mirror)
    (mirror / "ready").touch()


def cut(pattern):
    def damage(mirror):
        for file in mirror.glob(pattern):
            data = file.read_bytes()
            files.remove(file)
            file.write_bytes(data[: len(data) // 2])

    return damage


def without(name):
    return lambda mirror: files.remove(mirror / name)


DAMAGE = {
    "sha256": as_sha256,
    "packs": cut("objects/pack/*.pack"),
    "indexes": cut("objects/pack/*.idx"),
    "config": lambda mirror: write(mirror / "config", "[cor"),
    "head": without("HEAD"),
    "objects": without("objects/pack"),
    "refs": without("refs"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.slow
def test_a_broken_mirror_is_made_anew(tmp_path, damage):
    git(tmp_path, "init", "-q")  # the store may lie in a repository, which git must not take for the mirror
    address = upstream(tmp_path / "source").as_uri()
    in_january(first := opened(tmp_path, address), tmp_path)
    damage(first.folder)
    assert in_january(opened(tmp_path, address), tmp_path) == JANUARY
    assert not git(tmp_path, "for-each-ref")


def test_a_sound_mirror_is_not_blamed_for_other_faults(tmp_path):
    address = upstream(tmp_path / "source").as_uri()
    (repository := opened(tmp_path, address)).update()
    token = (repository.folder / "ready").read_text()
    write(tmp_path / "gitconfig", "[cor")
    with pytest.raises(Untestable, match="bad config"):
        opened(tmp_path, address, GIT_CONFIG_GLOBAL=str(tmp_path / "gitconfig")).update()
    with pytest.raises(Untestable, match="git cannot read"):
        repository.about("1" * 40)
    assert (repository.folder / "ready").read_text() == token


def test_a_mirror_outlasts_its_server(tmp_path):
    source = upstream(tmp_path / "source")
    repository = opened(tmp_path, source.as_uri())
    tip = repository.commit()
    shutil.move(source, tmp_path / "gone")
    with pytest.raises(Untestable, match="git cannot read"):
        repository.update()
    assert repository.known() == tip


def test_the_history_of_some_lines_takes_a_few_fetches(tmp_path):
    source, lines, touching = upstream(tmp_path / "source"), [f"line {number}\n" for number in range(30)], []
    for number in range(40):
        lines[number % 30] += "changed\n" if number >= 30 else ""
        lines[-1] = f"last {number}\n"
        write(source / "base" / "file.jl", "".join(lines))
        made = commit(source, str(number))
        touching += [made] if number == 30 else []
    repository = opened(tmp_path, source.as_uri(), GIT_TRACE=str(tmp_path / "trace"))
    repository.update()
    repository.prefetch("main~35..main", ["base/file.jl"])
    assert repository.changing("main~35..main", "-L1,2:base/file.jl") == touching
    assert repository.about(touching[0])[2] == ["base/file.jl"]
    assert (tmp_path / "trace").read_text().count("built-in: git upload-pack") == 3


def test_a_clone_of_this_project_on_windows_keeps_its_line_ends(tmp_path):
    shutil.copy(ROOT / ".gitattributes", source := upstream(tmp_path / "source"))
    write(source / "bug.jl", "one\ntwo\n")
    commit(source, "script")
    git(tmp_path, "-c", "core.autocrlf=true", "clone", "-q", source, "clone")
    assert (tmp_path / "clone" / "bug.jl").read_bytes() == (source / "bug.jl").read_bytes()
