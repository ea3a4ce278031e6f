"""The counters, and the category for general goods."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from shelfgate.db import columns

revision = "0002"
down_revision = "0001"

GENERAL = {
    "name": "General goods",
    "options": ["Color", "Size"],
    "fields": [
        {
            "name": "condition",
            "label": "Condition",
            "type": "choice",
            "scope": "sku",
            "choices": ["new", "used", "refurbished"],
            "jsonld": "itemCondition",
        },
        {
            "name": "weight",
            "label": "Weight",
            "type": "decimal",
            "scope": "sku",
            "unit": "GRM",
            "help": "In grams.",
            "jsonld": "weight",
        },
        {"name": "material", "label": "Material", "jsonld": "material"},
    ],
}


def upgrade() -> None:
    counter = sa.table("counter", sa.column("name"), sa.column("value"))
    op.bulk_insert(counter, [{"name": name, "value": 0} for name in ("outbox", "spu", "sku")])
    template = sa.table(
        "category_template",
        sa.column("code"),
        sa.column("version"),
        sa.column("definition", columns.Packed()),
        sa.column("created_by"),
        sa.column("created_at", columns.Time()),
    )
    shipped = {"version": 1, "created_by": "Shelfgate itself", "created_at": datetime.now(UTC)}
    op.bulk_insert(template, [shipped | {"code": "GENERAL", "definition": GENERAL}])
