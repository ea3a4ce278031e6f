"""Checking a password, with a throttle that all web processes share; and the link for the first admin."""

import hashlib
import secrets
from datetime import timedelta
from functools import cache

from sqlalchemy import ColumnElement, Connection, func, select
from werkzeug.security import check_password_hash, generate_password_hash

from shelfgate import clock
from shelfgate.accounts import users
from shelfgate.db import Database, Record
from shelfgate.db.tables import sign_in_attempt, site_setting
from shelfgate.errors import ActionCode
from shelfgate.model.keys import fold
from shelfgate.site import store_setting, stored_setting

WINDOW = timedelta(minutes=15)
ATTEMPTS_PER_NAME = 5
ATTEMPTS_PER_ADDRESS = 50
_SETUP = "setup_token"


def authenticate(db: Database, name: str, password: str, address: str) -> Record:
    attempt = sign_in_attempt.c
    key, address = fold(name[:64]), address[:64]

    def admit(conn: Connection) -> Record | None:
        # The attempt counts before the password is checked, so that parallel guesses gain nothing.
        conn.execute(sign_in_attempt.delete().where(attempt.created_at < clock.now() - WINDOW))
        by_name, by_address = _count(conn, attempt.name_key == key), _count(conn, attempt.address == address)
        if by_name >= ATTEMPTS_PER_NAME or by_address >= ATTEMPTS_PER_ADDRESS:
            raise ActionCode.SIGN_IN_THROTTLED.refusal()
        conn.execute(sign_in_attempt.insert().values(name_key=key, address=address, created_at=clock.now()))
        return users.find(conn, name[:65])

    user = db.transact(admit)
    # An unknown name takes as long as a wrong password.
    matches = check_password_hash(user.password_hash if user else _decoy(), password)
    if not (user and user.active and matches):
        raise ActionCode.SIGN_IN_FAILED.refusal()
    db.transact(lambda conn: conn.execute(sign_in_attempt.delete().where(attempt.name_key == key)))
    return user


def issue_setup_token(conn: Connection) -> str | None:
    """While there is no user: a token that creates the first admin. It replaces any earlier one."""
    if users.any_exist(conn):
        return None
    token = secrets.token_urlsafe(24)
    store_setting(conn, _SETUP, _digest(token))
    return token


def is_setup_token(conn: Connection, token: str) -> bool:
    return not users.any_exist(conn) and secrets.compare_digest(stored_setting(conn, _SETUP, ""), _digest(token))


def spend_setup_token(conn: Connection, token: str) -> bool:
    spend = site_setting.delete().where(site_setting.c.name == _SETUP)
    return is_setup_token(conn, token) and conn.execute(spend).rowcount == 1


def _count(conn: Connection, which: ColumnElement[bool]) -> int:
    return conn.execute(select(func.count()).where(which)).scalar_one()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex(8))
