import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.reduce import cuts
from harness.reduce.shrink import Shrinker
from harness.reduce.tree import statements
from support.outlines import parse, recorded


def script(*lines):
    return "".join(f"{line}\n" for line in lines).encode()


def lines_after(root, cut):
    return cuts.apply(root.source, cut).decode().splitlines()


def slices(root, *lines):
    return [lines_after(root, cut) for cut in cuts.slices(root, set(lines))]


def test_the_stand_in_parser_agrees_with_julia():
    def summary(root):
        return [(cuts.removal(node), node.defines, [name.text for name in node.names]) for node in statements(root)]

    real = recorded("flat")
    stand_in = parse(real.source)
    assert summary(stand_in) == summary(real)
    assert lines_after(stand_in, cuts.without_comments(stand_in)) == lines_after(real, cuts.without_comments(real))


@pytest.mark.parametrize(
    ("source", "cut", "left"),
    [
        (b"a\n  b;\nc\n", [(4, 5)], b"a\nc\n"),
        (b"a\n\nb\nc", [(3, 4)], b"a\n\nc\n"),
        (b"a\r\nb\r\nc\r\n", [(3, 4)], b"a\r\nc\n"),
        (b"abcdef\n", [(2, 5), (1, 4), (2, 3)], b"af\n"),
        (b"a\n", [(0, 1)], b""),
    ],
    ids=["emptied line", "line that was blank", "CRLF", "overlapping spans", "everything"],
)
def test_applying_a_cut(source, cut, left):
    assert cuts.apply(source, cut) == left


def test_a_statement_goes_with_its_semicolon():
    root = recorded("semicolons")
    _, _, middle, _ = statements(root)
    assert lines_after(root, [cuts.removal(middle)]) == ["a; c"]


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("flat", ["using Test", "x = 1", "f(a) = g(a, by=x)", '@show f(x) == "# x"']),
        ("comments", ["function f()", '    "# kept"', "end"]),
    ],
)
def test_comments_and_blank_lines_go(name, left):
    root = recorded(name)
    assert lines_after(root, cuts.without_comments(root)) == left


def test_what_statements_define():
    defined = [node.defines for node in recorded("definitions").parts]
    assert defined == [{b"A"}, {b"b", b"c"}, {b"D"}, {b"f"}, {b"G", b"h", b"i"}, set()]


def test_slices_grow_from_definitions_to_everything_before_the_failure():
    root = parse(script("using A", "n = 1", "v = [n]", "other = 2", "push!(v, 2)", "boom(v)", "empty!(v)"))
    assert slices(root, 6) == [
        ["using A", "n = 1", "v = [n]", "boom(v)"],
        ["using A", "n = 1", "v = [n]", "push!(v, 2)", "boom(v)"],
        ["using A", "n = 1", "v = [n]", "other = 2", "push!(v, 2)", "boom(v)"],
    ]


def test_a_slice_keeps_what_a_loop_needs_and_sees_into_if_but_not_into_let():
    smallest, _, _ = slices(recorded("scopes"), 10)
    assert smallest == ["n = 3", "if true", "    a = 1", "end", "for i in 1:n", "    boom(a)", "end"]


def test_a_line_on_which_nothing_starts_stands_for_the_statement_around_it():
    smallest, _, _ = slices(recorded("scopes"), 4)
    assert smallest[:3] == ["if true", "    a = 1", "end"]
    assert "for i in 1:n" not in smallest


@pytest.mark.parametrize("lines", [(), (0,), (1,), (99,)])
def test_no_slice_without_a_line_of_code(lines):
    assert slices(parse(script("# comment", "boom()")), *lines) == []


def test_unwrapping():
    found = {}
    for node, cut in cuts.unwrappings(recorded("wrappers")):
        start, end = cuts.removal(node)
        alone = [(0, start), *cut, (end, len(node.source))]
        first_line = node.source[start:end].decode().splitlines()[0]
        found.setdefault(first_line, []).append(lines_after(node, alone))
    assert found == {
        "let a = 1": [["b", "if c", "    d", "end"]],
        "if c": [["d"]],
        "try": [["e"], ["f"]],
        "map(v) do x": [["g"]],
        "@time h": [["h"]],
        "show(i(j), k)": [["i(j)"]],
    }


def test_each_branch_of_a_chain_can_stay_alone_or_go():
    root = recorded("branches")

    def results(find):
        return [" ".join(cuts.apply(root.source, cut).decode().split()[2:-1]) for _, cut in find(root)]

    assert results(cuts.unwrappings) == ["b", "e", "g"]
    assert results(cuts.branches) == [
        "if c elseif d e else g end",
        "if a b elseif d e else g end",
        "if a b elseif c else g end",
    ]


def test_removing_arguments():
    root = recorded("arguments")
    original = root.source.decode().splitlines()
    changed = []
    for _, cut in cuts.arguments(root):
        changed.append([line for line in lines_after(root, cut) if line not in original])
    assert changed == [
        ["g(4; k=5)"],
        ["g(3; k=5)"],
        ["g(3, 4)"],
        ["g(3, 4; )"],
        ["[7]"],
        ["[6]"],
        ["f(used) = used", "f(1)"],
    ]


@pytest.mark.parametrize(
    ("removed", "orphans"),
    [
        (["x = 1"], True),
        (["x = 1", "y = x"], False),
        (["y = x"], False),
        (["y = x", "y = 2"], True),
        (["y = x", "y = 2", "show(y)"], False),
        (["unused = 3"], False),
        ([], False),
    ],
)
def test_needs_knows_what_would_be_left_undefined(removed, orphans):
    root = parse(script("x = 1", "y = x", "y = 2", "unused = 3", "show(y)"))
    nodes = [node for node in statements(root) if node.text.decode() in removed]
    assert cuts.NameUses(root).orphans(nodes) is orphans


def shrink(source, shows_bug, failing_lines=(), parser=parse):
    """The result, and every candidate that was tried."""
    tried = []

    def first_good(candidates):
        for candidate in candidates:
            tried.append(candidate)
            if shows_bug(candidate):
                return candidate
        return None

    return Shrinker(source, parser, first_good).run(set(failing_lines)), tried


def needing(*lines):
    return lambda source: set(lines) <= {line.strip() for line in source.decode().splitlines()}


def test_a_good_slice_spares_the_search():
    source = script("x = 1", *(f"noise({n})" for n in range(200)), "boom(x)")
    small, tried = shrink(source, needing("x = 1", "boom(x)"), [202])
    assert small == tried[0] == script("x = 1", "boom(x)")
    assert len(tried) < 10


def test_statements_go_in_runs_when_no_line_is_known():
    small, tried = shrink(script(*(f"step({n})" for n in range(200))), needing("step(77)"))
    assert small == script("step(77)")
    assert len(tried) < 40


def test_a_definition_that_only_looks_needed_goes_too():
    small, _ = shrink(script("x = 1", "boom(x)"), needing("boom(x)"), [2])
    assert small == script("boom(x)")


def test_a_wrapper_goes_with_its_indentation():
    wrapped = recorded("wrapped")

    def parser(source):
        return wrapped if source == wrapped.source else parse(source)

    def shows_bug(source):  # only whole, or unwrapped: no other nested script is recorded
        return source == wrapped.source or (b"let" not in source and needing("x = 1", "boom(x)")(source))

    small, _ = shrink(wrapped.source, shows_bug, parser=parser)
    assert small == script("x = 1", "boom(x)")


def test_the_elements_of_a_list_go_in_rows():
    whole = recorded("list")
    small, tried = shrink(
        whole.source,
        lambda source: b"40" in source and b"63" in source,
        parser=lambda source: whole if source == whole.source else parse(source),
    )
    assert small == script("v = [40, 63]")
    assert len(tried) < 32


def test_a_refused_definition_is_tried_again_only_with_fewer_uses_and_at_the_end():
    source = script("x = 1", "x = x", "y = 2", "y = y", "spare(y)", "boom(x, y)")
    small, tried = shrink(source, needing("x = 1", "x = x", "y = 2", "y = y", "boom(x, y)"))
    assert b"spare" not in small
    assert sum(b"x = x" not in candidate for candidate in tried) == 2


@st.composite
def bugs(draw):
    """A script's lines, those that the bug needs, and pairs of which the first fails without the second."""
    count = draw(st.integers(1, 30))
    places = st.integers(0, count - 1)
    lines = []
    for place in range(count):
        form = draw(st.sampled_from(["v{0} = v{1}", "v{1} = {0}", "use(v{1}, {0})", "using P{0}"]))
        lines.append(form.format(place, draw(places)))
    line = st.sampled_from(lines)
    return lines, draw(st.lists(line, min_size=1, max_size=4)), draw(st.lists(st.tuples(line, line), max_size=10))


@given(bugs(), st.sets(st.integers(0, 31), max_size=2))
def test_the_result_shows_the_bug_and_no_statement_of_it_can_go(bug, failing_lines):
    lines, needed, dependencies = bug

    def shows_bug(source):
        present = source.decode().splitlines()
        broken = any(user in present and used not in present for user, used in dependencies)
        return not broken and all(line in present for line in needed)

    small, _ = shrink(script(*lines), shows_bug, failing_lines)
    assert shows_bug(small)
    kept = small.decode().splitlines()
    for place in range(len(kept)):
        assert not shows_bug(script(*kept[:place], *kept[place + 1 :]))
