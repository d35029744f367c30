import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.base.errors import Untestable
from harness.base.settings import GitHub
from harness.base.text import one_line
from harness.intake import draft, github, purpose, thread
from harness.sweep import markdown, tracker
from harness.sweep.answers import ReportAnswer, Swept
from support.http import Server

VALUES = "```julia\njulia> typeof(f(1))\nInt64\n```"
FAILURE = "```julia\njulia> f(1)\nERROR: MethodError: no method matching f(::Int64)\n```"


@pytest.mark.parametrize(
    ("title", "labels", "body", "expected"),
    [
        ("Feature request: f for numbers", (), FAILURE, "request"),
        ("Add support for numbers", (), FAILURE, "request"),
        ("Add support for numbers", ("kind:bug",), FAILURE, "bug"),
        ("f of a number", ("enhancement",), FAILURE, "request"),
        ("[Question] why does f fail?", (), FAILURE, "question"),
        ("Is it possible to call f?", (), FAILURE, "question"),
        ("A wider type", (), f"It would be really nice to get a float.\n{VALUES}", "request"),
        ("A wider type", (), f"How can I get a float?\n{VALUES}", "question"),
        ("Adding two empty matrices", (), FAILURE, "bug"),
        ("Request hangs on a redirect", (), FAILURE, "bug"),
        ("add throws for numbers", (), FAILURE, "bug"),
        ("Feature detection on ARM", (), FAILURE, "bug"),
        ("How to avoid this crash?", (), FAILURE, "bug"),
        ("f of a number", (), f"Is there a way around it?\n{FAILURE}", "bug"),
        ("f of a number", (), f"This is wrong. Is there a way around it?\n{VALUES}", "bug"),
        ("f of a number", (), f"It would be great if this were fixed.\n{VALUES}", "bug"),
    ],
)
def test_what_a_report_is_for(title, labels, body, expected):
    posts = thread.split(f"# {title}\n\n{body}")
    assert (purpose.stated(title, labels) or purpose.implied(posts[0], draft.read(posts).symptom)) == expected


@pytest.mark.parametrize(
    ("address", "api", "path"),
    [
        ("https://github.com/o/Foo.jl", None, "/o/Foo.jl"),
        ("https://www.github.com/o/Foo.jl.git/", None, "/o/Foo.jl"),
        ("https://me:secret@github.com/o/Foo.jl/issues?tab=x#top", None, "/o/Foo.jl"),
        ("https://git.example.invalid/o/r", "https://git.example.invalid/api/v3", "/o/r"),
        ("https://github.com/o/Foo.jl/issues/1", None, None),
        ("https://forum.example.invalid/t/topic", None, None),
        ("github.com/o/r", None, None),
    ],
)
def test_which_addresses_are_repositories(address, api, path):
    found = tracker.repository_at(address, GitHub(api) if api else GitHub())
    assert (found and found.path) == path
    assert found is None or found.geturl() == f"https://{found.hostname}{path}"


class Answering(Server):
    def __init__(self, *answers):
        super().__init__()
        self.answers = list(answers)

    def answer(self, path):
        return self.answers.pop(0)


def test_a_secondary_limit_without_headers_is_waited_out_ever_longer(monkeypatch):
    refusal, waits = (403, {}, b'{"message": "You have exceeded a secondary rate limit."}'), []
    server = Answering(refusal, refusal, b'[{"number": 1}]')
    monkeypatch.setattr(github.interrupt, "sleep", waits.append)
    issues = list(github.Api(GitHub(server.url), github.Patience(float("inf"))).open_issues("o/r", []))
    server.close()
    assert ([issue.number for issue in issues], [round(wait / 60) for wait in waits]) == ([1], [1, 2])


@pytest.mark.parametrize(
    "answer", [b"<html>", b'{"message": "x"}', (200, {"Link": '<http://127.0.0.1:9/next>; rel="next"'}, b"[]")]
)
def test_a_listing_that_cannot_be_read_whole_is_no_listing(answer):
    server = Answering(answer)
    with pytest.raises(Untestable, match="did not answer as GitHub's API does"):
        list(github.Api(GitHub(server.url, "hush")).open_issues("o/r", []))
    server.close()


MARKUP = ["`", "```", "|", "\\", "\n", " ", "<img src=x>", "</details>", "[a](b)", "@me", "#1", "*", "~~~", "x", "_"]


@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
def test_a_title_and_a_comment_stay_text_in_markdown(text):
    line = one_line(text)
    answer = ReportAnswer(source=f"{line}.md", title=line, summary=f"So {line}", questions=[line], comment=f"x{text}x")
    page = markdown.render(Swept(tracker=line, started="2024-01-01", answers=[answer]))
    tokens = MarkdownIt("commonmark").enable("table").parse(page)
    inline = [child for token in tokens for child in token.children or ()]
    assert [token.content for token in tokens if token.type == "fence"] == [f"x{text}x\n"]
    assert sum(token.type == "td_open" for token in tokens) == 3
    assert not [token for token in inline if token.type in ("html_inline", "link_open", "image", "em_open")]
    assert not [token for token in inline if token.type == "text" and ("@me" in token.content or "#1" in token.content)]


def test_a_summary_that_is_too_long_loses_its_comments_first():
    answers = [ReportAnswer(source=f"{number}.md", title="t", summary="s", comment="c" * 5000) for number in range(300)]
    text = markdown.render(Swept(tracker="t", started="2024-01-01", answers=answers), 1_000_000)
    assert (900_000 < len(text.encode()) <= 1_000_000, "| `299.md` |" in text) == (True, True)
    assert text.endswith("It is in sweep.md and sweep.html.\n")
