"""The column mapping and the answers that a merchant confirmed, remembered for the next file with the same headers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import clock, formats
from shelfgate.errors import Refusal
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import saved_mapping

# What belongs to the layout. A decimal mark or a currency belongs to one file, and carrying it over to the
# next one would be a silent guess.
_ANSWERS = {"answered", "keep_unread", "hidden_rows"}
_CONVERSIONS = {"status_words", "image_base_url", "add_tax", "price_per"}
_LAYOUT = {"sheet", "header_row"}
_REMEMBERED = {"mapping"} | _LAYOUT | _ANSWERS | _CONVERSIONS

Saved = Mapping[str, dict[str, Any]]  # by the signature of the headers, the latest first
Look = Callable[[formats.Choices], formats.Preview]


def is_worth_remembering(choices: formats.Choices) -> bool:
    """A mapping that was only suggested will be suggested again anyway."""
    return bool(choices.model_dump(include=_REMEMBERED, exclude_defaults=True))


def remember(conn: Connection, merchant_id: int, signature: str, choices: formats.Choices) -> None:
    """`choices.mapping` is the whole mapping, and `choices.answered` names the columns that the user decided on."""
    columns = saved_mapping.c
    query = select(columns.choices).where(columns.merchant_id == merchant_id, columns.signature == signature)
    if choices.header_row is None:
        choices = choices.model_copy(update={"header_row": (conn.execute(query).scalar() or {}).get("header_row")})
    kept = choices.model_dump(mode="json", include=_REMEMBERED, exclude_defaults=True)
    row = {"merchant_id": merchant_id, "signature": signature, "choices": kept, "updated_at": clock.now()}
    upsert_many(conn, saved_mapping, [row])


def forget_sheet(conn: Connection, merchant_id: int, signature: str) -> None:
    """Stop offering a remembered sheet, once a file with these headers was imported from the detected one."""
    which = (saved_mapping.c.merchant_id == merchant_id, saved_mapping.c.signature == signature)
    kept = conn.execute(select(saved_mapping.c.choices).where(*which)).scalar() or {}
    if kept.pop("sheet", None):
        conn.execute(update(saved_mapping).where(*which).values(choices=kept))


def saved_for(conn: Connection, merchant_id: int) -> Saved:
    query = select(saved_mapping.c.signature, saved_mapping.c.choices).where(saved_mapping.c.merchant_id == merchant_id)
    return {row.signature: row.choices for row in conn.execute(query.order_by(saved_mapping.c.updated_at.desc()))}


def recall(
    saved: Saved, choices: formats.Choices, preview: formats.Preview, look: Look, *, offer_layout: bool = False
) -> tuple[formats.Choices, formats.Preview] | None:
    """The choices with what was remembered filling their gaps, and the file as they read it; None if nothing was.

    Where the detected headers are not known, the header rows that the merchant has set by hand are tried.
    `offer_layout` is for a user who sees the result: a sheet and a header row set by hand then go before detection.
    """
    if offer_layout and (found_by_layout := _recall_layout(saved, choices, preview, look)):
        return found_by_layout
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


def without_mapping(recalled: formats.Choices, choices: formats.Choices) -> formats.Choices:
    """The user's choices with only the remembered answers, and the mapping of the columns that have no name."""
    nameless = tuple(entry for entry in recalled.remembered if entry[0].startswith("#"))
    return choices.model_copy(update=recalled.model_dump(include=_ANSWERS) | {"remembered": nameless})


def _recall_layout(
    saved: Saved, choices: formats.Choices, preview: formats.Preview, look: Look
) -> tuple[formats.Choices, formats.Preview] | None:
    """The latest sheet and header row set by hand at which this file has the headers that they were set for."""
    previews: dict[tuple[str | None, int | None], formats.Preview] = {}
    for signature, kept in saved.items():
        sheet, row = kept.get("sheet"), kept.get("header_row")
        if sheet not in preview.sheets:
            if preview.detected.dialect != "generic":
                continue
            sheet = None
        if sheet is None and row is None:
            continue
        moved = choices.model_copy(update={"sheet": sheet, "header_row": row})
        with suppress(Refusal):
            if (sheet, row) not in previews:
                previews[sheet, row] = look(moved)
            if previews[sheet, row].signature == signature:
                recalled = _filled(moved, kept)
                found = look(recalled)
                if row != 0 or _starts_with_data(found):
                    return recalled, found
    return None


def _filled(choices: formats.Choices, kept: dict[str, Any]) -> formats.Choices:
    earlier = {name: value for name, value in kept.items() if name != "mapping" and name not in _LAYOUT}
    words = kept.get("status_words", {}) | choices.status_words
    now = choices.model_dump(exclude_defaults=True) | {"remembered": kept.get("mapping", ()), "status_words": words}
    return formats.Choices.model_validate(earlier | now)


def _starts_with_data(preview: formats.Preview) -> bool:
    """Without a header every file of one width has the same signature, so its first row must fit the mapping."""
    first = next((row for _raw, row in preview.rows), None)
    return first is not None and not first.errors and ("price" in first.sku or isinstance(first.stock, int))
