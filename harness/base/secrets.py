"""Keeping the values of the user's secret variables out of what is stored or printed."""

import re
import threading
from collections.abc import Mapping

from harness.base import lazy
from harness.base.variables import known

MASK = "***"
_SECRET_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE)KEY|AUTHORIZATION|CONNECTION_?STRING"
    r"|(?<![A-Z])(?:KEYS?|PASS|AUTH|PAT|COOKIE|JWT|BEARER|DSN|WEBHOOK|CREDS)(?![A-Z])|_PWD$"
)
# These say where a secret is.
_PLACE_NAME = re.compile(r"_(?:FILE|PATH|DIR|SOCK)$")
_SHORTEST = 6
"""A shorter value, such as `1` or `false`, turns up anywhere by chance. It is masked only after its name."""
_FRAGMENT = 8
# Where Julia or jlrepro has cut a text short.
_CUT = re.compile(r'("? ?[\u2026\u22ef] ?"?|\n\[\.\.\. |\.\.\.(?:\]\n)?)')
# A command that fails prints its whole environment in this form.
_ENTRY = lazy.pattern(r'"(?P<name>[^"=\s]{1,200})=(?P<value>(?:[^"\\\n]|\\.)*+)')


def sounds_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None and not _PLACE_NAME.search(name)


def _in_a_string(value: str) -> str:
    """As Julia prints it there."""
    return re.sub(r'([\\"$])', r"\\\1", value).replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")


def _spellings(value: str) -> set[str]:
    lines = [line.strip() for line in value.split("\n") if len(line.strip()) >= 2 * _FRAGMENT]
    return {value, value.strip(), _in_a_string(value), *lines}


class Secrets:
    def __init__(self, inherited: Mapping[str, str]) -> None:
        """No cell sees these. But Pkg does, and a user may type a token into an address, a flag or `env`."""
        self._inherited = inherited
        self._values: list[str] = []
        self._after_their_names: set[re.Pattern[str]] = set()
        self._guard = threading.Lock()
        self.add({name: value for name, value in inherited.items() if sounds_secret(name.upper())})

    def add(self, variables: Mapping[str, str]) -> None:
        """From now on their values are masked, whatever their names."""
        with self._guard:
            values = set(self._values)
            patterns = set(self._after_their_names)
            for name, value in variables.items():
                if len(value.strip()) >= _SHORTEST:
                    values |= _spellings(value)
                elif value.strip():
                    spelled = "|".join(re.escape(spelling) for spelling in sorted(_spellings(value), reverse=True))
                    patterns.add(re.compile(rf"""({re.escape(name)}(?:='?|" *=> "))(?:{spelled})"""))
            self._values, self._after_their_names = sorted(values, key=len, reverse=True), patterns

    def _masked_entry(self, entry: re.Match[str]) -> str:
        name = entry["name"]
        value = self._inherited.get(entry["name"])
        if not value or not entry["value"] or known({name: value}):
            return entry[0]
        is_the_users = _in_a_string(value).startswith(entry["value"].removesuffix("...")[:_FRAGMENT])
        return f'"{name}={MASK}' if is_the_users else entry[0]

    def mask(self, text: str) -> str:
        if "=" in text:
            text = _ENTRY.sub(self._masked_entry, text)
        for pattern in self._after_their_names:
            text = pattern.sub(rf"\1{MASK}", text)
        for value in self._values:
            text = text.replace(value, MASK)
        for value in self._values:
            if len(value) > _FRAGMENT and (value[:_FRAGMENT] in text or value[-_FRAGMENT:] in text):
                text = "".join(_without_fragments(piece, value) for piece in _CUT.split(text))
        return text


def _without_fragments(piece: str, value: str) -> str:
    """A piece between two cuts may end with the start of a secret, or start with its end."""
    start = piece.rfind(value[:_FRAGMENT], -len(value))
    if start >= 0 and value.startswith(piece[start:]):
        piece = piece[:start] + MASK
    end = piece.find(value[-_FRAGMENT:], 0, len(value))
    if end >= 0 and value.endswith(piece[: end + _FRAGMENT]):
        piece = MASK + piece[end + _FRAGMENT :]
    return piece
