"""Signing secrets, and the headers of Standard Webhooks."""

import base64
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.infra.db import EndpointRow
from shelfgate.infra.site import Site

_PURPOSE = "webhook secret"


class OldSecret(NamedTuple):
    """A secret that a rotation has replaced, and that signs until its overlap ends."""

    sealed: bytes
    until: datetime

    def to_json(self) -> dict[str, str]:
        return {"sealed": self.sealed.hex(), "until": self.until.isoformat()}


def new_secret(site: Site, conn: Connection) -> tuple[str, bytes]:
    """Return a new secret as the receiver needs it, and sealed for storage."""
    key = secrets.token_bytes(32)
    return "whsec_" + base64.b64encode(key).decode(), site.sealing_vault(conn).seal(key, _PURPOSE)


def old_secrets(endpoint: EndpointRow) -> list[OldSecret]:
    """Return the endpoint's replaced secrets that still sign, the latest first."""
    stored = (
        OldSecret(bytes.fromhex(secret["sealed"]), datetime.fromisoformat(secret["until"]))
        for secret in endpoint.old_secrets or ()
    )
    return [secret for secret in stored if secret.until > clock.now()]


def headers(site: Site, endpoint: EndpointRow, message_id: str, body: bytes) -> dict[str, str]:
    """Return a message's headers, signed with the present secret and each old one whose overlap has not ended."""
    from standardwebhooks import Webhook

    now, vault = datetime.now(UTC), site.vault()  # the receiver compares it with its own wall clock
    sealed = [endpoint.secret, *(secret.sealed for secret in old_secrets(endpoint))]
    signatures = (Webhook(vault.unseal(secret, _PURPOSE)).sign(message_id, now, body.decode()) for secret in sealed)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
