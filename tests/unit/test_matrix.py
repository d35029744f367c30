import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from harness.base.errors import UsageError
from harness.matrix import schema, values
from harness.matrix.cells import expand
from harness.matrix.load import load
from harness.matrix.selection import Overrides, Selection, shard
from harness.matrix.selectors import expectation

CLEAN = """\
reproducers:
  bug:
    julia: ["1.10", 1.9.4]
    os: [win, mac]
    timeout: 90s
    flags: ["--threads=2,1"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    (folder / "reproducers").mkdir()
    (folder / "reproducers" / "bug.jl").touch()
    return folder


def cells(folder, text):
    (path := folder / "matrix.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return expand(load(path).reproducers.values())


def entry(keys):
    return "reproducers:\n  bug:\n" + "".join(f"    {line}\n" for line in keys.split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace('"1.10"', "1.10"),
        CLEAN.replace("1.9.4", "v1.9.4"),
        CLEAN.replace("1.9.4", "1.9.4..1.9.4, 1.9.4"),
        CLEAN.replace("win, mac", "Windows, macOS"),
        CLEAN.replace("win, mac", "windows-latest, Darwin"),
        CLEAN.replace("90s", "90"),
        CLEAN.replace("90s", "1.5m"),
        CLEAN.replace("90s", "1m 30s"),
        CLEAN.replace('["--threads=2,1"]', "--threads=2,1"),
        CLEAN.replace("\n", "\r\n"),
        f"---\nversion: 1\n{CLEAN}    script: reproducers\\bug.jl\n...\n",
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        f"# caf\xe9\n{CLEAN}".encode("cp1252"),
        "x-all: &all {timeout: 90, os: linux}\nx-old: &old [1.9.4]\n"
        + CLEAN.replace("timeout: 90s", "<<: *all").replace("1.9.4", "*old"),
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_write_it(folder, text):
    assert cells(folder, text) == cells(folder, CLEAN)


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("match", ["\u2202f/\u2202x", "\xc3\xa9", "\u201ccaf\xe9\u201d", "\U0001f600", "\xd72"])
def test_a_match_is_the_same_in_each_encoding_of_format_1(folder, match):
    text = entry(f"bug: {{match: '{match}'}}")
    saved = [text.encode(encoding) for encoding in ENCODINGS]
    saved.append(text.encode() + "# caf\xe9\n".encode("cp1252"))  # edited in two editors
    if match in ("\u201ccaf\xe9\u201d", "\xd72"):
        saved.append(text.encode("cp1252"))
    assert {cells(folder, data)[0].reproducer.bug.match for data in saved} == {match}


@pytest.mark.parametrize(
    "match",
    [
        "((a{1000}){1000}){1000}",
        "(((){1000}){1000}){1000}",
        "(?:(?:(?:[ab]{50,}x){50,60}){50}|y){50}",
        "(" * 30 + "a" + "){2}" * 30,
        "(" * 30 + "a" + ")+" * 30,
        "(?x)((a{1000}) #)\n{1000}) {1000}",
        "((a{1000})(?#c){1000})(?#\\)){1000}",
        "a{99999}" * 100,
        "a{" + "9" * 5000 + "}",
    ],
    ids=lambda match: match[:30],
)
def test_a_match_that_would_take_gigabytes_is_refused_uncompiled(match, monkeypatch):
    monkeypatch.setattr("regex.compile", None)
    with pytest.raises(UsageError, match="too large"):
        values.pattern(match)


@pytest.mark.parametrize("match", [r"\d{4}-\d{2} [0-9a-f]{40} x{9999}", "(a{100}){100}", "((a{0,999}){0,999}){0,999}"])
def test_ordinary_counts_are_not(match):
    assert values.pattern(match) == match


@pytest.mark.parametrize(
    ("keys", "line", "said"),
    [
        ("pass_env: [A=1]", 3, "A value belongs under 'env'"),
        ("timout: 5", 3, "unknown key 'timout'. Did you mean 'timeout'?"),
        ("os: win\nos: mac", 4, "duplicate key 'os' (first on line 3)"),
        ("script: reproducers/bgu.jl", 3, "Did you mean 'bug.jl'?"),
        ("files: [gone.txt]", 3, "'gone.txt' does not exist"),
        ("bug:\n  match: 'f(x'", 4, "bad regular expression"),
        ('bug:\n  match: "f\\(x"', 4, "single quotes"),
        ("bug:\n  outcome: hangs", 4, "Did you mean 'hang'?"),
        ("bug:\n  outcome: slow", 4, "without a budget"),
        ("packages: {Enzyme: 1.0.0}\nbug:\n  affects:\n    - Enzyem: 1", 6, "no axis 'Enzyem'. Did you mean 'Enzyme'?"),
        ("exclude: {variant: a}", 3, "no axis 'variant'"),
        ("variants: {plain: {}}\nexclude: {variant: plan}", 4, "Did you mean 'plain'?"),
        ("exclude: {julia: 1.10..1.9}", 3, "reversed"),
        ("exclude:\n  -", 4, "a selector is missing"),
        ("os: [linux, windwos]", 3, "Did you mean 'windows'?"),
        ("julia: relase", 3, "Did you mean 'release'?"),
        ("julia: 1.9.0..1.10.4", 3, "must stay in one series"),
        ("julia: []", 3, "empty"),
        ("flags: [--threads=2,1]", 3, "quote the whole flag"),
        ("flags: --version", 3, "would not run the script"),
        ("flags: -i", 3, "would not run the script"),
        ("timeout: soon", 3, "not a duration"),
        ("timeout: 0", 3, "out of range"),
        ("memory: 8", 3, "with a unit"),
        ("as_of: 03/04/2024", 3, "year-month-day"),
        ("packages: {A: 1.2}", 3, "Did you mean '1.2.0'?"),
        ("packages: {A: {rev: main}}", 3, "exactly one of"),
        ("packages: {A: {version: 1.0.0, edit: {file: a, find: b, replace: c}}}", 3, "needs a label"),
        ("packages: {A: {version: 1.0.0, label: x, edit: {file: ../a, find: b, replace: c}}}", 3, "inside the package"),
        ("packages: {A: [{path: a/A}, {path: b/A}]}", 3, "its own label"),
        ("os: win\n\ttimeout: 5", 4, "not tabs"),
        ("tags: " + "[" * 100 + "]" * 100, 3, "levels deep"),
        ("packages:\n" + "\n".join(f"  P{n}: [1.0.0, 2.0.0]" for n in range(60)), 2, "more than 100,000 cells"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_line_and_remedy(folder, keys, line, said):
    with pytest.raises(UsageError) as caught:
        cells(folder, entry(keys))
    assert f"matrix.yaml:{line}: " in str(caught.value)
    assert said in str(caught.value)


def test_limits_and_a_newer_format(folder):
    bomb = "x-0: &a0 [x]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
    for text, said in [
        (bomb, "aliases are expanded"),
        ("#" * 5_000_000, "larger than"),
        ("version: 2\nnew: 1", "version 2"),
    ]:
        with pytest.raises(UsageError, match=said):
            cells(folder, text)


def test_defaults_are_replaced_whole_but_env_merges(folder):
    defaults = "defaults: {flags: -O0, env: {A: 1, B: 1}, budget: 5, tags: x, os: win}\n"
    (cell,) = cells(
        folder, defaults + entry("flags: -O1\nenv: {B: 02}\nbudget:\nvariants: {v: {flags: -g2, env: {C: }}}")
    )
    assert (cell.flags, cell.env) == (("-O1", "-g2"), {"A": "1", "B": "02", "C": ""})
    assert (cell.reproducer.budget, cell.reproducer.tags) == (None, ("x",))


def test_ids_name_only_the_axes_that_vary(folder):
    keys = "os: win\njulia: 1.10.0\npackages: {Enzyme: [0.11.19, {url: 'https://x/y', rev: 0123456}], LLVM: 6.6.0}"
    assert [cell.id for cell in cells(folder, entry(keys))] == [
        "bug-win-julia_1.10.0-Enzyme_0.11.19",
        "bug-win-julia_1.10.0-Enzyme_0123456",
    ]


def test_selectors(folder):
    keys = (
        "julia: [1.1.0, 1.9.4, 1.10.0, 1.10, lts]\nos: [linux, mac]\n"
        "packages: {A: [1.0.0, latest, {version: 1.0.0, label: mine}]}\n"
        "exclude: [{os: mac}, {julia: 1.9, A: [latest]}]\n"
        "bug: {affects: [{julia: 1.10, A: ..1.0.0}], may_affect: {julia: lts, A: mine}}"
    )
    by_key = {cell.key: cell for cell in cells(folder, entry(keys))}
    assert len(by_key) == 14

    def expected(key, **ran):
        return expectation(by_key[key], ran)

    assert expected("julia_1.10.0-A_1.0.0") == expected("julia_1.10-A_1.0.0") == "reproduced"
    assert expected("julia_1.1.0-A_1.0.0") == expected("julia_1.10.0-A_mine", A="1.0.0") == "clean"
    assert expected("julia_lts-A_latest", julia="1.10.9", A="0.9.0") == "reproduced"
    assert expected("julia_lts-A_latest", julia="1.10.9", A="1.0.1") == "clean"
    assert expected("julia_lts-A_mine") == "either"


def test_selection(folder):
    other = "  other: {script: reproducers/bug.jl, default: false, tags: heavy}\n"
    cells(folder, CLEAN + other)

    def names(**keys):
        return {cell.reproducer.name for cell in Selection(folder / "matrix.yaml", **keys).cells()}

    assert names() == {"bug"}
    assert names(everything=True) == {"bug", "other"}
    assert names(tags=("heavy",)) == names(targets=("other",)) == names(ids=("other-mac-julia_release",)) == {"other"}
    assert names(overrides=Overrides(timeout=5), targets=(str(folder / "reproducers" / "bug.jl"),)) == {"bug"}
    for keys, said in [
        ({"targets": ("bgu",)}, "'bug'"),
        ({"tags": ("hevy",)}, "'heavy'"),
        ({"systems": ("linux",)}, "win"),
    ]:
        with pytest.raises(UsageError, match=said):
            names(**keys)


@given(st.integers(1, 70))
def test_shards_are_even_and_complete(folder, count):
    everything = cells(folder, entry("julia: 1.10.0..1.10.16"))
    shares = [shard(everything, index + 1, count) for index in range(count)]
    assert sorted(cell.id for share in shares for cell in share) == sorted(cell.id for cell in everything)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
    assert shard(everything[::-1], 1, count)[::-1] == shares[0]


@given(
    st.lists(st.text(min_size=1).filter(lambda s: s.strip() == s and s.isprintable()), min_size=1, unique_by=str.lower)
)
def test_any_name_gives_a_legal_distinct_id(folder, names):
    names = [name for name in names if name != "<<"] or ["a"]
    keys = {"script": "reproducers/bug.jl", "os": "win", "variants": {name: {} for name in names}}
    ids = [cell.id for cell in cells(folder, yaml.safe_dump({"reproducers": {names[0]: keys}}, default_style='"'))]
    assert len(set(ids)) == len(names)
    assert all(re.fullmatch(r"[\w+][\w.+-]{0,98}[\w+]", name, re.ASCII) and ".." not in name for name in ids)


WORDS = [
    *schema.REPRODUCER.schema["properties"],
    "path",
    "label",
    "version",
    "url",
    "rev",
    "edit",
    "match",
    "affects",
    "host",
]
TREES = st.recursive(
    st.none() | st.text(max_size=8) | st.sampled_from([*WORDS, "1.10", "1.0.0..", "win", "5m", "-O", "a/b", "\0", "~"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS) | st.text(max_size=3), inner, max_size=3)
    ),
)


def loads_or_explains(folder, text):
    try:
        return all(cell.id for cell in cells(folder, text))
    except UsageError as error:
        return bool(error.cause and error.remedy)


@given(st.dictionaries(st.sampled_from(list(schema.REPRODUCER.schema["properties"])), TREES, max_size=2))
def test_any_structure_loads_or_is_explained(folder, keys):
    assert loads_or_explains(folder, yaml.safe_dump({"reproducers": {"bug": keys}}))


@given(
    st.integers(0, len(CLEAN)), st.binary(max_size=6) | st.text("&*!|>%@`[]{}:,-?#'\"\n\t ", max_size=6).map(str.encode)
)
def test_any_bytes_load_or_are_explained(folder, place, junk):
    assert loads_or_explains(folder, CLEAN[:place].encode() + junk + CLEAN[place:].encode())


def test_sizes():
    assert [values.byte_count(text) for text in ("8GB", "1.5 GiB", "500m")] == [8e9, 1.5 * 2**30, 5e8]


def test_preferences_have_types_and_a_variant_adds_to_them(folder):
    own = "{on: True, off: 'false', n: -3, x: 0.00001, e: 1e-3, v: '12.10', word: yes, deep: {list: [1, 1.2.3]}}"
    (cell,) = cells(
        folder, entry(f"os: linux\npreferences: {{A: {own}}}\nvariants: {{v: {{preferences: {{A: {{n: 4}}}}}}}}")
    )
    typed = {"on": True, "off": "false", "n": 4, "x": 1e-5, "e": 0.001, "v": "12.10", "word": "yes"}
    assert repr(cell.preferences) == repr({"A": typed | {"deep": {"list": [1, "1.2.3"]}}})


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("{A: {version: 12.10}}", "Write 12.1 or '12.10'"),
        ("{A: {n: 007}}", "Write 7 or '007'"),
        ("{A: {n: }}", "a value is missing"),
        ("{A: fast}", "expected a mapping"),
    ],
)
def test_an_unclear_preference_is_refused(folder, given, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        cells(folder, entry(f"preferences: {given}"))
