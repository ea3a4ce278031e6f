"""Failures of consumers that were stored before the channels had one runner."""

import pytest
from sqlalchemy import Column, MetaData, Table, select

from shelfgate import clock
from shelfgate.errors import DeadLetterCode, JsonLdCode
from shelfgate.infra.db import columns, tables
from shelfgate.infra.db.migrate import revisions, upgrade
from shelfgate.infra.site import open_site, unmigrated_site
from shelfgate.worker import embedded

BEFORE = revisions()[revisions().index("0015") - 1]
HOOK = "webhook:0123456789ab"
OLD_ENDPOINT = Table(
    "webhook_endpoint",
    MetaData(),
    *(Column(column.name, column.type) for column in tables.webhook_endpoint.c),
    Column("failures", columns.Id),
    Column("retry_at", columns.Time),
    Column("retry_was_asked", tables.outbox_consumer.c.retry_was_asked.type),
)


def add_dead_letter(conn, name, stage, **values):
    problem = DeadLetterCode.CONSUMER_STALLED.error(cause="down")
    usual = {"error_type": "RETRYABLE", "error_code": problem.code.name, "problem": problem.to_json()}
    usual |= {"object_key": name, "error_stage": stage, "resend": "job", "status": "PENDING", "created_at": clock.now()}
    conn.execute(tables.dead_letter.insert().values(usual | values))


def stored_job(kind, **args):
    return {"job": {"kind": kind, "lane": 0, "args": args}}


@pytest.fixture
def site(empty):
    db, now = unmigrated_site(empty).db, clock.now()
    upgrade(db, BEFORE)
    with db.write() as conn:
        endpoint = {"consumer": HOOK, "name": "ERP", "url": "https://erp.test/", "event_types": [], "alerts": True}
        endpoint |= {"batch_size": 1, "per_minute": 1, "enabled": True, "secret": b"", "created_at": now}
        back_off = {"failures": 7, "retry_at": now.replace(year=2100, day=1), "retry_was_asked": True}
        conn.execute(OLD_ENDPOINT.insert().values(endpoint | back_off))
        conn.execute(tables.outbox_consumer.insert().values(name=HOOK, label="ERP", watermark=0))
        hook_job, search_job = (
            stored_job("webhook_letter", endpoint=1),
            stored_job("nudge_consumer", name="search_index"),
        )
        add_dead_letter(conn, "hook", "OUTBOX", product_key=HOOK, payload=hook_job, next_retry_at=now)
        add_dead_letter(conn, "old", "INDEX", product_key="search_index", status="RESOLVED", resolved_at=now)
        add_dead_letter(conn, "search", "INDEX", product_key="search_index", payload=search_job, next_retry_at=now)
        add_dead_letter(conn, "fixed", "JSONLD", spu_id=1, status="IGNORED", resolved_at=now)
        add_dead_letter(conn, "ignored", "JSONLD", spu_id=2, status="IGNORED", resolved_at=now)
        add_dead_letter(conn, "open", "JSONLD", spu_id=3)
        failing = {"version": 1, "sku_count": 0, "problem": JsonLdCode.MARKUP_NOT_RENDERED.error(cause="").to_json()}
        conn.execute(tables.jsonld_product.insert().values(spu_id=2, **failing))
        conn.execute(tables.job.insert().values(kind="find_stalls", lane=0, args={}, due_at=now, created_at=now))
    db.engine.dispose()
    site = open_site(empty)
    yield site
    site.db.engine.dispose()


def dead_letters(site, column):
    with site.db.read() as conn:
        return dict(conn.execute(select(tables.dead_letter.c.object_key, tables.dead_letter.c[column])).all())


def test_back_offs_and_dead_letters_pass_to_the_runner(site):
    linked = {"hook": HOOK, "old": None, "search": "search", "fixed": None, "ignored": "jsonld", "open": "jsonld"}
    assert dead_letters(site, "consumer") == linked

    embedded.work(site, burst=True)

    assert {"hook": "RETRYING", "search": "RESOLVED"}.items() <= dead_letters(site, "status").items()
    with site.db.read() as conn:
        hook = conn.execute(select(tables.outbox_consumer).where(tables.outbox_consumer.c.name == HOOK)).one()
        assert (hook.failures, hook.retry_at.year) == (7, 2100)  # the receiver asked for this pause
        assert conn.execute(select(tables.job)).all() == []
