"""What inspections find: one short row for each product, and one for each open issue."""

from sqlalchemy import BigInteger, Column, Index, SmallInteger, String

from shelfgate.infra.db.columns import Id, Packed, Time
from shelfgate.infra.db.tables.base import clustered, key, needed, serial, table

quality_score = table(
    "quality_score",
    key("spu_id", Id),
    needed("merchant_id", Id),
    needed("score", SmallInteger, index=True),
    Index(None, "merchant_id", "score"),
)

# An issue that closes is deleted.
quality_issue = clustered(
    table(
        "quality_issue",
        key("kind", SmallInteger),
        key("spu_id", Id),
        needed("merchant_id", Id),
        needed("opened_at", Time),
        Index(None, "merchant_id", "kind"),
    )
)

# How many rows the two tables above have of each score and each kind, so that no page has to count them.
quality_tally = table(
    "quality_tally",
    key("merchant_id", Id),
    key("subject", String(8)),
    key("value", SmallInteger),
    needed("products", BigInteger),
)

inspection_run = table(
    "inspection_run",
    serial(),
    needed("started_by", String(64)),
    needed("started_at", Time),
    Column("finished_at", Time),
    needed("figures", Packed),
)
