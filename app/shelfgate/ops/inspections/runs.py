"""An inspection of the whole catalog, one block of products for each turn of its job."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, func, select, update

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.channels.quality import consumer, queries as quality_queries, records
from shelfgate.channels.quality.consumer import QUALITY
from shelfgate.channels.quality.kinds import OF_COPIES, IssueKind
from shelfgate.channels.quality.loader import examine
from shelfgate.channels.search.postings import BLOCK, ids_of
from shelfgate.infra.accounts import SYSTEM, Actor
from shelfgate.infra.db import Page, page_of
from shelfgate.infra.db.tables import field_override, inspection_run as run, spu
from shelfgate.infra.jobs import Lease, ensure_singletons, has_singleton, notify_workers
from shelfgate.infra.jobs.schedule import PeriodicJob
from shelfgate.infra.site import Site
from shelfgate.ops.inspections import derived_data, recheck, takedowns
from shelfgate.sources.suppliers import protections

DAILY = PeriodicJob("inspect", timedelta(days=1))


def start(site: Site, by: Actor) -> None:
    """Start an inspection, unless one is running."""
    ensure_singletons(site.db, replace(DAILY.job, args={"by": by.name}))
    notify_workers(site)


def is_running(conn: Connection) -> bool:
    """Return True if an inspection is running, or the take-downs that follow it."""
    return has_singleton(conn, DAILY.kind, takedowns.KIND)


def listing(conn: Connection, after: int | None, size: int = 20) -> Page:
    return page_of(conn, select(run), run.c.id, after, newest_first=True, size=size)


def inspect_slice(lease: Lease) -> None:
    if not lease.checkpoint:
        _begin(lease)
        return
    site = lease.site
    with site.db.read() as conn:
        first = conn.scalar(select(func.min(spu.c.id)).where(spu.c.id > lease.checkpoint["after"]))
        last = ids_of((first or 0) // BLOCK)[-1]
        spu_ids = conn.scalars(select(spu.c.id).where(spu.c.id.between(first, last))).all() if first else []
        read_at = outbox.watermark(conn, QUALITY.name)
    if not spu_ids:
        _end(lease)
        return
    findings = examine(site, spu_ids)
    compared = {kind: derived_data.compare(site, kind, spu_ids) for kind in OF_COPIES}
    with lease.transaction() as conn:
        figures = Counter(consumer.record_unless_outdated(conn, findings, read_at)._asdict())
        figures["products"] = len(spu_ids)
        for kind, result in compared.items():
            if result is None:
                figures[f"unchecked:{kind.slug}"] += len(spu_ids)
                continue
            figures.update(records.record_kind(conn, kind, spu_ids, result.behind)._asdict())
            figures[f"repaired:{kind.slug}"] += result.repaired
        run_id = lease.checkpoint["run"]
        stored = _figures(conn, run_id)
        stored |= {name: stored.get(name, 0) + n for name, n in figures.items() if n}
        conn.execute(update(run).where(run.c.id == run_id).values(figures=stored))
        lease.save(conn, lease.checkpoint | {"after": last})
        lease.release(conn)


def _begin(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        lapsed = conn.scalar(select(func.count()).where(field_override.c.until <= clock.now()))
    if lapsed:
        ensure_singletons(lease.site.db, protections.EXPIRY_JOB.job)
    with lease.transaction() as conn:
        figures = {"handed_back": lapsed} if lapsed else {}
        new = {"started_by": lease.args.get("by", SYSTEM.name), "started_at": clock.now(), "figures": figures}
        conn.execute(run.insert().values(new))
        lease.save(conn, {"run": conn.scalar(select(func.max(run.c.id))), "after": 0})
        lease.release(conn)


def _end(lease: Lease) -> None:
    run_id = lease.checkpoint["run"]
    with lease.last_transaction() as conn:
        summary = quality_queries.summary(conn)
        unfulfillable = summary.issues[IssueKind.UNFULFILLABLE]
        held = unfulfillable if unfulfillable > takedowns.MAX_UNCONFIRMED else 0
        figures = _figures(conn, run_id) | {"open": summary.open_issues, "average": summary.average, "held": held}
        conn.execute(update(run).where(run.c.id == run_id).values(figures=figures, finished_at=clock.now()))
        if unfulfillable and not held:
            takedowns.begin(conn, run_id)
    if any(summary.issues[kind] for kind in OF_COPIES):
        ensure_singletons(lease.site.db, recheck.EVERY_MINUTE.job)


def _figures(conn: Connection, run_id: int) -> dict[str, Any]:
    return dict(conn.execute(select(run.c.figures).where(run.c.id == run_id)).scalar_one())
