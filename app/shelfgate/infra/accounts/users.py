"""Users and their roles."""

import secrets
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.errors import ActionCode
from shelfgate.infra.accounts import audit
from shelfgate.infra.accounts.actors import Actor, Role
from shelfgate.infra.accounts.names import checked_name
from shelfgate.infra.db import Record, UserRow
from shelfgate.infra.db.tables import merchant, sign_in_attempt, user
from shelfgate.model.keys import fold

MIN_PASSWORD = 8


def as_actor(row: UserRow) -> Actor:
    return Actor(row.name, frozenset(map(Role, row.roles.split(","))), row.merchant_id)


def find(conn: Connection, name: str, *, lock: bool = False) -> UserRow | None:
    query = select(user).where(user.c.name_key == fold(name))
    return conn.execute(query.with_for_update() if lock else query).first()


def listing(conn: Connection) -> Sequence[Record]:
    query = select(user, merchant.c.name.label("merchant_name")).outerjoin(merchant)
    return conn.execute(query.order_by(user.c.name_key)).all()


def any_exist(conn: Connection) -> bool:
    return conn.execute(select(user.c.id).limit(1)).first() is not None


def hash_password(password: str) -> str:
    """Check a password's length and hash it. Hashing is slow on purpose, so call this outside a transaction."""
    if len(password) < MIN_PASSWORD:
        raise ActionCode.PASSWORD_TOO_SHORT.refusal("password", minimum=MIN_PASSWORD)
    from werkzeug.security import generate_password_hash  # slow to load, and most commands need none

    return generate_password_hash(password)


def add(
    conn: Connection, by: Actor, name: str, password_hash: str, roles: Collection[Role], merchant_id: int | None
) -> UserRow:
    name = checked_name("name", name)
    if find(conn, name):
        raise ActionCode.NAME_TAKEN.refusal("name", value=name)
    rights = _role_columns(roles, merchant_id)
    secret = {"password_hash": password_hash, "session_key": secrets.token_hex(16)}
    details = {"name": name, "name_key": fold(name), "active": True, "created_at": clock.now()}
    conn.execute(user.insert().values(details | secret | rights))
    audit.record(conn, by.name, "user.added", name=name, **rights)
    return conn.execute(select(user).where(user.c.name_key == fold(name))).one()


def change(
    conn: Connection, by: Actor, row: UserRow, roles: Collection[Role], merchant_id: int | None, *, active: bool
) -> None:
    admins = select(user.c.id).where(user.c.active, user.c.roles.contains(Role.ADMIN)).with_for_update()
    if conn.execute(admins).scalars().all() == [row.id] and not (active and Role.ADMIN in roles):
        raise ActionCode.LAST_ADMIN.refusal("roles")
    values = _role_columns(roles, merchant_id) | {"active": active}
    # The sessions of a disabled user must not come back when the user is enabled again.
    signed_out = {} if active else {"session_key": secrets.token_hex(16)}
    conn.execute(update(user).where(user.c.id == row.id).values(values | signed_out))
    audit.record(conn, by.name, "user.changed", name=row.name, **values)


def set_language(conn: Connection, name: str, tag: str) -> None:
    conn.execute(update(user).where(user.c.name_key == fold(name)).values(language=tag))


def set_password(conn: Connection, by: Actor, row: UserRow, password_hash: str) -> UserRow:
    """Set a user's password, end their sessions and lift their sign-in throttle."""
    values = {"password_hash": password_hash, "session_key": secrets.token_hex(16)}
    conn.execute(update(user).where(user.c.id == row.id).values(values))
    conn.execute(sign_in_attempt.delete().where(sign_in_attempt.c.name_key == row.name_key))
    audit.record(conn, by.name, "user.password_set", name=row.name)
    return conn.execute(select(user).where(user.c.id == row.id)).one()


def _role_columns(roles: Collection[Role], merchant_id: int | None) -> dict[str, object]:
    if not roles:
        raise ActionCode.ROLE_NEEDED.refusal("roles")
    if Role.MERCHANT in roles and merchant_id is None:
        raise ActionCode.MERCHANT_NEEDED.refusal("merchant")
    return {
        "roles": ",".join(role for role in Role if role in roles),
        "merchant_id": merchant_id if Role.MERCHANT in roles else None,
    }
