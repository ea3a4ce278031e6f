"""Limits on failed sign-ins, which all web processes share.

A browser in which a user has signed in holds a token that proves it. Attempts with such a token are counted apart from
all others, so a stranger's failures cannot keep that user out.
"""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from sqlalchemy import ColumnElement, Connection, func, select

from shelfgate import clock
from shelfgate.errors import ActionCode
from shelfgate.infra.db import UserRow
from shelfgate.infra.db.tables import sign_in_attempt

WINDOW = timedelta(minutes=15)
ATTEMPTS_PER_NAME_AND_CLIENT = 5
ATTEMPTS_PER_NAME = 20
ATTEMPTS_PER_ADDRESS = 50
_BROWSER = "browser:"


@dataclass(frozen=True)
class Client:
    """Where a sign-in comes from."""

    address: str
    may_be_proxy: bool  # every user may have this address, so it is never blocked as a whole
    browser_token: str = ""


def client_of(peer: str, forwarded_for: str, proxy_count: int, browser_token: str = "") -> Client:
    """Identify a request's client. With a `proxy_count`, `peer` is already the address that the proxies report."""
    hops = [hop.strip() for hop in forwarded_for.split(",") if hop.strip()]
    parsed = _parse(peer)
    if proxy_count:
        return Client(_network(peer), parsed is None or len(hops) < proxy_count, browser_token)
    if parsed and parsed.is_global:
        return Client(_network(peer), bool(hops), browser_token)
    # A local peer is probably a proxy. A client that forges the header still meets ATTEMPTS_PER_NAME.
    return Client(_network(hops[-1] if hops else peer), True, browser_token)


def new_browser_token(user: UserRow) -> str:
    """Make a token that proves that a browser has signed in as `user`. It ends with all the user's sessions."""
    browser_id = secrets.token_hex(8)
    return f"{browser_id}.{_signature(user, browser_id)}"


def count_attempt(conn: Connection, name_key: str, user: UserRow | None, client: Client) -> str:
    """Record an attempt as failed, or refuse it if a limit is reached. Returns the key that `forget_attempts` takes."""
    attempt, browser = sign_in_attempt.c, _known_browser(user, client.browser_token)
    source = browser or client.address
    conn.execute(sign_in_attempt.delete().where(attempt.created_at < clock.now() - WINDOW))
    for_name, from_browsers = attempt.name_key == name_key, attempt.address.startswith(_BROWSER)
    limits: list[tuple[ColumnElement[bool], int]] = [
        (for_name & (attempt.address == source), ATTEMPTS_PER_NAME_AND_CLIENT),
        (for_name & (from_browsers if browser else ~from_browsers), ATTEMPTS_PER_NAME),
    ]
    if not (browser or client.may_be_proxy):
        limits.append((attempt.address == source, ATTEMPTS_PER_ADDRESS))
    if any(conn.execute(select(func.count()).where(which)).scalar_one() >= limit for which, limit in limits):
        raise ActionCode.SIGN_IN_THROTTLED.refusal()
    conn.execute(sign_in_attempt.insert().values(name_key=name_key, address=source, created_at=clock.now()))
    return source


def forget_attempts(conn: Connection, name_key: str, source: str) -> None:
    """Delete a client's failures after it has signed in. Other clients' failures for the name go on counting."""
    attempt = sign_in_attempt.c
    conn.execute(sign_in_attempt.delete().where(attempt.name_key == name_key, attempt.address == source))


def _known_browser(user: UserRow | None, token: str) -> str | None:
    browser_id, _, signature = token.partition(".")
    is_valid = user and token.isascii() and hmac.compare_digest(signature, _signature(user, browser_id))
    return _BROWSER + browser_id if is_valid else None


def _signature(user: UserRow, browser_id: str) -> str:
    return hmac.digest(user.session_key.encode(), browser_id.encode(), "sha256").hex()


def _network(address: str) -> str:
    """An IPv4 address, or the /64 of an IPv6 one, since one host commonly has a whole /64."""
    parsed = _parse(address)
    if isinstance(parsed, IPv6Address):
        return str(IPv6Network((int(parsed), 64), strict=False))
    return str(parsed or "unknown")


def _parse(address: str) -> IPv4Address | IPv6Address | None:
    try:
        parsed = ip_address(address)
    except ValueError:
        return None
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed
