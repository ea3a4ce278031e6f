"""The column mapping and the answers that a merchant confirmed, remembered for the next file with the same headers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock, files
from shelfgate.db import upsert_many
from shelfgate.db.tables import saved_mapping
from shelfgate.errors import Refusal

# What belongs to the layout. A decimal mark or a currency belongs to one file, and carrying it over to the
# next one would be a silent guess.
_ANSWERS = {"answered", "keep_unread", "hidden_rows"}
_CONVERSIONS = {"status_words", "image_base_url", "add_tax", "price_per"}
_REMEMBERED = {"mapping", "header_row"} | _ANSWERS | _CONVERSIONS

Saved = Mapping[str, dict[str, Any]]  # by the signature of the headers


def is_worth_remembering(choices: files.Choices) -> bool:
    """A mapping that was only suggested will be suggested again anyway."""
    return bool(choices.model_dump(include=_REMEMBERED, exclude_defaults=True))


def remember(conn: Connection, merchant_id: int, signature: str, choices: files.Choices) -> None:
    """`choices.mapping` is the whole mapping, and `choices.answered` names the columns that the user decided on."""
    columns = saved_mapping.c
    query = select(columns.choices).where(columns.merchant_id == merchant_id, columns.signature == signature)
    if choices.header_row is None:
        choices = choices.model_copy(update={"header_row": (conn.execute(query).scalar() or {}).get("header_row")})
    kept = choices.model_dump(mode="json", include=_REMEMBERED, exclude_defaults=True)
    row = {"merchant_id": merchant_id, "signature": signature, "choices": kept, "updated_at": clock.now()}
    upsert_many(conn, saved_mapping, [row])


def saved_for(conn: Connection, merchant_id: int) -> Saved:
    query = select(saved_mapping.c.signature, saved_mapping.c.choices).where(saved_mapping.c.merchant_id == merchant_id)
    return {row.signature: row.choices for row in conn.execute(query)}


def recall(
    saved: Saved, choices: files.Choices, preview: files.Preview, look: Callable[[files.Choices], files.Preview]
) -> tuple[files.Choices, files.Preview] | None:
    """The choices with what was remembered filling their gaps, and the file as they read it; None if nothing was.

    Where the detected headers are not known, the header rows that the merchant has set by hand are tried.
    """
    if preview.signature in saved:
        recalled = _filled(choices, saved[preview.signature])
        return recalled, look(recalled)
    if choices.header_row is not None or preview.detected.dialect != "generic":
        return None
    for row in sorted({kept["header_row"] for kept in saved.values() if "header_row" in kept}, reverse=True):
        moved = choices.model_copy(update={"header_row": row})
        with suppress(Refusal):
            if kept := saved.get(look(moved).signature):
                recalled = _filled(moved, kept)
                if (found := look(recalled)) and (row or _starts_with_data(found)):
                    return recalled, found
    return None


def without_mapping(recalled: files.Choices, choices: files.Choices) -> files.Choices:
    """The user's choices with only the remembered answers, and the mapping of the columns that have no name."""
    nameless = tuple(entry for entry in recalled.remembered if entry[0].startswith("#"))
    return choices.model_copy(update=recalled.model_dump(include=_ANSWERS) | {"remembered": nameless})


def _filled(choices: files.Choices, kept: dict[str, Any]) -> files.Choices:
    earlier = {name: value for name, value in kept.items() if name not in ("mapping", "header_row")}
    words = kept.get("status_words", {}) | choices.status_words
    now = choices.model_dump(exclude_defaults=True) | {"remembered": kept.get("mapping", ()), "status_words": words}
    return files.Choices.model_validate(earlier | now)


def _starts_with_data(preview: files.Preview) -> bool:
    """Without a header every file of one width has the same signature, so its first row must fit the mapping."""
    first = next((row for _raw, row in preview.rows), None)
    return first is not None and not first.errors and ("price" in first.sku or isinstance(first.stock, int))
