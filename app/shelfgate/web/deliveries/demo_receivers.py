"""Receivers for the demo's sample webhook endpoints."""

from flask import abort
from flask.typing import ResponseReturnValue

from shelfgate.infra.accounts import Permission
from shelfgate.infra.site import stored_setting
from shelfgate.web.common.access import Views, read

views = Views("demo_receivers", __name__, url_prefix="/demo/receivers")


@views.before_request
def only_in_the_demo() -> None:
    if not read(stored_setting, "demo"):
        abort(404)


@views.post("/up", Permission.PUBLIC)
def up() -> ResponseReturnValue:
    return {"received": True}


@views.post("/down", Permission.PUBLIC)
def down() -> ResponseReturnValue:
    return {"error": "This receiver is always down. End the address in /up to see the endpoint recover."}, 503
