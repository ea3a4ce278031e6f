"""What the dashboard adds up, alerts, and what each user has seen of their tasks."""

from sqlalchemy import BigInteger, Column, Date, Index, String

from shelfgate.infra.db.columns import Id, Packed, Time
from shelfgate.infra.db.tables.base import key, needed, serial, table

# What one task adds to one measure. It outlives the task's rows.
report_entry = table(
    "report_entry",
    key("task_id", Id),
    key("measure", String(72)),
    needed("day", Date),
    needed("merchant_id", Id),
    needed("value", BigInteger),
    Index(None, "measure", "day", "task_id"),
)

# A day in the site's zone. The jobs `tally`, `census` and `alerts` each write only their own columns.
report_day = table(
    "report_day",
    key("day", Date),
    Column("counts", Packed),
    Column("letters", Packed),  # figures of the dead letters that opened that day
    Column("standing", Packed),  # the catalog's totals, as last counted that day
    Column("worst_lag_ms", BigInteger),
)

alert = table(
    "alert",
    serial(),
    needed("kind", String(32)),
    needed("subject", String(128)),
    Column("open_key", String(168), unique=True),  # empty once it is cleared, so that the alert can be raised again
    needed("params", Packed),
    needed("raised_at", Time),
    Column("cleared_at", Time),
)

# A task's state when its sender last looked at it.
task_sighting = table("task_sighting", key("task_id", Id), needed("seen", Packed))
