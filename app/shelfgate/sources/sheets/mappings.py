"""The column mapping and the answers that a merchant confirmed, remembered for the next file with the same headers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import clock, formats
from shelfgate.errors import Refusal
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import saved_mapping

# The choices to remember. A decimal mark or a currency belongs to one file, so reusing it would be a silent guess.
_ANSWERS = {"answered", "keep_unread", "hidden_rows"}
_CONVERSIONS = {"status_words", "image_base_url", "add_tax", "price_per"}
_LAYOUT = {"sheet", "header_row"}
_REMEMBERED = {"mapping"} | _LAYOUT | _ANSWERS | _CONVERSIONS

SavedChoices = Mapping[str, dict[str, Any]]  # by the signature of the headers, the latest first
PreviewWith = Callable[[formats.Choices], formats.Preview]
Recalled = tuple[formats.Choices, formats.Preview]


def is_worth_remembering(choices: formats.Choices) -> bool:
    """Whether the user has made a choice to remember. A suggested mapping will be suggested again anyway."""
    return bool(choices.model_dump(include=_REMEMBERED, exclude_defaults=True))


def remember(conn: Connection, merchant_id: int, signature: str, choices: formats.Choices) -> None:
    """Save the choices under a header signature. `choices.mapping` must be the whole mapping."""
    if choices.header_row is None:
        header_row = _stored_choices(conn, merchant_id, signature).get("header_row")
        choices = choices.model_copy(update={"header_row": header_row})
    stored = choices.model_dump(mode="json", include=_REMEMBERED, exclude_defaults=True)
    row = {"merchant_id": merchant_id, "signature": signature, "choices": stored, "updated_at": clock.now()}
    upsert_many(conn, saved_mapping, [row])


def forget_sheet(conn: Connection, merchant_id: int, signature: str) -> None:
    """Stop offering a remembered sheet, once a file with these headers was imported from the detected one."""
    stored = _stored_choices(conn, merchant_id, signature)
    if stored.pop("sheet", None):
        statement = update(saved_mapping).filter_by(merchant_id=merchant_id, signature=signature)
        conn.execute(statement.values(choices=stored))


def _stored_choices(conn: Connection, merchant_id: int, signature: str) -> dict[str, Any]:
    return conn.scalar(select(saved_mapping.c.choices).filter_by(merchant_id=merchant_id, signature=signature)) or {}


def saved_for(conn: Connection, merchant_id: int) -> SavedChoices:
    query = select(saved_mapping.c.signature, saved_mapping.c.choices).where(saved_mapping.c.merchant_id == merchant_id)
    return {row.signature: row.choices for row in conn.execute(query.order_by(saved_mapping.c.updated_at.desc()))}


def recall(
    saved: SavedChoices,
    choices: formats.Choices,
    preview: formats.Preview,
    preview_with: PreviewWith,
    *,
    offer_layout: bool = False,
) -> Recalled | None:
    """Fill the choices from a saved mapping, and return them with their preview. Return None if none fits.

    If no mapping has the detected headers, the header rows that the merchant has set before are tried.
    `offer_layout` is for a user who sees the result: a saved sheet and header row then override detection.
    """
    if offer_layout and (found_by_layout := _recall_layout(saved, choices, preview, preview_with)):
        return found_by_layout
    if preview.signature in saved:
        recalled = _fill_choices(choices, saved[preview.signature])
        return recalled, preview_with(recalled)
    if choices.header_row is not None or preview.detected.dialect != "generic":
        return None
    for row in sorted({stored["header_row"] for stored in saved.values() if "header_row" in stored}, reverse=True):
        moved = choices.model_copy(update={"header_row": row})
        with suppress(Refusal):
            stored = saved.get(preview_with(moved).signature)
            if stored and (recalled_at_row := _recall_at(moved, stored, preview_with)):
                return recalled_at_row
    return None


def without_mapping(recalled: formats.Choices, choices: formats.Choices) -> formats.Choices:
    """Add to the user's choices only the remembered answers and the mapping of columns without a header."""
    nameless = tuple(entry for entry in recalled.remembered if entry[0].startswith("#"))
    return choices.model_copy(update=recalled.model_dump(include=_ANSWERS) | {"remembered": nameless})


def _recall_layout(
    saved: SavedChoices, choices: formats.Choices, preview: formats.Preview, preview_with: PreviewWith
) -> Recalled | None:
    """Find the latest saved sheet and header row at which this file has the saved mapping's headers."""
    previews: dict[tuple[str | None, int | None], formats.Preview] = {}
    for signature, stored in saved.items():
        sheet, row = stored.get("sheet"), stored.get("header_row")
        if sheet not in preview.sheets:
            if preview.detected.dialect != "generic":
                continue
            sheet = None
        if sheet is None and row is None:
            continue
        moved = choices.model_copy(update={"sheet": sheet, "header_row": row})
        with suppress(Refusal):
            if (sheet, row) not in previews:
                previews[sheet, row] = preview_with(moved)
            if previews[sheet, row].signature == signature and (recalled := _recall_at(moved, stored, preview_with)):
                return recalled
    return None


def _fill_choices(choices: formats.Choices, stored: dict[str, Any]) -> formats.Choices:
    earlier = {name: value for name, value in stored.items() if name != "mapping" and name not in _LAYOUT}
    words = stored.get("status_words", {}) | choices.status_words
    now = choices.model_dump(exclude_defaults=True) | {"remembered": stored.get("mapping", ()), "status_words": words}
    return formats.Choices.model_validate(earlier | now)


def _recall_at(moved: formats.Choices, stored: dict[str, Any], preview_with: PreviewWith) -> Recalled | None:
    """Apply a saved mapping. Without headers all files of one width share a signature, so the first row must fit."""
    choices = _fill_choices(moved, stored)
    preview = preview_with(choices)
    first = next((row for _raw, row in preview.rows), None)
    fits = first is not None and not first.errors and ("price" in first.sku or isinstance(first.stock, int))
    return (choices, preview) if moved.header_row != 0 or fits else None
