"""Finding, adding and changing merchants."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.errors import ActionCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import audit
from shelfgate.infra.accounts.actors import Actor
from shelfgate.infra.accounts.names import checked_name
from shelfgate.infra.db import MerchantRow
from shelfgate.infra.db.tables import merchant
from shelfgate.infra.site import CURRENCY, stored_setting
from shelfgate.model.keys import fold
from shelfgate.model.money import current_currencies


def find(conn: Connection, code: str) -> MerchantRow | None:
    return conn.execute(select(merchant).where(merchant.c.code_key == fold(code))).first()


def named(conn: Connection, code: str) -> MerchantRow:
    if found := find(conn, code):
        return found
    raise ActionCode.NOT_FOUND.refusal("merchant", kind=_("merchant"), name=code)


def get(conn: Connection, merchant_id: int) -> MerchantRow:
    return conn.execute(select(merchant).where(merchant.c.id == merchant_id)).one()


def visible_to(conn: Connection, actor: Actor) -> Sequence[MerchantRow]:
    return conn.execute(select(merchant).where(actor.sees(merchant.c.id)).order_by(merchant.c.code_key)).all()


def add(
    conn: Connection, by: Actor, code: str, *, name: str = "", trusted: bool, currency: str | None = None
) -> MerchantRow:
    code = checked_name("code", code)
    if find(conn, code):
        raise ActionCode.NAME_TAKEN.refusal("code", value=code)
    currency = stored_setting(conn, CURRENCY) if currency is None else checked_currency(currency)
    values = _details(name or code, trusted, currency)
    conn.execute(merchant.insert().values(code=code, code_key=fold(code), created_at=clock.now(), **values))
    audit.record(conn, by.name, "merchant.added", code=code, **values)
    return named(conn, code)


def find_or_add(conn: Connection, by: Actor, code: str) -> MerchantRow:
    """Find a merchant for the command line, or add it as a trusted one."""
    return find(conn, code) or add(conn, by, code, trusted=True)


def change(conn: Connection, by: Actor, row: MerchantRow, *, name: str, trusted: bool, currency: str | None) -> None:
    values = _details(name or row.code, trusted, checked_currency(currency, row.currency))
    conn.execute(update(merchant).where(merchant.c.id == row.id).values(values))
    audit.record(conn, by.name, "merchant.changed", code=row.code, **values)


def checked_currency(text: str | None, stored: str | None = None) -> str | None:
    """Normalise a currency code, and refuse one that is not in use today unless it is the `stored` one."""
    code = (text or "").strip().upper()
    if code and code not in current_currencies() and code != stored:
        raise ActionCode.CURRENCY_INVALID.refusal("currency", value=code[:20])
    return code or None


def _details(name: str, trusted: bool, currency: str | None) -> dict[str, object]:
    return {"name": name.strip()[:255], "trusted": trusted, "currency": currency or None}
