"""A web page as plain text, with its <pre> blocks fenced as in Markdown."""

import re

_FENCE = "\n```\n"
_HIDDEN = ("script", "style")
_ENDS_A_LINE = frozenset(("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"))
_MAX_DEPTH = 256
# A short stretch of a page that does not end in the middle of a tag.
_CHUNK = re.compile(r".{1,2000}[^<]*", re.DOTALL)


class _Text:
    """A target for lxml's parser, which ends every element that it starts. A tree would lose deeply nested text."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.open_tags: list[str] = []
        self._is_hidden = False

    def start(self, tag: str, _attributes: object) -> None:
        self.open_tags.append(tag)
        self._is_hidden = tag in _HIDDEN
        if tag == "pre":
            self.pieces.append(_FENCE)

    def end(self, tag: str) -> None:
        self.open_tags.pop()
        self._is_hidden = False
        if tag == "pre":
            self.pieces.append(_FENCE)
        elif tag in _ENDS_A_LINE:
            self.pieces.append("\n")

    def data(self, text: str) -> None:
        if not self._is_hidden:
            self.pieces.append(text)

    def close(self) -> None:
        self.open_tags.clear()


def page_text(html: str) -> str:
    # Imported here because few commands need it. The standard library's parser is quadratic on unclosed tags.
    from lxml import etree

    text = _Text()
    parser = etree.HTMLParser(target=text, encoding="utf-8", huge_tree=True)
    parser.feed(b"<body>")  # an empty page is not an error
    for chunk in _CHUNK.findall(html):
        parser.feed(chunk.encode(errors="replace"))
        # The parser searches all open elements for each stray end tag, so it starts afresh when they pile up.
        if len(text.open_tags) > _MAX_DEPTH:
            reopened = "".join(f"<{tag}>" for tag in ("pre", *_HIDDEN) if tag in text.open_tags)
            parser.close()
            parser.feed(f"<body>{reopened}".encode())
    parser.close()
    return "".join(text.pieces)
