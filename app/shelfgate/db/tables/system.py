"""Counters, stored settings, jobs, workers, the outbox and dead letters."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, String, Text, false

from shelfgate.db.columns import Id, Packed, Time
from shelfgate.db.tables.base import count, key, needed, serial, table

counter = table("counter", key("name", String(32)), needed("value", BigInteger))

site_setting = table("site_setting", key("name", String(64)), needed("value", Packed))

# A finished job is deleted, so the table is as small as the work that remains.
job = table(
    "job",
    serial(),
    needed("kind", String(32)),
    needed("lane", Integer),
    Column("singleton", String(128), unique=True),
    Column("task_id", Id, index=True),
    needed("args", Packed),
    Column("checkpoint", Packed),
    count("attempts"),
    Column("last_error", Text),
    # When it may be claimed: its start time while it waits, the end of its lease while it runs.
    needed("due_at", Time),
    Column("lease_token", String(32)),
    Column("worker_id", String(128)),
    Column("heartbeat_at", Time),
    Column("rung_at", Time),
    needed("created_at", Time),
    Index(None, "lane", "due_at"),
)

schedule = table("schedule", key("kind", String(32)), needed("next_at", Time))

worker = table(
    "worker",
    key("id", String(128)),
    needed("lanes", String(64)),
    needed("started_at", Time),
    needed("heartbeat_at", Time),
)

outbox_event = table(
    "product_outbox_event",
    key("position", Id),
    needed("spu_id", Id),
    needed("version", Integer),
    needed("event_types", String(400)),
    needed("trace_id", String(32)),
    needed("created_at", Time),
)

outbox_consumer = table(
    "outbox_consumer",
    key("name", String(64)),
    needed("watermark", BigInteger),
    needed("paused", Boolean, server_default=false()),
    Column("updated_at", Time),
)

dead_letter = table(
    "product_supply_dead_letter",
    serial(),
    Column("task_id", Id),
    Column("item_no", Integer),
    Column("merchant_id", Id),
    Column("spu_id", Id),
    Column("category_code", String(32)),
    needed("object_key", String(255)),
    needed("error_stage", String(16)),
    needed("error_type", String(24)),
    needed("error_code", String(64)),
    needed("problem", Packed),
    needed("status", String(16)),
    count("retry_count"),
    Column("next_retry_at", Time),
    Column("assignee", String(64)),
    Column("fix_note", Text),
    needed("created_at", Time),
    Column("resolved_at", Time),
    Index(None, "status", "error_code"),
    Index(None, "task_id", "item_no"),
    Index(None, "spu_id"),
)
