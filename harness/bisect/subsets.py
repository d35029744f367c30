"""The fewest of many differences that make a change, where some cannot be had without others. Pure."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

Group = tuple[str, ...]
"""Differences that can only be had together."""
FirstFlip = Callable[[list[frozenset[str]]], tuple[int, int] | None]
"""The places of the two sets between which the change shows."""


class DifferenceGroups:
    def __init__(self, requires: Mapping[str, Collection[str]]) -> None:
        """`requires` has, for each difference, the others that must come with it."""
        self._requires = requires
        self._closures = {name: self.closure([name]) for name in requires}
        together: dict[frozenset[str], list[str]] = {}
        for name in requires:
            together.setdefault(self._closures[name], []).append(name)
        # What a difference requires has a smaller closure, so the first so many groups can always be had.
        self.groups: list[Group] = [tuple(together[closure]) for closure in sorted(together, key=len)]

    def closure(self, names: Iterable[str]) -> frozenset[str]:
        found = list(dict.fromkeys(names))
        for name in found:
            found += [other for other in self._requires[name] if other not in found]
        return frozenset(found)

    def of(self, groups: Iterable[Group]) -> frozenset[str]:
        return self.closure(name for group in groups for name in group)

    def needed(self, before: int, after: int, first_flip: FirstFlip) -> list[Group]:
        """Given that the first `before` groups do not make the change, and the first `after` do."""

        def suffices(groups: Sequence[Group]) -> bool:
            return first_flip([frozenset(), self.of(groups)]) is not None

        found, is_vague = self.groups[before:after], after - before > 1
        while before > 0 and not suffices(found):
            flip = first_flip([self.of([*self.groups[:count], *found]) for count in range(before + 1)])
            if flip is None:  # those found so far cannot be judged alone
                found, is_vague = [*self.groups[:before], *found], True
                break
            before, after = flip
            found, is_vague = [*self.groups[before:after], *found], is_vague or after - before > 1
        return thinned(found, suffices) if is_vague else found


def thinned(items: list[Group], suffices: Callable[[Sequence[Group]], bool]) -> list[Group]:
    """Leaves out ever smaller runs. Mixes that could not be judged leave bystanders among the items."""
    size = len(items)
    while size > 1:
        size, start = (size + 1) // 2, 0
        while start < len(items):
            rest = items[:start] + items[start + size :]
            if rest and suffices(rest):
                items = rest
            else:
                start += size
    return items
