"""From the sale inputs of a variant to patch fields. Each sale has a row of inputs, and one blank row adds a sale."""

from shelfgate.model.document import Sale
from shelfgate.model.fields import SALE_FIELDS
from shelfgate.model.patch import SALE
from shelfgate.model.sales import PLAIN, from_columns, replacing, sales_in, to_columns
from shelfgate.model.source import Fields


def with_sales_named(original: Fields, typed: Fields) -> Fields:
    """`typed` with each added or altered sale under the field that its start gives it.

    In `typed`, a sale's value holds only the parts that were typed over.
    """
    fields = {name: value for name, value in typed.items() if not name.startswith(SALE)}
    before = sales_in(original)
    names = set(before)
    rows = [(name, _altered(original.get(name), parts)) for name, parts in typed.items() if name.startswith(SALE)]
    plain_before, plain = before.get(PLAIN), from_columns(original | fields)
    if plain and plain.starts_at not in (None, plain_before and plain_before.starts_at):
        fields = {name: value for name, value in fields.items() if name not in SALE_FIELDS}
        rows.append((PLAIN, plain))
    for name, sale in rows:
        if to_columns(sale) == to_columns(before.get(name)):
            continue
        written = replacing(name if name in before else None, sale, names)
        fields |= written
        names |= written.keys()
    return fields


def _altered(before: Fields | None, parts: Fields) -> Sale | None:
    """The sale after the typed `parts`, or None if its price was emptied, which ends it."""
    after = (before or {}) | parts | {"task_id": None}
    return None if after.get("price") is None else Sale.model_validate(after)
