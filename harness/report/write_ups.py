"""What a bisect and a replay put in their write-ups."""

from harness.bisect.answers import Answers
from harness.matrix.model import Cell
from harness.report import bisect, compared, wording
from harness.report.write_up import Row, WriteUp
from harness.results.record import Result

_SAYS = {
    "reproduced": "has the bug",
    "clean": "does not show the bug",
    "other": "does something else",
    "untestable": "could not be tested",
    "skipped": "could not be tested",
}


def of_a_bisect(answers: Answers, titles: dict[str, str], example: tuple[Cell, Result]) -> WriteUp:
    changes = sorted(answers.changes, key=lambda change: not change.ends_the_bug)
    lines = [line for change in changes for line in bisect.sentences(answers, change)]
    if changes and answers.needs:
        lines.append(bisect.what_it_needs(answers))
    subject, probes = "day" if answers.axis == "as-of" else answers.subject, bisect.in_order(answers, titles)
    settled = {side for change in changes if change.confirmed for side in (change.before, change.after)}
    rows = [
        Row({subject: name}, one.verdict, one.summary, one.runs, one.reproductions, one.value in settled)
        for name, one in probes
    ]
    explained = [change.explanation for change in changes if change.explanation]
    return WriteUp(
        answer=[*(lines or [f"{bisect.headline(answers)}."]), *bisect.confidence(answers)],
        example=example,
        has_evidence=example[1].verdict != "clean" or example[1].tests != (),
        rows=[] if answers.axis == "manifests" else rows,
        figures=compared.rows(subject, probes) if answers.by else [],
        changes=[(answers, change) for change in changes],
        titles=titles,
        conditions=explained[0].conditions if explained else [],
        untried=[] if changes else bisect.not_tried(answers),
    )


def of_a_replay(then: Result, now: Result, cell: Cell) -> WriteUp:
    def told(result: Result) -> str:
        packages = "".join(f" with {wording.package(result, name)}" for name in list(cell.packages)[:4])
        return f"Julia {result.julia.version or result.julia.requested}{packages} {_SAYS[result.verdict]}"

    return WriteUp(
        answer=[f"Replayed: {told(now)}.", f"In the earlier run: {told(then)}."],
        example=(cell, now),
        has_evidence=now.verdict in ("reproduced", "other"),
        rows=[Row.of(result, is_settled=False) for result in (then, now)],
    )
