"""A sweep's page as HTML: one file, which reads well without its script. Whatever came from a report is escaped."""

import base64
import hashlib
from html import escape
from pathlib import Path

from harness.report.page import asset
from harness.sweep import wording
from harness.sweep.answers import ReportAnswer, Swept
from harness.sweep.wording import PageSection

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '{hash}'">
<title>jlrepro sweep</title>
<style>{style}</style>
</head>
<body>
<header>
  <h1>jlrepro sweep</h1>
  <p><strong id="tally">{tally}</strong> {incomplete}</p>
  <p class="faint">Of {tracker}, on {day}. Nothing was posted.</p>
  <nav>{counts}</nav>
  <form role="search">
    <label>Filter <input id="text" type="search" placeholder="title, version or failure" autocomplete="off"></label>
    <output id="count" aria-live="polite"></output>
  </form>
</header>
<main>{groups}</main>
<script>{script}</script>
</body>
</html>
"""


def _linked(text: str, address: str | None) -> str:
    if address and address.startswith(("https://", "http://")):
        return f'<a href="{escape(address)}" rel="noreferrer">{escape(text)}</a>'
    return escape(text)


def _finding(answer: ReportAnswer) -> str:
    parts = [escape(answer.summary)]
    if answer.commit:
        parts.append(f"The commit is <code>{_linked(answer.commit[:10], answer.commit_link)}</code>.")
    if answer.same_as:
        parts.append(f"<b>Likely the same as {_linked(wording.short_name(answer.same_as), answer.same_as)}.</b>")
    lines = [f"<p>{' '.join(parts)}</p>"]
    if answer.caution:
        lines.append(f'<p class="caution">{escape(answer.caution)}</p>')
    lines += [f"<p>Ask for {escape(question)}.</p>" for question in answer.questions]
    return "".join(lines)


def _report(answer: ReportAnswer) -> str:
    name = _linked(wording.short_name(answer.source), answer.source)
    about = f'<div class="about"><h3>{name} <bdi>{escape(answer.title)}</bdi></h3>{_finding(answer)}</div>'
    if not answer.comment:
        return f"<article>{about}</article>\n"
    comment = f"<details><summary>Comment</summary><pre>{escape(wording.comment(answer))}</pre></details>"
    return f'<article>{about}<button type="button">Copy comment</button>{comment}</article>\n'


def _count(group: PageSection) -> str:
    return f'<a class="group-{group.key}" href="#{group.key}"><b>{len(group.answers)}</b> {group.title.lower()}</a>'


def _group(group: PageSection) -> str:
    heading = f'<h2>{group.title} ({len(group.answers)})</h2><p class="faint">{escape(group.about)}</p>'
    return f'<section class="wide" id="{group.key}">{heading}\n{"".join(map(_report, group.answers))}</section>\n'


def render(swept: Swept) -> str:
    here = Path(__file__).parent
    groups = wording.groups(swept)
    script = (here / "page.js").read_text("utf-8")
    return _PAGE.format(
        hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=asset("page.css").decode() + (here / "page.css").read_text("utf-8"),
        tally=wording.tally(swept),
        incomplete=wording.about_the_incomplete(swept),
        tracker=escape(wording.heading(swept)),
        day=escape(swept.day),
        counts="".join(map(_count, groups)),
        groups="".join(map(_group, groups)),
        script=script,
    )
