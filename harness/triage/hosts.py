"""A script that was typed at the REPL, as a plain one. That runs in a quarter of the time."""

import re

from harness.intake import names, syntax
from harness.triage.findings import Subject

_DISPLAYS_NOTHING = re.compile(r"(?:using|import|export|const|for|while|print(?:ln)?|show|display|@printf|@assert)\b|#")
_NO_ARGUMENT = ("assignment", "compound_assignment_expression", "open_tuple")


def _displaying(statement: str) -> str:
    """What the REPL does with it."""
    above, last = syntax.split_off_the_last(statement)
    if _DISPLAYS_NOTHING.match(last) or names.is_a_definition(last) or not syntax.bare(statement):
        return statement
    if assigned := re.match(r"([\w!]+) *=(?![=>])", last):
        return f"{above}{last}\ndisplay({assigned[1]})"
    if syntax.form_of(last) in _NO_ARGUMENT:
        return f"{above}display(({last}))"
    return f"{above}display({last})"


def _is_silenced(statement: str) -> bool:
    return syntax.bare(statement.rpartition("\n")[2]).endswith(";")


def _displaying_unless_silenced(statement: str) -> str:
    if _is_silenced(statement):
        return statement.removesuffix(";")
    return _displaying(statement)


def _setting_ans(statements: list[str]) -> list[str]:
    """The REPL keeps each value in `ans`."""
    changed = list(statements)
    for place, following in enumerate(statements[1:]):
        above, last = syntax.split_off_the_last(statements[place])
        if re.search(r"(?<![\w.])ans\b", syntax.bare(following)) and not names.is_a_definition(last):
            changed[place] = f"{above}ans = {last}"
            if _is_silenced(statements[place]):
                changed[place] += ";"
    return changed


def plain_forms(subject: Subject) -> list[Subject]:
    """The likeliest to show the same symptom first. A value must be displayed, and an error may come from that."""
    statements = _setting_ans(syntax.top_level(subject.script))
    if subject.keys["bug"].get("outcome") == "wrong-output":
        forms = [list(map(_displaying_unless_silenced, statements))]
    else:
        forms = [statements, [*statements[:-1], *map(_displaying, statements[-1:])]]
    texts = dict.fromkeys("\n".join(form) + "\n" for form in forms)
    return [Subject(text, subject.keys).with_keys(host="julia") for text in texts]
