"""Whose token a request bears, and whether they may. A view that declares no permission is closed to everyone."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Flask, Response, current_app, g, request

from shelfgate.accounts import Actor, Permission, merchants, tokens
from shelfgate.db import Record
from shelfgate.errors import ActionCode, ApiCode
from shelfgate.site import Site

View = TypeVar("View", bound=Callable[..., Any])


def needs(permission: Permission) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.permission = permission  # type: ignore[attr-defined]
        return view

    return declare


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def actor() -> Actor:
    bearer: Actor = g.actor
    return bearer


def merchant_named(code: str) -> Record:
    """What the user may not see does not exist."""
    with site().db.read() as conn:
        found = merchants.find(conn, code)
    if not (found and actor().can_for(Permission.VIEW, found.id)):
        raise ActionCode.NOT_FOUND.refusal("merchant", kind="merchant", name=code)
    if not actor().can_for(g.permission, found.id):
        raise ApiCode.NOT_PERMITTED.refusal()
    return found


def install(app: Flask) -> None:
    app.before_request(_check_token)
    app.after_request(_add_headers)


def _check_token() -> None:
    if request.endpoint is None:
        return  # routing answers with 404 or 405
    g.permission = getattr(current_app.view_functions[request.endpoint], "permission", None)
    given = request.authorization
    g.actor = tokens.authenticate(site().db, given.token) if given and given.type == "bearer" and given.token else None
    if g.actor is None:
        raise ApiCode.TOKEN_INVALID.refusal()
    if not actor().can(g.permission):
        raise ApiCode.NOT_PERMITTED.refusal()


def _add_headers(response: Response) -> Response:
    response.headers["Cache-Control"] = "private, no-store"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
