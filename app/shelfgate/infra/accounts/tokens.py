"""API tokens. Each acts as its user, with the roles that the user has at the time of a request."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Connection, select, update
from sqlalchemy.exc import OperationalError

from shelfgate import clock
from shelfgate.errors import ApiCode
from shelfgate.infra.accounts import audit, users
from shelfgate.infra.accounts.actors import Actor
from shelfgate.infra.db import Database, Record, UserRow
from shelfgate.infra.db.tables import api_token, user

_PREFIX = "sg_"  # lets a secret scanner recognise a token
_NOTE_USE_EVERY = timedelta(minutes=5)


def add(conn: Connection, by: Actor, owner: UserRow, label: str = "") -> str:
    """Create a token and return it. Only its hash is stored, so it cannot be shown again."""
    if not owner.active:
        raise ApiCode.USER_INACTIVE.refusal(name=owner.name)
    token = _PREFIX + secrets.token_urlsafe(32)
    names = {"hint": token[:9], "label": label.strip()[:255]}
    values = {"user_id": owner.id, "token_hash": hash_token(token), "created_at": clock.now()}
    conn.execute(api_token.insert().values(values | names))
    audit.record(conn, by.name, "token.added", name=owner.name, **names)
    return token


def of_user(conn: Connection, user_id: int) -> Sequence[Record]:
    """A user's tokens that are not revoked."""
    query = select(api_token).where(api_token.c.user_id == user_id, api_token.c.revoked_at.is_(None))
    return conn.execute(query.order_by(api_token.c.id)).all()


def revoke(conn: Connection, by: Actor, owner: UserRow, token_id: int) -> None:
    for token in of_user(conn, owner.id):
        if token.id == token_id:
            conn.execute(update(api_token).where(api_token.c.id == token.id).values(revoked_at=clock.now()))
            audit.record(conn, by.name, "token.revoked", name=owner.name, hint=token.hint, label=token.label)


def authenticate(db: Database, token: str) -> Actor | None:
    query = select(user, api_token.c.id.label("token_id"), api_token.c.used_at).join(api_token)
    valid = (api_token.c.token_hash == hash_token(token), api_token.c.revoked_at.is_(None), user.c.active)
    with db.read() as conn:
        row = conn.execute(query.where(*valid)).first()
    if row and (row.used_at is None or clock.now() - row.used_at > _NOTE_USE_EVERY):
        used = update(api_token).where(api_token.c.id == row.token_id).values(used_at=clock.now())
        with suppress(OperationalError):  # reading must go on while the disk is full
            db.transact(lambda conn: conn.execute(used))
    return users.as_actor(row) if row else None


def hash_token(token: str) -> str:
    """Hash a random token for storage. It cannot be guessed, so a slow password hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
