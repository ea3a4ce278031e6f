"""API tokens."""

from sqlalchemy import Column, ForeignKey, String

from shelfgate.infra.db.columns import Id, Time
from shelfgate.infra.db.tables.base import needed, serial, table

api_token = table(
    "api_token",
    serial(),
    needed("user_id", Id, ForeignKey("user_account.id"), index=True),
    needed("token_hash", String(64), unique=True),
    needed("hint", String(16)),  # its first characters, to tell it from the user's others
    needed("label", String(255)),
    needed("created_at", Time),
    Column("used_at", Time),
    Column("revoked_at", Time),
)
