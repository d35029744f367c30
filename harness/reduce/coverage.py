"""Finding what a run uses of a package.

Julia writes its own coverage only at a clean exit, and leaves out what was precompiled. So a copy of the source notes
each function and branch as it first enters it, which also serves a crash and a hang."""

import re

from harness.reduce import cuts
from harness.reduce.tree import Node

_HELPER = """
const jlrepro_hits, jlrepro_sign = Base.falses({count}), ["-"]
jlrepro_note(n) = Base.write(Base.joinpath(Base.ENV["JLREPRO_NOTES"], "$(jlrepro_sign[1])$n"), "")
jlrepro_hit(n) = jlrepro_hits[n] || (jlrepro_hits[n] = true; jlrepro_note(n); true)
"""
_LOADED = b'\nBase.fill!(jlrepro_hits, false); jlrepro_sign[1] = ""\n'
# Any other macro may take the code in it for something else.
_PLAIN_MACROS = re.compile(
    rb"(?:no)?inline|eval|static|inbounds|propagate_inbounds|generated|pure|assume_effects|constprop|nospecializeinfer|doc"
    rb"|testset|time|elapsed|sync|async|spawn|threads|views"
)


def is_a_function(node: Node) -> bool:
    if node.kind not in ("function", "macro", "=") or len(node.parts) < 2:
        return False
    head = node.parts[0]
    while head.kind in ("where", "::", "parens") and head.parts:
        head = head.parts[0]
    return head.kind == "call"


def _is_plain(node: Node) -> bool:
    for outer in node.ancestors:
        if outer.kind == "quote" or (outer.macro and not _PLAIN_MACROS.fullmatch(outer.macro)):
            return False
    return True


def _is_in_a_module(node: Node) -> bool:
    return any(outer.kind == "module" for outer in node.ancestors)


def bodies_of(root: Node, *, is_a_script: bool = False) -> list[Node]:
    """Those of the functions, branches and loops in its modules. A script has its own too, and its statements."""
    found = []
    for node in root.walk():
        if is_a_function(node) or node.kind in ("for", "while", "catch"):
            found += node.parts[-1:]
        elif node.kind in ("if", "elseif"):
            found += [part for part in node.parts[1:] if part.kind == "block"]
    bodies = [body for body in found if _is_plain(body) and (body.kind != "block" or body.parts)]
    if is_a_script:
        return [*root.parts, *bodies]
    return list(filter(_is_in_a_module, bodies))


def marked(root: Node, *, is_a_script: bool = False) -> bytes:
    """It leaves a note for each body that it enters, named by that body's number. That is negative while its module
    is still being defined."""
    bodies = bodies_of(root, is_a_script=is_a_script)
    helper = _HELPER.format(count=len(bodies)).encode()
    edits = [(0, 0, helper)] if is_a_script else []
    for body in [node.parts[-1] for node in root.walk() if node.kind == "module" and node.parts]:
        edits += [cuts.insertion(body.start, helper), cuts.insertion(body.end, _LOADED)]
    for number, body in enumerate(bodies, 1):
        hit = b"jlrepro_hit(%d); " % number
        if body.parent is root:
            edits.append(cuts.insertion(cuts.start_of(body), hit + b"\n"))
        elif body.kind == "block":
            edits.append(cuts.insertion(cuts.start_of(body.parts[0]), hit))
        else:
            edits += [cuts.insertion(cuts.start_of(body), b"(" + hit), cuts.insertion(cuts.end_of(body), b")")]
    return cuts.rewritten(root.source, edits)
