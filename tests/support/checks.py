"""A check's answer with a finding of each kind."""

from harness.check.answers import Bound, Checked, Dependent, OnJulia
from harness.results.explanation import ExplainedCommit

HOSTILE = "</script><img src=x onerror=alert(1)> @maintainer [link](x)"


def blocked(cell=None):
    done = {"unanswered": False, "reason": ""}
    failing = done | {"status": "failing", "tests": ["sums"], "reason": "The cause is Julia.", "cause": "julia"}
    low = done | {"lowest": "1.0.0", "declared": "1", "julia": "1.6.1"}
    broken = done | {
        "status": "broken",
        "tests": [HOSTILE],
        "commits": [ExplainedCommit("a" * 40, HOSTILE)],
        "reason": HOSTILE,
    }
    return Checked(
        package="Mine",
        version="1.1.0",
        julias=[
            OnJulia(julia="1.6.1", **failing),
            OnJulia(julia="1.6.5", **failing),
            OnJulia(julia="1.10.4", status="ok", **done),
        ],
        bounds=[
            Bound(package="Leaf", status="too-low", needs="1.2.0", compat="1.2", tests=["leaf"], **low),
            Bound(package="Twig", status="ok", **low),
        ],
        dependents=[
            Dependent(package="Theirs", version="2.0.0", cell=cell, **broken),
            Dependent(package="Capped", version="1.0.0", unanswered=False, reason="Its compat rules out Mine 1.1.0."),
            Dependent(package="Offline", version="1.0.0", reason="A download failed."),
        ],
        status=1,
    )
