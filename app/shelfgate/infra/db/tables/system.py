"""Counters, stored settings, jobs, workers and the outbox."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, String, Text, false

from shelfgate.infra.db.columns import Id, Packed, Time
from shelfgate.infra.db.tables.base import count, key, needed, serial, table

counter = table("counter", key("name", String(32)), needed("value", BigInteger))

site_setting = table("site_setting", key("name", String(64)), needed("value", Packed))

# One row for each restore that this site's data has been through; see `db.restores`.
site_restore = table("site_restore", key("id_floor", Id), needed("last_position", BigInteger))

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
    # When the job may be claimed: its start time while it waits, the end of its lease while it runs.
    needed("due_at", Time),
    Column("lease_token", String(32)),
    Column("worker_id", String(128)),
    Column("heartbeat_at", Time),
    Column("rung_at", Time),  # when its id was last sent to RQ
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
    needed("spu_id", Id, index=True),
    needed("version", Id),
    needed("event_types", Integer),  # a bit for each; see `outbox.events`
    needed("trace_id", String(32)),
    needed("created_at", Time),
)

outbox_consumer = table(
    "outbox_consumer",
    key("name", String(64)),
    Column("label", String(100)),
    needed("watermark", BigInteger),
    count("part"),  # of the next position; see `outbox.Cursor`
    needed("paused", Boolean, server_default=false()),
    count("failures"),  # deliveries in a row
    Column("last_error", Text),
    Column("retry_at", Time),
    Column("retry_was_asked", Boolean),  # the receiver chose `retry_at`, as by Retry-After
    Column("replayed_at", Time),
    Column("updated_at", Time),
)
