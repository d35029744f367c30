"""What the answer of a bisect by output or by a measure has of its own."""

from collections.abc import Iterator

from harness.base.text import one_line
from harness.bisect.answers import Answers, Probe
from harness.compare import texts
from harness.compare.texts import Printed, by_output
from harness.report import outputs
from harness.report.terminal import bars
from harness.results import measure_words


def rows(subject: str, probes: list[tuple[str, Probe]]) -> list[list[str]]:
    """Of the table of probes, which are in order."""
    printed = [(name, Printed(probe.output, probe.runs)) for name, probe in probes if probe.output is not None]
    measured = [(name, probe.measures) for name, probe in probes if probe.measures]
    shown = {name: rest for name, *rest in bars(measured)}
    for number, group in enumerate(by_output([one for _, one in printed]), 1):
        for place in group:
            name, output = printed[place]
            shown[name] = [f"#{number}", one_line(output.steady, 60) or "(nothing)", ""]
    found = [[subject, "runs", "median" if measured else "output", "", ""]]
    for name, probe in probes:
        value, middle, remark = shown.get(name, ["-", "", ""])
        if name not in shown or value == "timeout" or probe.verdict != "clean":
            remark = "; ".join(filter(None, [remark, one_line(probe.reason, 240)]))
        found.append([name, str(probe.runs), value, middle, remark])
    return found


def notes(answers: Answers) -> Iterator[str]:
    measured = {probe.id: (probe.value, probe.measures) for probe in answers.probes if probe.measures}
    finished = [one for _, one in measured.values() if one.value is not None]
    for subject in dict.fromkeys(one.subject for one in finished):
        yield f"Measured: {subject}."
    if len(finished) < len(measured):
        yield "A run that times out counts as slower than any other. A longer --timeout may give its figure."
    for value, one in measured.values():
        if one.previous and one.previous.verdict != "same" and not one.previous.is_a_step:
            yield f"{value}: {measure_words.against(one.measure, one.previous, measured[one.previous.against][0])}"
    if answers.status != 3 and (varying := outputs.left_out([probe.output or "" for probe in answers.probes])):
        yield varying


def without_a_change(answers: Answers) -> str:
    if answers.hidden_difference:
        return outputs.only_in_what_is_left_out(answers.hidden_difference)
    printed = [(probe.value, probe.output) for probe in answers.probes if probe.output is not None]
    if lacking := [printed[place] for place in texts.lacking([text for _, text in printed])]:
        return outputs.too_little([text for _, text in lacking], ", ".join(value[:10] for value, _ in lacking))
    count = sum(probe.verdict == "clean" for probe in answers.probes)
    if answers.status != 1:
        return f"Too little could be compared to say: {count} of the {len(answers.probes)} values tried gave a result."
    if answers.by == "output":
        where = " in what is steady" if any(texts.VARIES in text for _, text in printed) else ""
        return f"No change found{where}: the same output on all {count} that passed."
    return f"No change found: no step of {answers.factor:g} times or more among the {count} that were measured."
