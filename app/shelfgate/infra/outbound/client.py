"""One HTTP exchange, bounded in time and size. Every failure raises a `Refusal`; an error status does not."""

from __future__ import annotations

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from shelfgate.errors import JsonLdCode
from shelfgate.i18n import _
from shelfgate.infra.outbound.compression import DecompressionError, decompress
from shelfgate.infra.outbound.guard import OutboundPolicy, resolve
from shelfgate.model.hosts import is_listed, is_web_address

if TYPE_CHECKING:
    import ssl

    import httpx

_REDIRECTS = (301, 302, 303, 307, 308)
_TOO_SLOW = "it took too long"


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]  # case-insensitive
    body: bytes
    charset: str | None


def get(url: str, policy: OutboundPolicy, headers: Mapping[str, str] | None = None) -> Reply:
    """GET a URL, checking each redirect against the policy. `headers` go to the first address only."""
    deadline = time.monotonic() + policy.seconds
    reply = send("GET", url, policy, headers)
    for _hop in range(policy.redirects):
        if reply.status not in _REDIRECTS or "location" not in reply.headers:
            break
        try:
            following = urljoin(reply.url, reply.headers["location"])
        except ValueError:
            break
        reply = send("GET", following, replace(policy, seconds=max(deadline - time.monotonic(), 0.001)))
    return reply


def parse_url(url: str) -> httpx.URL | None:
    """Parse a URL. Return None if no request can be made to it."""
    import httpx  # slow to import, and most commands never need it

    try:
        target = httpx.URL(url) if is_web_address(url) else None
        return target if target and target.host and (target.port or 0) <= 65535 else None
    except (httpx.InvalidURL, UnicodeError):
        return None


def send(
    method: str, url: str, policy: OutboundPolicy, headers: Mapping[str, str] | None = None, body: bytes | None = None
) -> Reply:
    import httpx

    target = parse_url(url)
    if target is None:
        raise JsonLdCode.FETCH_FAILED.refusal(host=url[:100], cause=_("it is no web address"))
    host, name = target.netloc.decode(), target.raw_host.decode()
    if policy.hosts is not None and not is_listed(url, policy.hosts):
        raise JsonLdCode.FETCH_HOST_REFUSED.refusal(host=host)
    deadline = time.monotonic() + policy.seconds
    encoding = "identity" if policy.truncates else "gzip"  # the start of compressed data may be unreadable
    sent = {"User-Agent": "Shelfgate", "Accept-Encoding": encoding, **(headers or {}), "Host": host}
    cause = _TOO_SLOW
    # A proxy from the environment would resolve the name again, and so slip past the check of its addresses.
    with httpx.Client(verify=_certificates(), trust_env=False) as client:
        addresses = resolve(name, policy)
        for tried, address in enumerate(addresses):
            left = max(deadline - time.monotonic(), 0.001)
            try:
                with (
                    _enforce_deadline(deadline) as trace,
                    client.stream(
                        method,
                        target.copy_with(host=address),
                        headers=sent,
                        content=body,
                        # An address that stays silent must leave time for the others.
                        timeout=httpx.Timeout(left, connect=left / min(len(addresses) - tried, 2)),
                        extensions={"sni_hostname": name, "trace": trace},
                    ) as response,
                ):
                    content = _read(response, policy, host)
                if time.monotonic() < deadline:  # else the end of the body may be only where it was cut off
                    return Reply(url, response.status_code, response.headers, content, response.charset_encoding)
            except (httpx.HTTPError, httpx.InvalidURL, DecompressionError) as error:
                cause = _TOO_SLOW if isinstance(error, httpx.TimeoutException) else _error_text(error)
                if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    break  # the request may have arrived, so it is not repeated
            if time.monotonic() >= deadline:
                break
    raise JsonLdCode.FETCH_FAILED.refusal(host=host, cause=_TOO_SLOW if time.monotonic() >= deadline else cause)


def _error_text(error: Exception) -> str:
    """An error's text, without the numbers and the source lines that the system and OpenSSL add."""
    return re.sub(r"^\[[^]]*\] | \(_ssl\.c:\d+\)$", "", str(error)).rstrip(".") or type(error).__name__


def _read(response: httpx.Response, policy: OutboundPolicy, host: str) -> bytes:
    """The whole body, decompressed, unless the policy truncates it. The limit holds before and after decompressing."""
    limit, received = policy.max_bytes, bytearray()
    for chunk in response.iter_raw():
        received += chunk
        if len(received) > limit:
            break
    try:
        content = decompress(bytes(received), response.headers.get("content-encoding", ""), limit)
    except DecompressionError:
        if response.status_code == 200 and not policy.truncates:
            raise
        return b""  # the status is what the caller needs
    if len(content) > limit and not policy.truncates:
        raise JsonLdCode.FETCH_TOO_LARGE.refusal(host=host, limit=f"{limit:,}")
    return content[:limit]


@contextmanager
def _enforce_deadline(deadline: float) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Shut the socket down at the deadline. httpx limits only each wait, so a trickle would never time out."""
    sockets: list[socket.socket] = []

    def note(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            sockets.append(info["return_value"].get_extra_info("socket").dup())  # TLS takes the original over
            timer.interval = deadline - time.monotonic()
            timer.start()

    def cut() -> None:
        with suppress(OSError):
            sockets[0].shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(0, cut)
    try:
        yield note
    finally:
        timer.cancel()
        for duplicate in sockets:
            timer.join()
            duplicate.close()


@cache
def _certificates() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
