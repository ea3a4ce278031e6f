"""Dead letters, and what has happened to each."""

from sqlalchemy import Column, Index, Integer, String, Text

from shelfgate.infra.db.columns import Id, Key, Packed, Time
from shelfgate.infra.db.tables.base import count, needed, serial, table

dead_letter = table(
    "product_supply_dead_letter",
    serial(),
    # A dead letter follows its rows into the task that sent them again, if they fail there too.
    Column("task_id", Id),
    Column("item_no", Integer),
    Column("first_task_id", Id, index=True),
    Column("retry_task_id", Id, index=True),  # while the outcome of that task is open
    Column("merchant_id", Id),
    Column("spu_id", Id, index=True),
    Column("category_code", String(32)),
    Column("product_key", Key),
    Column("consumer", String(64)),  # the outbox consumer that failed, for as long as that failure lasts
    needed("object_key", String(255)),
    needed("error_stage", String(16)),
    needed("error_type", String(24)),
    needed("error_code", String(64)),
    needed("problem", Packed),
    Column("resend", String(8)),  # empty if it cannot be sent again
    Column("payload", Packed),
    needed("status", String(16), index=True),
    count("retry_count"),
    Column("next_retry_at", Time, index=True),
    Column("assignee", String(64)),
    Column("fix_note", Text),
    needed("created_at", Time, index=True),
    Column("resolved_at", Time, index=True),  # empty while it is open
    Index(None, "task_id", "item_no"),
    Index("ix_dead_letter_code", "error_code", "resolved_at"),
    Index("ix_dead_letter_stage", "error_stage", "resolved_at"),
    Index("ix_dead_letter_type", "error_type", "resolved_at"),
    Index("ix_dead_letter_category", "category_code", "resolved_at"),
    Index("ix_dead_letter_assignee", "assignee", "resolved_at"),
    Index("ix_dead_letter_consumer", "consumer", "status"),
    Index("ix_dead_letter_product", "merchant_id", "resolved_at", "product_key"),
)

dead_letter_event = table(
    "dead_letter_event",
    serial(),
    needed("letter_id", Id, index=True),
    Column("actor", String(64)),
    needed("kind", String(16)),
    needed("detail", Packed),
    needed("created_at", Time),
)
