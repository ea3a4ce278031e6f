"""A SKU's `undone` is called `archived`, and an override of a whole object becomes one for each of its members.

Snapshots, patches and change logs are upgraded when they are read.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0014"
down_revision = "0013"

MEMBERS = {
    "resource": ("name", "city_code", "address", "latitude", "longitude"),
    "sellable_rule": ("countries", "min_quantity", "max_quantity"),
}
COPIED = ("spu_id", "sku_id", "merchant_id", "supplier_id", "kind", "version", "until", "reason", "author", "task_id")
override = sa.table(
    "product_field_override",
    *map(sa.column, (*COPIED, "offered_at", "field")),
    sa.column("offered", columns.Packed()),
    sa.column("clashes", sa.Boolean()),
)


def upgrade() -> None:
    conn = op.get_bind()
    if "undone" in {column["name"] for column in sa.inspect(conn).get_columns("product_sku_tab")}:
        op.execute("ALTER TABLE product_sku_tab RENAME COLUMN undone TO archived")
    for name in MEMBERS:
        live = sa.table(f"{name}_tab", sa.column("spu_id"), sa.column("definition", columns.Packed()))
        query = sa.select(override, live.c.definition).outerjoin(live, live.c.spu_id == override.c.spu_id)
        rows = conn.execute(query.where(override.c.field == name)).all()
        if rows:
            conn.execute(override.insert(), [_of_member(row, member) for row in rows for member in MEMBERS[name]])
            conn.execute(override.delete().where(override.c.field == name))


def _of_member(row: sa.Row[Any], member: str) -> dict[str, Any]:
    path = f"{row.field}.{member}"
    copy = {name: getattr(row, name) for name in (*COPIED, "offered_at")} | {"field": path}
    if row.offered is None:
        return copy | {"offered": None, "clashes": False}
    whole = row.offered["product"].get(row.field)
    offered = {"format": 2, "product": {path: whole.get(member)}, "skus": []} if whole else row.offered
    return copy | {
        "offered": offered,
        "clashes": (whole or {}).get(member) != ((row.definition or {}).get(member) or None),
    }
