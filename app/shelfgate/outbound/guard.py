"""Where a request may go."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from shelfgate.errors import MarkupCode

_TRANSLATED = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Policy:
    hosts: Sequence[str] | None = None  # as `model.hosts.is_listed` reads them; None allows any
    allow_private: bool = False
    seconds: float = 10  # for the whole exchange, redirects included
    max_bytes: int = 5 << 20
    redirects: int = 0  # how many `get` follows


def is_allowed(address: IPv4Address | IPv6Address, *, allow_private: bool) -> bool:
    """Link-local addresses never are: clouds hand out a machine's credentials there."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return False
    return allow_private or address.is_global


def resolve(host: str, policy: Policy) -> list[str]:
    """The host's addresses. Connect to these and not to the name, which may give another answer the next time."""
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        raise MarkupCode.FETCH_FAILED.refusal(host=host, cause="the name is unknown") from None
    if not all(is_allowed(ip_address(address), allow_private=policy.allow_private) for address in found):
        raise MarkupCode.FETCH_ADDRESS_PRIVATE.refusal(host=host)
    return list(dict.fromkeys(found))
