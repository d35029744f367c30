"""The one way in which jlrepro itself fetches an address."""

import base64
import contextlib
import http.client
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from email.message import Message

_CHUNK = 1 << 16


class Refused(Exception):
    """The server answered with an error status."""

    def __init__(self, status: int, headers: Message) -> None:
        super().__init__(status)
        self.status = status
        self.headers = headers


class NoAnswer(Exception):
    """The address is bad, or the connection failed. Its text says how."""


def _request(url: str, headers: Mapping[str, str], token: str) -> urllib.request.Request:
    parts = urllib.parse.urlsplit(url)
    without_login = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(without_login, headers={"User-Agent": "jlrepro", **headers})
    # Credentials must not follow a redirect to another host.
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    elif parts.username:
        login = urllib.parse.unquote(f"{parts.username}:{parts.password or ''}")
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    return request


@contextlib.contextmanager
def _network_errors() -> Iterator[None]:
    try:
        yield
    except urllib.error.HTTPError as error:
        error.close()
        raise Refused(error.code, error.headers) from error
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise NoAnswer(getattr(error, "reason", type(error).__name__)) from error


def exists(url: str, timeout: float = 30) -> bool:
    """A bucket that may not be listed answers 403 for what it does not have."""
    request = _request(url, {}, "")
    request.method = "HEAD"
    try:
        with _network_errors(), urllib.request.urlopen(request, timeout=timeout):
            return True
    except Refused as refusal:
        if refusal.status in (403, 404):
            return False
        raise


def get(
    url: str, write: Callable[[bytes], object], *, headers: Mapping[str, str] = {}, token: str = "", timeout: float = 30
) -> Message:
    """Hands the body to `write` in pieces, and gives the headers. What `write` raises is passed on as it is."""
    with _network_errors():
        answer: http.client.HTTPResponse = urllib.request.urlopen(_request(url, headers, token), timeout=timeout)
    with answer:
        while True:
            with _network_errors():
                data = answer.read1(_CHUNK)
            if not data:
                return answer.headers
            write(data)
