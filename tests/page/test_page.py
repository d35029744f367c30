"""The HTML report in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from harness.report import page
from harness.report.digest import digest
from harness.results.measures import Comparison, Measures
from harness.sweep import page as sweep_page
from harness.sweep.answers import ReportAnswer, Swept
from harness.verdict import testsets
from support import checks
from support.results import result

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{script}}"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH")
    assert program, "CI must have Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    tab, trouble = browser.new_page(offline=True), []
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))

    def show(results, **more):
        (path := tmp_path / "report.html").write_bytes(page.render(digest(results, [], [])._replace(**more)))
        tab.goto(path.as_uri())
        return tab

    yield show
    tab.close()
    assert trouble == []


CELLS = [
    result("clean", "1.9.4", budget=10, run_seconds=2),
    result("reproduced", "1.10.0", runs=5, reproductions=3, evidence="spin at bug.jl:2", packages={"LLVM": "6.6.0"}),
    result("other", "1.10.0", "win", evidence=HOSTILE, reason=HOSTILE, issue="javascript:alert(1)"),
]


def test_a_suite_has_a_row_for_each_testset_and_each_failure_its_own_evidence(show):
    fine, failing = testsets.Testset("fine", "pass"), testsets.TestFailure("x", "error: x", "Expression: x == 1")
    before = result("clean", "1.9.4", tests=(fine, testsets.Testset(HOSTILE, "pass")))
    after = result("reproduced", tests=(fine, testsets.Testset(HOSTILE, "fail", (failing,))))
    tab = show([before, after])
    assert tab.locator(".suite thead th").all_inner_texts() == ["Testset", "1.9.4", "1.10.0"]
    assert tab.locator(".suite tbody th").all_inner_texts() == [HOSTILE, "fine"]
    assert tab.locator(".suite button").all_inner_texts() == ["pass", "fail", "pass", "pass"]
    tab.locator(".suite button").nth(1).click()
    assert tab.locator("dialog pre").first.inner_text() == "Expression: x == 1"


def test_by_keyboard_alone(show):
    tab = show(CELLS)
    assert tab.locator("main h2").all_inner_texts() == ["Surprises", "bug"]
    tab.locator(".grid button").first.focus()
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    shown = tab.locator("dialog").inner_text()
    for text in ("spin at bug.jl:2", "LLVM 6.6.0", "jlrepro run bug --cell bug-linux-julia_1.10.0"):
        assert text in shown
    for key in ("Escape", "/"):
        tab.keyboard.press(key)
    tab.keyboard.type("llvm")
    assert tab.locator(".grid button").all_inner_texts() == ["\u25cf reproduced 3/5"]


def test_a_scripts_text_stays_text(show):
    tab = show(CELLS)
    tab.select_option("#verdict", "surprise")
    tab.locator(".grid button").click()
    assert tab.locator("dialog pre").first.inner_text() == HOSTILE
    assert tab.locator("img, a").count() == 0


def test_light_and_dark(show):
    tab, backgrounds = show(CELLS), set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert tab.locator(".bar").count() == 1


@pytest.mark.parametrize("reproducers", [1, 500])
def test_ten_thousand_cells_are_drawn_in_batches_and_all_can_be_found(show, reproducers):
    tab = show([result(julia=f"1.{n // 10}.0", name=f"bug{n % reproducers}", A=f"1.0.{n % 10}") for n in range(10_000)])
    drawn = tab.locator(".grid button").count()
    assert drawn < 1500
    tab.locator(".more").click()
    assert tab.locator(".grid button").count() > drawn
    tab.fill("#text", "julia_1.999.0-1.0.9")
    assert tab.locator("#count").inner_text() == "1 of 10000 cells"


def test_the_plot_has_every_sample_and_marks_the_step(show):
    def measured(julia, value, samples, previous=None):
        return result("clean", julia, measures=Measures("time", "s", HOSTILE, value, samples, previous=previous))

    first = measured("1.8.5", 0.01, [0.01, 0.012, 0])
    step = Comparison(first.id, "worse", 0.01, 0.98, [0.01], [0.98], 98, (90, 110))
    tab = show([measured("1.10.0", None, [None]), measured("1.9.1", 0.98, [0.98, 1.1], step), first])
    assert tab.locator(".plot .name").all_text_contents() == ["1.8.5", "1.9.1", "1.10.0"]
    assert tab.locator(".plot text.step").all_text_contents() == ["98 times slower"]
    heights = [float(dot.get_attribute("cy")) for dot in tab.locator(".plot circle").all()]
    assert sorted(range(6), key=heights.__getitem__) == [5, 4, 3, 1, 0, 2]
    assert HOSTILE in tab.locator("figcaption").inner_text()
    tab.locator(".plot g").nth(1).press("Enter")
    assert "1.9.1" in tab.locator("dialog h2").inner_text()


def test_a_check_leads_with_its_blockers_and_opens_their_runs(show):
    run = result("reproduced", "1.10.4", evidence="Expression: f() == 1")
    tab = show([], check=checks.blocked(run.id), check_runs=[run])
    assert tab.locator("main h2").first.inner_text().startswith("Mine 1.1.0 is not ready for release")
    assert checks.HOSTILE in tab.locator("main li").nth(2).inner_text()
    assert (tab.locator("img").count(), tab.locator(".check tbody tr").count()) == (0, 8)
    tab.get_by_label("Filter").fill("theirs")
    assert tab.locator(".check tbody th").all_inner_texts() == ["Theirs"]
    tab.get_by_role("button", name="Theirs: broken").click()
    assert "Expression: f() == 1" in tab.locator("dialog").inner_text()


def test_a_sweep_of_300_reports(browser, tmp_path):
    comment = f"**Confirmed**\n\n```julia\n{HOSTILE}</pre>&amp;\n```\n"
    answers = []
    for number in range(300):
        state = ("open", "incomplete", "fixed", "unconfirmed")[number % 4]
        texts = {"title": f"n{number}n {HOSTILE}", "summary": HOSTILE, "questions": [HOSTILE], "comment": comment}
        texts |= {"commit": "abc", "commit_link": "javascript:alert(1)", "caution": HOSTILE}
        answers.append(ReportAnswer(source=f'https://github.com/o/r"onclick="x/issues/{number}', state=state, **texts))
    (path := tmp_path / "sweep.html").write_text(sweep_page.render(Swept(tracker=HOSTILE, started="", answers=answers)))
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    tab, trouble = context.new_page(), []
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.goto(path.as_uri())
    assert tab.inner_text("#tally") == "300 reports: 75 fixed, 75 open, 75 unconfirmed, 75 incomplete."
    assert tab.locator("article h3").first.inner_text() == f"#2 n2n {HOSTILE}"
    assert tab.locator("img, [onclick], a[href^=javascript]").count() == 0
    tab.fill("#text", "N299N")
    assert (tab.inner_text("#count"), tab.locator("section:visible").count()) == ("1 of 300 reports", 1)
    tab.locator("article:visible button").click()
    tab.get_by_text("Copied").wait_for()
    assert (tab.evaluate("navigator.clipboard.readText()"), trouble) == (comment, [])
    context.close()
