"""Keeping the values of the user's secret variables out of what is stored or printed."""

import re
from collections.abc import Mapping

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


def _spellings(value: str) -> set[str]:
    """As it is, as Julia prints it in a string, and line by line."""
    in_a_string = re.sub(r'([\\"$])', r"\\\1", value).replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
    lines = [line.strip() for line in value.split("\n") if len(line.strip()) >= 2 * _FRAGMENT]
    return {value, value.strip(), in_a_string, *lines}


class Secrets:
    def __init__(self, variables: Mapping[str, str]) -> None:
        values: set[str] = set()
        self._after_their_names: list[re.Pattern[str]] = []
        for name, value in variables.items():
            if not value.strip() or not _SECRET_NAME.search(name.upper()) or _PLACE_NAME.search(name.upper()):
                continue
            if len(value.strip()) >= _SHORTEST:
                values |= _spellings(value)
            else:
                spelled = "|".join(re.escape(spelling) for spelling in _spellings(value))
                self._after_their_names.append(re.compile(rf"""({re.escape(name)}(?:='?|" *=> "))(?:{spelled})"""))
        self._values = sorted(values, key=len, reverse=True)

    def mask(self, text: str) -> str:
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
