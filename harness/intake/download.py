"""Downloading a page of limited size, and explaining why a server refused it."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.base import web
from harness.base.errors import NetworkFault, Untestable, UsageError
from harness.base.text import redact

MAX_BYTES = 10_000_000
PASTE = "Or save the report as text, and give that file."


class Page(NamedTuple):
    body: bytes
    url: str
    """After any redirect."""
    headers: Mapping[str, str]
    following: str | None
    """The address of the next page."""


class RateLimited(Untestable):
    def __init__(self, cause: str, remedy: str, headers: Mapping[str, str]) -> None:
        super().__init__(cause, remedy)
        self.headers = headers


def too_large(what: str, limit: int = MAX_BYTES) -> UsageError:
    cause = f"{what} is larger than {limit // 1_000_000} MB"
    return UsageError(cause, "Cut it down to the report and the failing part of the log.")


def get(url: str, token: str = "", limit: int = MAX_BYTES) -> Page:
    body = bytearray()
    shown = redact(url)
    try:
        with web.request(url, headers={"Authorization": f"Bearer {token}"} if token else {}) as response:
            for data in response.iter_raw():
                body += data
                if len(body) > limit:
                    raise too_large(shown, limit)
    except web.Refused as refusal:
        raise _explained(refusal, shown, has_token=bool(token)) from refusal
    except web.NoAnswer as cause:
        raise NetworkFault(f"cannot reach {shown} ({cause})", f"Check the address and the network. {PASTE}") from cause
    return Page(bytes(body), str(response.url), response.headers, response.links.get("next", {}).get("url"))


def _explained(refusal: web.Refused, url: str, *, has_token: bool) -> UsageError | Untestable:
    status, headers = refusal.status, refusal.headers
    is_limited = (
        headers.get("X-RateLimit-Remaining") == "0" or "Retry-After" in headers or b"rate limit" in refusal.text
    )
    if status == 429 or (status == 403 and is_limited):
        remedy = "Try again later." if has_token else "Set GITHUB_TOKEN for a higher one, or try again later."
        return RateLimited(f"the rate limit is used up for {url}", f"{remedy} {PASTE}", headers)
    if status in (404, 410):
        return UsageError(f"{url} was not found", "Check the address. A private repository needs GITHUB_TOKEN.")
    if status == 401:
        return UsageError(f"{url} refused the credentials", "Check GITHUB_TOKEN, or unset it for a public repository.")
    kind = NetworkFault if status >= 500 else Untestable
    return kind(f"{url} answers {status}", f"Try again later. {PASTE}")
