"""Whose token a request bears, and whether they may. What a user may not see does not exist."""

from collections.abc import Iterable
from typing import Any, TypeVar

from flask import current_app, g, request
from sqlalchemy import Column, ColumnElement, Connection, select

from shelfgate.errors import ActionCode, ApiCode, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, Permission, merchants, tokens
from shelfgate.infra.db import fetch_in, tables
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline import tasks

Owned = TypeVar("Owned")


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def actor() -> Actor:
    bearer: Actor = g.actor
    return bearer


def admit(permission: Permission) -> None:
    """It comes before the body is read, so a stranger's upload costs nothing."""
    g.permission = permission
    given = request.authorization
    g.actor = tokens.authenticate(site().db, given.token) if given and given.type == "bearer" and given.token else None
    if g.actor is None:
        raise ApiCode.TOKEN_INVALID.refusal()
    if not actor().can(permission):
        raise ApiCode.NOT_PERMITTED.refusal()


def not_found(kind: str, name: object) -> Refusal:
    return ActionCode.NOT_FOUND.refusal(kind=kind, name=str(name)[:255])


def authorise(merchant_id: int | None, kind: str, name: object) -> None:
    """Check the route's permission for one merchant's data."""
    if merchant_id is None or not actor().can_for(Permission.VIEW, merchant_id):
        raise not_found(kind, name)
    if not actor().can_for(g.permission, merchant_id):
        raise ApiCode.NOT_PERMITTED.refusal()


def owned(row: Owned | None, kind: str, name: object) -> Owned:
    """The way from a fetched row, or a live product, to using it."""
    authorise(getattr(row, "merchant_id", None), kind, name)
    assert row is not None
    return row


def task_named(task_id: str) -> TaskRow:
    with site().db.read() as conn:
        return owned(tasks.find(conn, task_id), _("task"), task_id)


def merchant_named(code: str | None) -> MerchantRow:
    """A merchant's own people need not name theirs."""
    own = actor().merchant_id
    with site().db.read() as conn:
        if code:
            found = merchants.find(conn, code)
        elif own and not actor().is_staff:
            found = merchants.get(conn, own)
        else:
            raise ActionCode.MERCHANT_NEEDED.refusal("merchant")
    authorise(found.id if found else None, "merchant", code)
    assert found is not None
    return found


def visible(column: Column[Any], merchant_code: str | None) -> ColumnElement[bool]:
    """The condition of a list: the merchant that its filter names, or else all that the user may see."""
    return column == merchant_named(merchant_code).id if merchant_code else actor().sees(column)


def merchant_codes(conn: Connection, merchant_ids: Iterable[int | None]) -> dict[int, str]:
    columns = tables.merchant.c
    found = fetch_in(conn, select(columns.id, columns.code), columns.id, filter(None, merchant_ids))
    return {row.id: row.code for row in found}
