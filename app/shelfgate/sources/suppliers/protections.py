"""Extends and ends field protections, and restores the supplier's values once a protection has expired."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, select

from shelfgate import catalog, clock
from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.authorship import Place
from shelfgate.errors import OwnershipCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import SYSTEM, Actor, audit
from shelfgate.infra.db import TaskRow, fetch_in
from shelfgate.infra.db.tables import field_override, spu, supplier
from shelfgate.infra.jobs import Lane, Lease, ensure_singletons, notify_workers
from shelfgate.infra.jobs.schedule import PeriodicJob
from shelfgate.infra.site import Site
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.ownership import rules, store
from shelfgate.pipeline.ownership.rules import Override
from shelfgate.pipeline.ownership.terms import ProtectionTerms
from shelfgate.pipeline.ownership_guard import HAND_BACK
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import TaskType

EXPIRY_JOB = PeriodicJob("hand_back", timedelta(minutes=5), Lane.QUICK)

_columns = field_override.c

Check = Callable[[list[Override]], None]  # gets the protections under their product's lock, and may refuse


def extend(
    site: Site,
    by: Actor,
    live: PublishedProduct,
    places: Collection[Place],
    terms: ProtectionTerms,
    check: Check | None = None,
) -> None:
    """Set a new end date, which may be an earlier one, and a new reason for protections."""

    def work(conn: Connection) -> None:
        chosen = _lock(conn, live, places, check)
        store.write(conn, [replace(o, until=terms.until, reason=terms.reason, author=by.name) for o in chosen])
        detail = {"until": terms.until.isoformat(), "note": terms.reason}
        audit.record_all(conn, [_audit_entry(by.name, "protection.extended", chosen, **detail)])

    site.db.transact(work)


def end(site: Site, by: Actor, live: PublishedProduct, places: Collection[Place], check: Check | None = None) -> None:
    def work(conn: Connection) -> None:
        chosen = _lock(conn, live, places, check)
        store.write(conn, [replace(override, until=clock.now()) for override in chosen])
        audit.record_all(conn, [_audit_entry(by.name, "protection.ended", chosen)])

    site.db.transact(work)
    ensure_singletons(site.db, EXPIRY_JOB.job)
    notify_workers(site)


def run_expiry(lease: Lease) -> None:
    ended = end_expired(lease.site)
    with lease.transaction() as conn:
        lease.end_slice(conn, has_more=ended > 0)


def end_expired(site: Site) -> int:
    """End the expired overrides of one batch of products, and return their number.

    The supplier's last values become a task of that supplier, so they are validated, scored and reviewed as usual.
    """
    now = clock.now()
    with site.db.read() as conn:
        due = select(_columns.spu_id).where(_columns.until <= now).order_by(_columns.until).limit(BATCH)
        published = catalog.by_id(conn, conn.scalars(due).all())
        # Read after the products: a value that the supplier publishes in between has then ended its override.
        overrides = [override for group in store.of_products(conn, published).values() for override in group.values()]
        ended = [override for override in overrides if override.until and override.until <= now]
        named = fetch_in(conn, select(supplier.c.id, supplier.c.name), supplier.c.id, (o.supplier_id for o in ended))
    names = {row.id: row.name for row in named}
    by_supplier = defaultdict(list)
    for override in ended:
        by_supplier[override.merchant_id, override.supplier_id].append(override)
    for (merchant_id, supplier_id), group in by_supplier.items():
        if changes := _edits(group, published):
            title = _("Fields handed back to %(supplier)s", supplier=names.get(supplier_id, supplier_id))
            new = tasks.NewTask(TaskType.OPS_EDIT, merchant_id, title, options={HAND_BACK: True})
            edits.submit(site, replace(SYSTEM, supplier_id=supplier_id), new, changes, partial(_delete, group))
        else:
            site.db.transact(partial(_delete, group))
    return len(ended)


def _edits(ended: Sequence[Override], published: dict[int, PublishedProduct]) -> list[edits.Edit]:
    offers = defaultdict(list)
    for override in sorted(ended, key=lambda override: override.offered_at.timestamp() if override.offered_at else 0):
        if override.offered and override.clashes:
            offers[override.spu_id].append(override.offered)
    return [edits.Edit.of(published[n], rules.join_patches(o)) for n, o in offers.items()]


def _delete(ended: Sequence[Override], conn: Connection, task: TaskRow | None = None) -> None:
    """Delete ended overrides. One that was extended meanwhile stays, and withholds the supplier's value again."""
    spu_ids = {override.spu_id for override in ended}
    conn.execute(select(spu.c.id).where(spu.c.id.in_(spu_ids)).order_by(spu.c.product_key).with_for_update())
    stored, by_product = store.of_products(conn, spu_ids), defaultdict(list)
    for override in ended:
        if (current := stored.get(override.spu_id, {}).get(override.place)) and current.until == override.until:
            by_product[override.spu_id].append(override)
    store.write(conn, (), [override for group in by_product.values() for override in group])
    entries = [_audit_entry(SYSTEM.name, "protection.handed_back", group) for group in by_product.values()]
    audit.record_all(conn, [replace(e, task_id=task.id, trace_id=task.trace_id) if task else e for e in entries])


def _lock(conn: Connection, live: PublishedProduct, places: Collection[Place], check: Check | None) -> list[Override]:
    conn.execute(select(spu.c.id).where(spu.c.id == live.id).with_for_update())
    overrides = store.of_products(conn, [live.id]).get(live.id, {})
    if chosen := [o for place, o in overrides.items() if place in places and o.protects(clock.now())]:
        if check:
            check(chosen)
        return chosen
    raise OwnershipCode.NOT_PROTECTED.refusal()


def _audit_entry(actor: str, action: str, overrides: Sequence[Override], **detail: str) -> audit.AuditEntry:
    fields = sorted({override.field for override in overrides})
    first = overrides[0]
    return audit.AuditEntry(actor, action, {"fields": fields, **detail}, first.merchant_id, spu_id=first.spu_id)
