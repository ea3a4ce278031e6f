"""The latest request from each copy of a console form, kept so that every host recognises a repeat."""

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import form_submission

_submission = form_submission.c


def find(conn: Connection, form_key: str, *, lock: bool = False) -> Record | None:
    query = select(form_submission).where(_submission.form_key == form_key)
    return conn.execute(query.with_for_update() if lock else query).first()


def claim(conn: Connection, form_key: str, digest: str, owner: str, *, replacing: Record | None) -> bool:
    """Record that `owner` is handling a request. False if another has claimed the form since `replacing` was read."""
    values = {"digest": digest, "owner": owner, "response": None, "updated_at": clock.now()}
    stored = find(conn, form_key, lock=True)
    if stored is None:
        conn.execute(form_submission.insert().values(form_key=form_key, **values))
    elif stored.owner == owner or (replacing and stored.owner == replacing.owner):
        conn.execute(update(form_submission).where(_submission.form_key == form_key).values(values))
    else:
        return False
    return True


def finish(conn: Connection, form_key: str, owner: str, response: bytes) -> None:
    """Store the encrypted response of a claimed request."""
    claimed = update(form_submission).where(_submission.form_key == form_key, _submission.owner == owner)
    conn.execute(claimed.values(response=response, updated_at=clock.now()))


def release(conn: Connection, form_key: str, owner: str) -> None:
    """Forget a claimed request, so that it can be sent again."""
    conn.execute(form_submission.delete().where(_submission.form_key == form_key, _submission.owner == owner))
