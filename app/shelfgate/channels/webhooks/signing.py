"""Signing secrets, and the headers of Standard Webhooks."""

import base64
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.infra.db.rows import EndpointRow
from shelfgate.infra.site import Site

_PURPOSE = "webhook secret"


class OldSecret(NamedTuple):
    """A secret that a rotation has replaced, and that signs until its overlap ends."""

    sealed: bytes
    until: datetime

    def to_json(self) -> dict[str, str]:
        return {"sealed": self.sealed.hex(), "until": self.until.isoformat()}


def new_secret(site: Site, conn: Connection) -> tuple[str, bytes]:
    """As the receiver needs it, and sealed."""
    key = secrets.token_bytes(32)
    return "whsec_" + base64.b64encode(key).decode(), site.sealing_vault(conn).seal(key, _PURPOSE)


def old_secrets(endpoint: EndpointRow) -> list[OldSecret]:
    """The endpoint's replaced secrets that still sign, the latest first."""
    stored = (
        OldSecret(bytes.fromhex(one["sealed"]), datetime.fromisoformat(one["until"]))
        for one in endpoint.old_secrets or ()
    )
    return [one for one in stored if one.until > clock.now()]


def headers(site: Site, endpoint: EndpointRow, message_id: str, body: bytes) -> dict[str, str]:
    """There is a signature for the present secret, and one for each old secret whose overlap has not ended."""
    from standardwebhooks import Webhook

    now, vault = datetime.now(UTC), site.vault()  # the receiver compares it with its own wall clock
    sealed = [endpoint.secret, *(one.sealed for one in old_secrets(endpoint))]
    signatures = (Webhook(vault.unseal(one, _PURPOSE)).sign(message_id, now, body.decode()) for one in sealed)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
