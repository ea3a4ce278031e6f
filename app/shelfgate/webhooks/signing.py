"""Signing secrets, and the headers of Standard Webhooks."""

import base64
import secrets
from datetime import UTC, datetime

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.db import Record
from shelfgate.site import Site

_PURPOSE = "webhook secret"


def new_secret(site: Site, conn: Connection) -> tuple[str, bytes]:
    """As the receiver needs it, and sealed."""
    key = secrets.token_bytes(32)
    return "whsec_" + base64.b64encode(key).decode(), site.sealing_vault(conn).seal(key, _PURPOSE)


def has_overlap(endpoint: Record) -> bool:
    return endpoint.old_secret_until is not None and endpoint.old_secret_until > clock.now()


def headers(site: Site, endpoint: Record, message_id: str, body: bytes) -> dict[str, str]:
    """During a rotation's overlap there is a signature for each of the two secrets."""
    from standardwebhooks import Webhook

    now, vault = datetime.now(UTC), site.vault()  # the receiver compares it with its own wall clock
    sealed = [endpoint.secret, endpoint.old_secret] if has_overlap(endpoint) else [endpoint.secret]
    signatures = (Webhook(vault.unseal(one, _PURPOSE)).sign(message_id, now, body.decode()) for one in sealed)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
