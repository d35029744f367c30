"""Where to look for a report's symptom: on the versions that it mentions, and then on others."""

from typing import NamedTuple

from harness.intake.draft import Draft
from harness.intake.mentions import JULIA, NIGHTLY, Mention
from harness.intake.symptom import COMMAND_LINE
from harness.julia import releases
from harness.matrix import versions
from harness.triage import julias
from harness.triage.findings import Subject

_OTHER_RELEASES = 5
"""Of a package, to try where the mentioned ones do not show it."""


class Place(NamedTuple):
    julia: str
    package: str | None = None
    """One that is not at its likeliest version."""
    version: str = ""

    def of(self, subject: Subject) -> Subject:
        subject = subject.on(JULIA, self.julia)
        if self.package is None or not subject.keys["packages"]:
            return subject
        # Today's registry has each version, and the others then move along with it.
        others = {name: value for name, value in subject.keys["packages"].items() if isinstance(value, dict)}
        return subject.with_keys(packages=others | {self.package: self.version}, as_of=None)


class Places:
    def __init__(self, draft: Draft, offered: list[str], registered: dict[str, list[str]]) -> None:
        self._draft = draft
        self.registered = registered
        self.offered = offered
        suspects = [one.value for one in draft.julias if one.guess != "works" and not one.is_a_reply]
        named = [value for value in suspects if value != NIGHTLY]
        self._of_its_day = releases.current_on(draft.date, offered) if draft.date else None
        self._around = named[0] if named else self._of_its_day
        self.first = versions.nearest(self._around or offered[-1], offered)[0]

    def near(self, mentions: list[Mention]) -> list[str]:
        """The Julias on offer that stand for these."""
        found = []
        for mention in mentions:
            if mention.value == NIGHTLY:
                found.append(NIGHTLY)
            else:
                found += versions.nearest(mention.value, self.offered)
        return list(dict.fromkeys(found))

    @property
    def has_a_suspect(self) -> bool:
        """The report seems to say of some version that it fails."""
        axes = [self._draft.julias, *self._draft.packages.values()]
        return any(one.guess == "fails" and not one.is_a_reply for mentions in axes for one in mentions)

    def is_called_good(self, place: Place) -> bool:
        if place.package:
            mentions = self._draft.packages.get(place.package, ())
            return any(one.guess == "works" for one in mentions if one.value == place.version)
        good = self.near([one for one in self._draft.julias if one.guess == "works"])
        bad = self.near([one for one in self._draft.julias if one.guess == "fails"])
        return place.julia in good and place.julia not in bad

    def mentioned(self, *, in_replies_too: bool = False) -> list[Place]:
        """The first is the likeliest. Where the report names no Julia, it has that of the report's day."""

        def counts(mention: Mention) -> bool:
            return in_replies_too or not mention.is_a_reply

        places = [Place(self.first)]
        for name, mentions in self._draft.packages.items():
            others = [one for one in mentions[1:] if counts(one) and one.value not in self._draft.sources]
            places += [Place(self.first, name, one.value) for one in others]
        on_its_day = versions.nearest(self._around, self.offered) if self._around else []
        places += map(Place, [*on_its_day, *self.near(list(filter(counts, self._draft.julias)))])
        return list(dict.fromkeys(places))

    def others(self, main: str | None, ran: str | None) -> list[Place]:
        """`main` is the package that the script is about, and `ran` its release at the first place."""
        across = julias.across(self.offered, self._around)
        is_given = any(one.origin == COMMAND_LINE for one in self._draft.packages.get(main or "", ()))
        if main is None or main not in self.registered or is_given:
            return list(map(Place, across))
        known = self.registered[main]
        # A fix may have been released on the very day of the report.
        earlier = [release for release in reversed(known) if ran and versions.order(release) < versions.order(ran)][:2]
        ends = versions.newest_of_each_series(known)[::-1][:_OTHER_RELEASES]
        of_the_package = [Place(self.first, main, release) for release in [*earlier, *ends] if release != ran]
        series = versions.newest_of_each_series(self.offered)
        return [*of_the_package, *(Place(julia) for julia in across if julia in series)]
