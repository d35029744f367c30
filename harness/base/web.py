"""Fetching an address with httpx, trusting the certificates that the system trusts."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # importing it takes a tenth of a second
    import httpx


class Refused(Exception):
    """The server answered with an error status."""

    def __init__(self, status: int, headers: Mapping[str, str], text: bytes) -> None:
        super().__init__(status)
        self.status = status
        self.headers = headers
        self.text = text
        """The start of its body."""


class NoAnswer(Exception):
    """The address is bad, or the connection failed. Its text says how."""


def _proxy_for(url: "httpx.URL") -> str | None:
    """httpx would refuse all requests over one setting that it cannot read, such as an IPv6 range in NO_PROXY."""
    from urllib.request import getproxies, proxy_bypass

    if proxy_bypass(url.netloc.decode()):
        return None
    proxy = getproxies().get(url.scheme, getproxies().get("all"))
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


@contextlib.contextmanager
def request(
    url: str, *, method: str = "GET", headers: Mapping[str, str] = {}, timeout: float = 30
) -> "Iterator[httpx.Response]":
    """Read its body with `iter_raw`. Credentials follow a redirect only within their server."""
    import ssl

    import httpx
    import truststore

    sent = {"User-Agent": "jlrepro", "Accept-Encoding": "identity", **headers}
    with contextlib.ExitStack() as stack:

        class ByHost(httpx.BaseTransport):
            def handle_request(self, request: httpx.Request) -> httpx.Response:
                trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                transport = httpx.HTTPTransport(trusted, proxy=_proxy_for(request.url))
                return stack.enter_context(transport).handle_request(request)

        try:
            client = stack.enter_context(httpx.Client(transport=ByHost(), follow_redirects=True))
            response = stack.enter_context(client.stream(method, url, headers=sent, timeout=timeout))
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise NoAnswer(error) from error
        try:
            if not response.is_success:
                raise Refused(response.status_code, response.headers, next(response.iter_raw(2000), b""))
            yield response
        except httpx.HTTPError as error:
            raise NoAnswer(error) from error
