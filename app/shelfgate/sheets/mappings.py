"""The column mapping that a merchant confirmed, remembered for the next file with the same headers."""

from sqlalchemy import Connection, select

from shelfgate import clock, files
from shelfgate.db import upsert_many
from shelfgate.db.tables import saved_mapping

# What belongs to the layout. A decimal mark or a currency belongs to one file, and carrying it over to the
# next one would be a silent guess.
_REMEMBERED = {"mapping", "status_words", "image_base_url"}


def remember(conn: Connection, merchant_id: int, signature: str, choices: files.Choices) -> None:
    kept = choices.model_dump(mode="json", include=_REMEMBERED, exclude_defaults=True)
    row = {"merchant_id": merchant_id, "signature": signature, "choices": kept, "updated_at": clock.now()}
    upsert_many(conn, saved_mapping, [row])


def recall(conn: Connection, merchant_id: int, signature: str, choices: files.Choices) -> files.Choices | None:
    """The choices, with what was remembered filling their gaps; None if nothing was."""
    columns = saved_mapping.c
    query = select(columns.choices).where(columns.merchant_id == merchant_id, columns.signature == signature)
    kept = conn.execute(query).scalar()
    return files.Choices.model_validate(kept | choices.model_dump(exclude_defaults=True)) if kept else None
