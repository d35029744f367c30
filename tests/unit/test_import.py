import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.base import settings
from harness.base.errors import Untestable
from harness.intake import draft, keys, markup, source, thread
from harness.intake.webpage import page_text
from harness.matrix import editing
from harness.matrix.load import load
from support.http import Server
from support.project import ROOT

REPORTS = ROOT / "tests" / "reports"


def read(text):
    return draft.read(thread.split(text))


def split(mentions):
    """Those that it guesses to fail, the likeliest first, and those that it guesses to work."""
    return tuple([one.value for one in mentions if (one.guess == "works") == works] for works in (False, True))


def essentials(found):
    return {
        "julia": split(found.julias),
        "os": split(found.systems),
        "packages": {name: keys.values_of(mentions) for name, mentions in found.packages.items()},
        "symptom": found.symptom and found.symptom[:2],
        "script": found.script and found.script.text,
        "date": found.date,
    }


EXPECTED = json.loads((REPORTS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_whole_reports(name):
    found = essentials(read((REPORTS / name).read_text("utf-8")))
    assert json.loads(json.dumps(found)) == EXPECTED[name]


@pytest.mark.parametrize(
    ("text", "failing", "working"),
    [
        ("It hangs on Julia 1.10.0 and 1.10.1, but works on 1.8.3, 1.9.4.", "1.10.0 1.10.1", "1.8.3 1.9.4"),
        ("1.9.4 works, 1.10.0 crashes.", "1.10.0", "1.9.4"),
        ("Works on v1.9 and fails on v1.10.", "1.10", "1.9"),
        ("This doesn't work on Julia 1.11.2. I cannot reproduce it on 1.10.7.", "1.11.2", "1.10.7"),
        ("Broken with julia v1.10.0-rc1 (1.9.3 is OK). The crash is fixed in 1.10.1.", "1.10.0-rc1", "1.9.3 1.10.1"),
        ("With Tables 1.11.1 it takes 1.5 s and 1.8 GB on Julia 1.9.2.", "1.9.2", ""),
        ("### Julia version\n\n1.10.2", "1.10.2", ""),
        ("| | |_| | | | (_| |  |  Version 1.6.7 (2022-07-19)", "1.6.7", ""),
        (
            "Julia Version 0.6.2\nCommit d386e40c17\n  System: Darwin (x86_64-apple-darwin14.5.0)",
            "0.6.2",
            "",
        ),
        ("Julia Version 1.12.0-DEV.1234", "nightly", ""),
        ("ERROR: Failed to precompile X to /a/.julia/compiled/v1.8/X/jl_1", "1.8", ""),
        ("Fails on 1.10 but works on 1.9.\n\n```\nJulia Version 1.9.4\n```", "1.10", "1.9.4"),
        ("Works on:\n- 1.9.4\n\nFails on:\n- 1.10.0", "1.10.0", "1.9.4"),
        ("Sorting is broken on 1.10 and not 1.11 which hints at a compiler bug.", "1.10", "1.11"),
        ("It throws on 1.11-rc2. The error does not appear on 1.10.4, nor 1.9.", "1.11.0-rc2", "1.10.4 1.9"),
        ("On 1.9, all is fine. After moving to 1.10, it hangs.", "1.10", "1.9"),
        ("Sorting fails on Julia master.", "nightly", ""),
        ("run at /cache/julia-release-1-dot-8/src/gf.c:1", "1.8", ""),
        ("It hangs on Julia 1.12:\n$ julia-1.10 a.jl\ndone", "1.12 1.10", ""),
        ("Downgrading from 1.10.4 to 1.9.4 makes the error go away.", "1.10.4", "1.9.4"),
        ("After upgrading from 1.9.4 to 1.10.4 it throws.", "1.10.4", "1.9.4"),
        ("| Julia | result |\n| --- | --- |\n| 1.9.4 | ok |\n| 1.10.4 | crash |", "1.10.4", "1.9.4"),
        ("The mean is computed as -1.5 and returns 1.75 too.", "", ""),
    ],
)
def test_julia_versions(text, failing, working):
    assert essentials(read(text))["julia"] == (failing.split(), working.split())


@pytest.mark.parametrize(
    ("text", "packages"),
    [
        (
            '```toml\n[[deps.Foo]]\nuuid = "x"\nversion = "1.2.3"\n[[deps.Test]]\nversion = "1.11.0"\n```',
            {"Foo": ["1.2.3"]},
        ),
        (
            '[deps]\nFoo = "u"\nBar = "u"\n[compat]\nFoo = "=1.2.3"\nBar = "2.0.0"\njulia = "1.6"',
            {"Foo": ["1.2.3"], "Bar": ["latest"]},
        ),
        ("using Foo, .Local, Random\nimport Bar: baz, qux", {"Foo": ["latest"], "Bar": ["latest"]}),
        ("It fails with Foo.jl 0.6.64 on Ubuntu 22.04.1, while 0.6.60 works.", {"Foo": ["0.6.64", "0.6.60"]}),
        (
            "  [7da242da] ↑ Foo v0.1.0 ⇒ v0.2.0\n  [7da242db] - Gone v1.0.0\n  [7da242dc] + Z_jll v1.2.3+4",
            {"Foo": ["0.2.0"], "Z_jll": ["1.2.3+4"]},
        ),
        ("Foo v0.3.1 works, with v0.3.2 and later failing.", {"Foo": ["0.3.2", "0.3.1"]}),
        ("The 1.3.0 release made this fail:\n```julia\nusing Foo\n```", {"Foo": ["1.3.0"]}),
        (
            "```julia\nusing Foo\n```\n| Bar version | |\n| - | - |\n| 1.7.0 | passes |\n| 1.8.0 | fails |",
            {"Foo": ["latest"], "Bar": ["1.8.0", "1.7.0"]},
        ),
        ("Foo-0.3.1 throws with julia-1.9.3.", {"Foo": ["0.3.1"]}),
    ],
)
def test_packages(text, packages):
    assert essentials(read(text))["packages"] == packages


def test_a_transcript_loses_its_prompts_and_output():
    text = """julia> function f(x)
           y = x[end]

           y + 1
       end
f (generic function with 1 method)

(@v1.9) pkg> add Foo

julia> a = [1,
       2]
2-element Vector{Int64}:
 1

julia> g(a)
ERROR: UndefVarError: `g` not defined in `Main`

julia> tried_later()
"""
    found = read(text)
    assert found.script.text == "function f(x)\n    y = x[end]\n\n    y + 1\nend\na = [1,\n2]\ng(a)\n"
    assert re.search(found.symptom.match, "UndefVarError: g not defined")


def test_an_interrupt_is_the_hang_and_a_change_is_not():
    assert read("It never returns.\n```\n^CERROR: InterruptException:\n```").symptom.outcome == "hang"
    assert read("A change in behaviour. It does not hang.").symptom is None


MENUS = "Skip to content\n" + "Menu\n" * 15
BODY = "julia> order([2, 1])\nERROR: KeyError: key 3 not found\nThis is Julia 1.9.2.\n"


@pytest.mark.parametrize(
    "title", ["ERROR: KeyError: when ordering", "KeyError: odd key", "using Foo breaks order", "order(x) = crash"]
)
@pytest.mark.parametrize(
    "header",
    [
        "reporter opened this issue Mar 4, 2024 · 1 comment\nComments\nreporter commented Mar 4, 2024\n",
        "reporter\nopened on Mar 4, 2024\n",
    ],
)
@pytest.mark.parametrize(
    "footer",
    [
        "Sign up for free to join this conversation on GitHub.\nLabels\nwindows\nMilestone\n1.13",
        "helper mentioned this issue Mar 5, 2024\nCrash on Windows with Julia 1.4 #9",
    ],
)
def test_a_page_s_furniture_says_nothing(title, header, footer):
    assert essentials(read(f"{MENUS}{title} #8\n{header}{BODY}{footer}")) == {
        "julia": (["1.9.2"], []),
        "os": ([], []),
        "packages": {},
        "symptom": ("error", "KeyError: key 3 not found"),
        "script": "order([2, 1])\n",
        "date": "2024-03-04",
    }


@pytest.mark.parametrize(
    ("text", "symptom"),
    [
        (
            "ERROR: Error while loading expression starting at /a/b.jl:1\nKeyError: key 1 not found",
            ("error", "KeyError: key 1 not found"),
        ),
        ("signal (6): Aborted\n_ZN4llvm3runEv at /lib/libLLVM.so (unknown line)", ("crash", "Aborted")),
        ('It prints "Internal error: during type inference" twice.', ("internal-error", None)),
        (
            "reporter commented on Mar 4, 2024\nIt segfaults.\n"
            "reporter commented on Mar 5, 2024\nsignal (11): Segmentation fault\norder at /a/b.jl:1",
            ("crash", r"Segmentation fault[\s\S]*order"),
        ),
    ],
)
def test_symptoms(text, symptom):
    assert read(text).symptom[:2] == symptom


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("julia> a = 1\n       f(a)\nERROR: no", "a = 1\nf(a)\n"),
        ("julia> a = let\n1\nend;\nf(a)\nERROR: no", "a = let\n1\nend;\nf(a)\n"),
        ('```julia\nf(1)\n```\n```\njulia> include("bug.jl")\nERROR: no\n```', "f(1)\n"),
        ("  ✗ Foo\n  ✗ FooBarExt\nERROR: Failed to precompile Baz [0123abcd-0000] to x", "using Foo, Baz\n"),
    ],
)
def test_scripts(text, script):
    assert read(text).script.text == script


@pytest.mark.parametrize("noise", ["a\n", "step done ", "```\nnoise\n```\n", "<!--"])
@pytest.mark.slow
def test_a_failure_is_found_deep_in_a_long_text(noise):
    padding = noise * (2_000_000 // len(noise))
    text = f"{padding}\nJulia Version 1.9.2\n{padding}\nERROR: KeyError: key 3 not found\n{padding}"
    found, line = read(text), text[: text.index("ERROR")].count("\n") + 1
    assert keys.values_of(found.julias) == ["1.9.2"]
    assert found.symptom[:3] == ("error", "KeyError: key 3 not found", f"the failure at line {line}")
    assert "The text is long" in found.notes[0]


LINES = [line for name in EXPECTED for line in (REPORTS / name).read_text("utf-8").split("\n")]


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=25))
def test_any_text_gives_an_entry_that_loads(tmp_path_factory, lines):
    found, matrix = read("\n".join(lines)), tmp_path_factory.mktemp("import") / "matrix.yaml"
    editing.add(matrix, "new", keys.of("new", found, None, []), keys.files_of("new", found, ""))
    assert list(load(matrix).reproducers) == ["new"]


OLD = "# top\nreproducers:\n    old: # mine\n        script: old.jl\n        # last words\n"
OLD += "\n# about defaults\ndefaults: {timeout: 5}\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.slow
def test_the_matrix_keeps_all_that_it_had(project, encoding, newline):
    project.write("old.jl", "")
    (matrix := project.path / "matrix.yaml").write_bytes(OLD.replace("\n", newline).encode(encoding))
    said = project.jlrepro("import", REPORTS / "ci.log", "--name", "new").stdout
    assert "a path, line 7" in said
    assert "Kernels/Ab1cD" in said
    head, _, tail = OLD.replace("\n", newline).partition(newline * 2)
    assert matrix.read_bytes().decode(encoding).startswith(head)
    assert matrix.read_bytes().decode(encoding).endswith(tail)
    new = load(matrix).reproducers["new"]
    assert (new.as_of, new.flags, new.timeout) == ("2024-08-19", ("--check-bounds=yes", "-t2"), 5)
    assert new.bug.affects == ({"os": ("win",), "julia": ("1.10.4",)},)
    before = matrix.read_bytes()
    assert "exists already" in project.jlrepro("import", REPORTS / "forum-post.txt", "--name", "new", status=2).stderr
    assert matrix.read_bytes() == before


def test_a_matrix_that_cannot_take_an_entry_is_left_alone(project):
    project.declare("")
    before = (project.path / "matrix.yaml").read_bytes()
    assert "Add this by hand" in project.jlrepro("import", REPORTS / "ci.log", status=2).stderr
    assert (project.path / "matrix.yaml").read_bytes() == before
    assert not (project.path / "reproducers" / "ci.jl").exists()


def test_json_only_prints_and_large_input_is_refused(project):
    printed = json.loads(project.jlrepro("import", "-", "--json", typed="It hangs.\n\n    run(`touch ran`)").stdout)
    assert (printed["script"], printed["missing"]) == ("run(`touch ran`)\n", ["julia", "os"])
    assert list(project.path.iterdir()) == []
    project.write("big.log", "x" * 10_000_001)
    assert "larger than 10 MB" in project.jlrepro("import", "big.log", status=2).stderr


class GitHub(Server):
    def answer(self, path):
        def post(author, body, **more):
            return {"user": {"login": author}, "body": body, "created_at": "2024-05-06T07:08:09Z", **more}

        if path == "/repos/o/Foo.jl/issues/1":
            return json.dumps(post("a", "```julia\r\nusing Foo\r\n```", title="Hangs when loading")).encode()
        if "issues/1/comments" in path and "page=2" not in path:
            link = f'<{self.url}/repos/o/Foo.jl/issues/1/comments?page=2>; rel="next"'
            return 200, {"Link": link}, json.dumps([post("b", "Also on Julia 1.6.7."), post("c", None)]).encode()
        if "page=2" in path:
            return json.dumps([post("a", "Sorry: I am on Julia 1.10.3.")]).encode()
        if path == "/repos/o/julia/issues/7":
            return 301, {"Location": f"{self.url}/repositories/5/issues/9"}, b"{}"
        if path == "/repositories/5/issues/9":
            page = "https://github.com/o/Moved.jl/issues/9"
            return json.dumps(post("a", "```julia\nf()\n```", html_url=page)).encode()
        if path.startswith("/repositories/5/issues/9/comments"):
            return json.dumps([post("a", "I am on Julia 1.10.3.")]).encode()
        if path.startswith("/away/"):
            return 302, {"Location": path.removeprefix("/away/")}, b""
        if path == "/t/topic":
            page = b"<p>It crashes on Julia 1.9.1</p><pre><code>f(x) = x &lt; 1\n<b>f</b>(2)</code></pre>"
            return 200, {"Content-Type": "text/html"}, page
        return (403, {"X-RateLimit-Remaining": "0"}, b"{}") if path.endswith("/2") else None


@pytest.fixture
def github(project):
    server = GitHub()
    project.env |= {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": "hush"}
    yield server
    server.close()


def test_an_issue_through_the_api(project, github):
    project.jlrepro("import", "https://github.com/o/Foo.jl/issues/1#issuecomment-5")
    (reproducer,) = load(project.path / "matrix.yaml").reproducers.values()
    assert (reproducer.name, reproducer.as_of, reproducer.bug.outcome) == ("foo-1", "2024-05-06", ("hang",))
    assert [spec.name for spec in reproducer.julia] == ["1.10.3", "1.6.7"]
    assert [headers["Authorization"] for headers in github.headers] == ["Bearer hush"] * 3
    assert "rate limit" in project.jlrepro("import", "https://github.com/o/Foo.jl/issues/2", status=3).stderr
    assert "not found" in project.jlrepro("import", "https://github.com/o/Foo.jl/issues/3", status=2).stderr


def test_a_transferred_issue_is_followed(github):
    report = source.load("https://github.com/o/julia/issues/7", settings.GitHub(github.url, "hush"))
    assert (len(report.posts), report.name, report.tracker) == (2, "julia-7", "Moved")
    assert [headers["Authorization"] for headers in github.headers] == ["Bearer hush"] * 3


def test_a_login_does_not_follow_a_redirect_to_another_server(github):
    other = GitHub()
    source.load(f"{github.url.replace('//', '//me:hush@')}/away/{other.url}/t/topic", settings.GitHub())
    other.close()
    assert [server.headers[0]["Authorization"] for server in (github, other)] == ["Basic bWU6aHVzaA==", None]


@pytest.mark.parametrize("path", ["/away/file:///etc/hostname", "/t/topic", "/\x00"])
def test_a_page_that_cannot_be_had_whole_is_refused(github, path):
    github.faults["/t/topic"] = ["cut"]
    with pytest.raises(Untestable, match=r"cannot reach .* \(.+\)"):
        source.load(github.url + path, settings.GitHub())


def test_another_page_gets_no_token(project, github):
    printed = json.loads(project.jlrepro("import", f"{github.url}/t/topic", "--json").stdout)
    assert (printed["julia"], printed["script"]) == (["1.9.1"], "f(x) = x < 1\nf(2)\n")
    assert github.headers[0]["Authorization"] is None


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("a<script>if (x < 1) write('<p>no</p>')</script>b<STYLE media='x'>p > b {}</STYLE>c", "abc"),
        ("a<!-- <p>no</p> -->b", "ab"),
        ("<pre class='jl'><code>if x\n    <b>f</b> <i>y</i>\nend</code></pre>", "\n```\nif x\n    f y\nend\n```\n"),
        ("<pre><b>a</b>\n    <b>b</b></pre>", "\n```\na\n    b\n```\n"),
        ("julia&gt; a &amp;&amp; b &#8712; &#x3b1; &amp;lt; &lt;p&gt;", "julia> a && b \u2208 \u03b1 &lt; <p>"),
        ("<meta charset='latin-1'>\u2208", "\u2208"),
        ("<h2>a</h2><p>b<br>c<br/>d</p><div><b>e</b>f</div><ul><li>g</li></ul>", "a\nb\nc\nd\nef\ng\n"),
        ("<table><tr><td>a</td></tr><tr><td>b</td></tr></table>", "a\nb\n"),
        ("", ""),
        ("x < 1 && T <: Real", "x < 1 && T <: Real"),
        ("<p>a<p>b", "a\nb\n"),
        ("<pre>f(x)", "\n```\nf(x)\n```\n"),
        ("a</pre></i>b", "ab"),
        ("<a title='x > y'>a</a><a href='", "a"),
        ("a<script>never closed", "a"),
        ("<html><body>a</body></html>b", "ab"),
    ],
)
def test_a_page_s_text(page, text):
    assert page_text(page) == text


def test_scripts_stay_hidden_and_code_fenced_under_many_unclosed_tags():
    page = "<b>" * 300 + "<script>" + "x < 1; " * 1000 + "</script>" + "<b>" * 300 + "<pre>" + "<i>f</i>\n" * 1000
    lines = markup.lines_of(page_text(page))
    assert [(line.text, line.fence) for line in lines if line.text] == [("f", "")] * 1000


@pytest.mark.parametrize(("first", "then"), [("<b>", "</i>"), ("<a ", "<a "), ("<!--", "<!--"), ("<", "&")])
def test_an_odd_page_is_read_to_its_end_in_linear_time(first, then):
    started = time.process_time()
    assert page_text(first * 100_000 + then * 100_000 + "--><p>the end").endswith("the end\n")
    assert time.process_time() - started < 5


@given(st.lists(st.sampled_from(["<pre>", "</pre>", "<script>", "</body>", "<html>", "<!--", "<a '"]) | st.text()))
def test_any_page_has_a_text(pieces):
    assert isinstance(page_text("".join(pieces)), str)
