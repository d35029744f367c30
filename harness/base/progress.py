"""How slow work tells the user about itself."""

from typing import Protocol


class Progress(Protocol):
    def doing(self, text: str) -> None:
        """Something slow has begun."""

    def notice(self, text: str) -> None:
        """Something that the user should know."""


class Silent:
    def doing(self, text: str) -> None:
        pass

    def notice(self, text: str) -> None:
        pass
