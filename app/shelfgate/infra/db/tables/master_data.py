"""The lists that products point to, and the words that sources use for their entries."""

from sqlalchemy import Column, Index, Integer, String

from shelfgate.infra.db.columns import Id, Key, Packed, Time
from shelfgate.infra.db.tables.base import key, needed, serial, table

city = table(
    "city",
    key("code", String(32)),
    needed("name", String(255)),
    needed("name_key", Key, index=True),
    Column("country", String(2)),
)

# `kind` is fulfilment or refund. A product holds a copy of the definition, made when it took the template.
rule_template = table(
    "rule_template",
    key("kind", String(16)),
    key("code", String(32)),
    needed("name", String(255)),
    needed("definition", Packed),
    needed("revision", Integer),
    needed("updated_by", String(64)),
    needed("updated_at", Time),
)

# `kind` is brand, city or category. `merchant_id` is 0 where the mapping holds for every merchant.
value_mapping = table(
    "value_mapping",
    serial(),
    needed("kind", String(16)),
    needed("word_key", Key),
    needed("merchant_id", Id),
    needed("word", String(255)),
    needed("target", String(255)),
    needed("created_by", String(64)),
    needed("created_at", Time),
    Index(None, "kind", "word_key", "merchant_id", unique=True),
)

# The words that a product's dead letter waits for. `item_no` is the dead letter's.
unmapped_value = table(
    "unmapped_value",
    key("task_id", Id),
    key("item_no", Integer),
    key("kind", String(16)),
    needed("word_key", Key),
    needed("word", String(255)),
    needed("merchant_id", Id),
    needed("product_key", Key),
    Index(None, "kind", "word_key"),
)
