"""A merchant's stores. The ledger names them by code, so a store can be renamed but not removed."""

import re

from sqlalchemy import Connection, select

from shelfgate.errors import StockCode
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import stock_store

_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}")


def of_merchant(conn: Connection, merchant_id: int) -> dict[str, str]:
    """The names of a merchant's stores, by code."""
    query = select(stock_store).where(stock_store.c.merchant_id == merchant_id).order_by(stock_store.c.code)
    return {row.code: row.name for row in conn.execute(query)}


def save(conn: Connection, by: Actor, merchant_id: int, code: str, name: str) -> str:
    """Add a store, or rename the one with this code. Returns the code as it is kept."""
    if not _CODE.fullmatch(code.strip()):
        raise StockCode.STORE_CODE_INVALID.refusal("code", value=code[:40].encode(errors="replace").decode())
    code = code.strip().upper()
    store = {"code": code, "name": name.strip()[:255].encode(errors="replace").decode() or code}
    upsert_many(conn, stock_store, [store | {"merchant_id": merchant_id}])
    audit.record_all(conn, [audit.AuditEntry(by.name, "store.saved", dict(store), merchant_id)])
    return code
