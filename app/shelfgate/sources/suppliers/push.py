"""Receives the records that a supplier pushes, signed as Standard Webhooks specifies."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.errors import SupplierCode
from shelfgate.infra.db import SupplierRow, SupplierRunRow
from shelfgate.infra.db.tables import sync_batch
from shelfgate.infra.site import Site
from shelfgate.sources.suppliers import json_body, mapping, pages, registry, run_state
from shelfgate.sources.suppliers.connectors.sql import units_per_second
from shelfgate.sources.suppliers.run_state import RunKind, RunStatus

MAX_BYTES = 10 << 20


def verify(site: Site, name: str, body: bytes, headers: Mapping[str, str]) -> SupplierRow:
    """Verify a push's signature and return its supplier. An unknown name is refused like a wrong signature."""
    from standardwebhooks import Webhook, WebhookVerificationError

    supplier = site.db.fetch(registry.find, name)
    secret = supplier and registry.push_secret_of(site, supplier)
    if supplier and secret:
        with suppress(WebhookVerificationError, ValueError):
            Webhook(secret).verify(body, dict(headers), json_parse=False)
            return supplier
    raise SupplierCode.SUPPLIER_SIGNATURE_INVALID.refusal()


def receive(site: Site, supplier: SupplierRow, event_id: str, body: bytes) -> tuple[SupplierRunRow, bool]:
    """Store a pushed event as a run, once for each event id. Return the run, and whether this call created it."""
    event_id = event_id if len(event_id) <= 255 else hashlib.sha256(event_id.encode()).hexdigest()
    same = select(sync_batch).where(sync_batch.c.supplier_id == supplier.id, sync_batch.c.event_id == event_id)
    with site.db.read() as conn:
        if known := conn.execute(same).first():
            return known, False
    event = json_body.parse(body)
    count = len(mapping.records_in(event, registry.setup_of(supplier), mapping.Shape.EVENT))
    values = {"event_id": event_id, "as_of": _time_of(event), "page_count": 1, "record_count": count}
    args = {"shape": mapping.Shape.EVENT}
    blob_key = pages.store(site.blobs, "suppliers/pushed", body)

    def work(conn: Connection) -> tuple[SupplierRunRow, bool]:
        registry.lock_row(conn, supplier)
        if known := conn.execute(same).first():
            return known, False
        run = run_state.create(conn, supplier, RunKind.PUSH, RunStatus.FETCHED, args=args, **values)
        pages.add(conn, run.id, 1, blob_key, len(body), count)
        return run, True

    run, is_new = site.db.transact(work)
    if not is_new:
        site.blobs.delete(blob_key)
    return run, is_new


def _time_of(event: Mapping[str, Any]) -> datetime:
    """Return the event's own time, capped at now, so that a clock that is ahead cannot outrank later events."""
    now, stated = clock.now(), event.get("timestamp")
    if stated is None:
        return now
    try:
        if isinstance(stated, int | float):
            moment = datetime.fromtimestamp(stated / units_per_second(stated), UTC)
        else:
            moment = datetime.fromisoformat(stated)
        return min(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC), now)
    except (TypeError, ValueError, OverflowError, OSError):
        raise SupplierCode.SUPPLIER_EVENT_TIME_INVALID.refusal("timestamp", value=str(stated)[:80]) from None
