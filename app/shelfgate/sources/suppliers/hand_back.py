"""Extending and ending a protection, and the inspection that hands ended ones back to their suppliers."""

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
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.db.tables import field_override, spu, supplier
from shelfgate.infra.jobs import Lane, Lease, ensure, notify_workers
from shelfgate.infra.jobs.schedule import Periodic
from shelfgate.infra.site import Site
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.ownership import rules, store
from shelfgate.pipeline.ownership.rules import Override
from shelfgate.pipeline.ownership.terms import Terms
from shelfgate.pipeline.ownership_guard import HAND_BACK
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import TaskType

ROUND = Periodic("hand_back", timedelta(minutes=5), Lane.QUICK)

_columns = field_override.c

Check = Callable[[list[Override]], None]  # gets the protections under their product's lock, and may refuse


def extend(
    site: Site, by: Actor, live: PublishedProduct, places: Collection[Place], terms: Terms, check: Check | None = None
) -> None:
    """Give protections another date, which may also be an earlier one, and a new reason."""

    def work(conn: Connection) -> None:
        chosen = _locked(conn, live, places, check)
        store.write(conn, [replace(one, until=terms.until, reason=terms.reason, author=by.name) for one in chosen])
        detail = {"until": terms.until.isoformat(), "note": terms.reason}
        audit.record_all(conn, [_entry(by.name, "protection.extended", chosen, **detail)])

    site.db.transact(work)


def end(site: Site, by: Actor, live: PublishedProduct, places: Collection[Place], check: Check | None = None) -> None:
    def work(conn: Connection) -> None:
        chosen = _locked(conn, live, places, check)
        store.write(conn, [replace(one, until=clock.now()) for one in chosen])
        audit.record_all(conn, [_entry(by.name, "protection.ended", chosen)])

    site.db.transact(work)
    ensure(site.db, ROUND.job)
    notify_workers(site)


def inspect(lease: Lease) -> None:
    more = hand_back(lease.site)
    with lease.transaction() as conn:
        if more:
            lease.release(conn)
        else:
            lease.finish(conn)


def hand_back(site: Site) -> int:
    """For a batch of products, end the overrides whose time is up; says how many those were.

    What the supplier last sent becomes a task of that supplier, so it is checked, scored and reviewed like any.
    """
    now = clock.now()
    with site.db.read() as conn:
        due = select(_columns.spu_id).where(_columns.until <= now).order_by(_columns.until).limit(BATCH)
        published = catalog.by_id(conn, conn.scalars(due).all())
        # Read after the products: a value that the supplier publishes in between has then ended its override.
        overrides = [one for some in store.of_products(conn, published).values() for one in some.values()]
        ended = [one for one in overrides if one.until and one.until <= now]
        named = fetch_in(conn, select(supplier.c.id, supplier.c.name), supplier.c.id, (o.supplier_id for o in ended))
    names = {row.id: row.name for row in named}
    by_supplier = defaultdict(list)
    for one in ended:
        by_supplier[one.merchant_id, one.supplier_id].append(one)
    for (merchant_id, supplier_id), some in by_supplier.items():
        if changes := _edits(some, published):
            title = _("Fields handed back to %(supplier)s", supplier=names.get(supplier_id, supplier_id))
            new = tasks.NewTask(TaskType.OPS_EDIT, merchant_id, title, options={HAND_BACK: True})
            edits.submit(site, replace(SYSTEM, supplier_id=supplier_id), new, changes, partial(_forget, some))
        else:
            site.db.transact(partial(_forget, some))
    return len(ended)


def _edits(ended: Sequence[Override], published: dict[int, PublishedProduct]) -> list[edits.Edit]:
    offers = defaultdict(list)
    for one in sorted(ended, key=lambda one: one.offered_at.timestamp() if one.offered_at else 0):
        if one.offered and one.clashes:
            offers[one.spu_id].append(one.offered)
    return [
        edits.Edit(published[n].product.key, published[n].version, rules.joined(some)) for n, some in offers.items()
    ]


def _forget(ended: Sequence[Override], conn: Connection, task: TaskRow | None = None) -> None:
    """One that was extended meanwhile stays, and withholds the value again."""
    spu_ids = {one.spu_id for one in ended}
    conn.execute(select(spu.c.id).where(spu.c.id.in_(spu_ids)).order_by(spu.c.product_key).with_for_update())
    stored, by_product = store.of_products(conn, spu_ids), defaultdict(list)
    for one in ended:
        if (current := stored.get(one.spu_id, {}).get(one.place)) and current.until == one.until:
            by_product[one.spu_id].append(one)
    store.write(conn, (), [one for some in by_product.values() for one in some])
    entries = [_entry(SYSTEM.name, "protection.handed_back", some) for some in by_product.values()]
    audit.record_all(conn, [replace(e, task_id=task.id, trace_id=task.trace_id) if task else e for e in entries])


def _locked(conn: Connection, live: PublishedProduct, places: Collection[Place], check: Check | None) -> list[Override]:
    conn.execute(select(spu.c.id).where(spu.c.id == live.id).with_for_update())
    overrides = store.of_products(conn, [live.id]).get(live.id, {})
    if chosen := [one for place, one in overrides.items() if place in places and one.protects(clock.now())]:
        if check:
            check(chosen)
        return chosen
    raise OwnershipCode.NOT_PROTECTED.refusal()


def _entry(actor: str, action: str, overrides: Sequence[Override], **detail: str) -> audit.AuditEntry:
    fields = sorted({one.field for one in overrides})
    return audit.AuditEntry(
        actor, action, {"fields": fields, **detail}, overrides[0].merchant_id, spu_id=overrides[0].spu_id
    )
