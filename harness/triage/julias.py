"""Which of the Julias on offer to try, and in which order."""

import itertools
from collections.abc import Mapping

from harness.intake.mentions import NIGHTLY
from harness.matrix import versions
from harness.verdict.finding import Verdict


def across(offered: list[str], around: str | None) -> list[str]:
    """The last release of each series and then the first, each by its distance from `around`, or else newest first."""
    ordered = sorted(
        versions.by_series(offered),
        key=lambda series: abs(versions.minor(series[0]) - versions.minor(around or NIGHTLY)),
    )
    return list(dict.fromkeys([*(series[-1] for series in ordered), *(series[0] for series in ordered)]))


def _judged(verdicts: Mapping[str, Verdict]) -> list[str]:
    known = [version for version, verdict in verdicts.items() if verdict in ("reproduced", "clean")]
    return sorted(filter(versions.parse, known), key=versions.order)


def firsts_to_add(verdicts: Mapping[str, Verdict], offered: list[str]) -> list[str]:
    """Where nothing older could be judged, the bug may yet have come within the oldest series that could."""
    judged = _judged(verdicts)
    if not judged or verdicts[judged[0]] == "clean":
        return []
    return [series[0] for series in versions.by_series(offered) if judged[0] in series]


def differing(verdicts: Mapping[str, Verdict]) -> list[tuple[str, str]]:
    judged = _judged(verdicts)
    return [(one, other) for one, other in itertools.pairwise(judged) if verdicts[one] != verdicts[other]]


def around_it(verdicts: Mapping[str, Verdict]) -> list[tuple[str, str]]:
    """The one range that holds every change, if there is any. On each side of the affected releases it ends at the
    nearest clean one, or else at the nearest that fails in another way."""
    ran = [version for version, verdict in verdicts.items() if verdict in ("reproduced", "clean", "other")]
    ran = sorted(filter(versions.parse, ran), key=versions.order)
    affected = [place for place, version in enumerate(ran) if verdicts[version] == "reproduced"]
    if not affected:
        return []

    def end(outwards: list[str]) -> str:
        return next((version for version in outwards if verdicts[version] == "clean"), outwards[:2][-1])

    first = end(ran[affected[0] :: -1])
    last = end(ran[affected[-1] :])
    inside = ran[ran.index(first) : ran.index(last) + 1]
    return [(first, last)] if len(inside) > len(affected) else []
