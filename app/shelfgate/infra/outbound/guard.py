"""The hosts and addresses that an outbound request may go to."""

import socket
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from shelfgate.errors import JsonLdCode
from shelfgate.i18n import _

_TRANSLATED = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class OutboundPolicy:
    hosts: Sequence[str] | None = None  # as `model.hosts.is_listed` reads them; None allows any
    allow_private: bool = False
    seconds: float = 10  # for the whole exchange, redirects included
    max_bytes: int = 5 << 20
    redirects: int = 0  # how many `get` follows
    truncates: bool = False  # a larger answer is cut at `max_bytes` instead of refused


def is_allowed(address: IPv4Address | IPv6Address, *, allow_private: bool) -> bool:
    """Whether a request may go to an address. Link-local ones are always refused: clouds serve credentials there."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return False
    return allow_private or address.is_global


def resolve(host: str, policy: OutboundPolicy) -> list[str]:
    """The host's addresses. Connect to these and not to the name, which may give another answer the next time."""
    try:
        found = _look_up(host).result(policy.seconds)
    except TimeoutError:
        raise JsonLdCode.FETCH_FAILED.refusal(host=host, cause=_("looking the name up took too long")) from None
    except (OSError, UnicodeError):
        raise JsonLdCode.FETCH_FAILED.refusal(host=host, cause=_("the name is unknown")) from None
    if not all(is_allowed(ip_address(address), allow_private=policy.allow_private) for address in found):
        raise JsonLdCode.FETCH_ADDRESS_PRIVATE.refusal(host=host)
    return list(dict.fromkeys(found))


def _look_up(host: str) -> Future[list[str]]:
    """Resolve a host in a thread that can be abandoned, since the system's resolver takes no time-out."""
    answer: Future[list[str]] = Future()

    def ask() -> None:
        try:
            answer.set_result([str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)])
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer
