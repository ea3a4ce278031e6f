"""Console sessions. The cookie holds a token, which works only while the database has its row."""

import secrets
from datetime import timedelta

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.infra.accounts.tokens import hash_token
from shelfgate.infra.db import UserRow
from shelfgate.infra.db.tables import user, user_session

LIFETIME = timedelta(days=7)


def start(conn: Connection, row: UserRow) -> str:
    """Start a session and return its token. `row` is the user as they were when their password was checked."""
    token, now = secrets.token_urlsafe(32), clock.now()
    conn.execute(user_session.delete().where(user_session.c.created_at < now - LIFETIME))
    values = {"token_hash": hash_token(token), "user_id": row.id, "session_key": row.session_key, "created_at": now}
    conn.execute(user_session.insert().values(values))
    return token


def user_of(conn: Connection, token: str) -> UserRow | None:
    """The user of a session, or None if it has ended."""
    session = user_session.c
    is_current = (session.user_id == user.c.id) & (session.session_key == user.c.session_key)
    valid = (session.token_hash == hash_token(token), session.created_at >= clock.now() - LIFETIME, user.c.active)
    return conn.execute(select(user).join(user_session, is_current).where(*valid)).first()


def end(conn: Connection, token: str) -> None:
    conn.execute(user_session.delete().where(user_session.c.token_hash == hash_token(token)))
