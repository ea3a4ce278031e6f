"""Gives a repeated POST the response of the first one, without calling its view again.

Each rendered form has a random `form_id`. A request is a repeat if its session, form id, address and content equal
those of that form's latest request. A request that is refused or fails is forgotten, so it can be sent again.
"""

import hashlib
import logging
import secrets
import time
import zlib
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, cast

import orjson
from flask import Flask, Response, current_app, flash, g, request, session
from sqlalchemy.exc import DBAPIError

from shelfgate import clock
from shelfgate.errors import FormCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import submissions
from shelfgate.infra.db import Record
from shelfgate.infra.vault import Vault
from shelfgate.web.common.access import View, is_htmx, read, transact

log = logging.getLogger(__name__)

DOUBLE_CLICK = timedelta(seconds=10)
SECRET_SHOWN = timedelta(minutes=5)
WAIT_SECONDS = 30.0  # for a first request that is still being handled
_PURPOSE = "form response"


@dataclass(frozen=True)
class _Claim:
    vault: Vault
    form_key: str
    owner: str


def repeatable(view: View) -> View:
    """Declare that a view does nothing more when it is repeated, so its requests need not be recorded."""
    view.is_repeatable = True  # type: ignore[attr-defined]
    return view


def shows_secret(view: View) -> View:
    """Declare that a view's page holds a secret, which a repeat shows only for `SECRET_SHOWN`."""
    view.shows_secret = True  # type: ignore[attr-defined]
    return view


def install(app: Flask) -> None:
    """Install the guard. Call it after the permission and CSRF checks are installed, so that repeats pass them too."""
    app.add_template_global(lambda: secrets.token_hex(16), "form_id")
    app.before_request(_claim_or_replay)
    app.after_request(_store_response)
    app.teardown_request(_release_claim)


def _view_declares(name: str) -> bool:
    return hasattr(current_app.view_functions[request.endpoint or ""], name)


def _claim_or_replay() -> Response | None:
    # Signed messages from other servers have no session, and their bodies must not be read as forms.
    if request.method != "POST" or request.endpoint is None or "csrf_token" not in session:
        return None
    if _view_declares("is_repeatable") or not request.form.get("form_id"):
        return None
    # The key is made of what only this browser has, so the server alone cannot read a stored response.
    vault = Vault(f"{current_app.config['SECRET_KEY']}:{session['csrf_token']}:{request.form['form_id']}")
    form_key = vault.digest(request.path.encode(), "form key").hex()
    digest, owner = vault.digest(_content(), "form content").hex(), secrets.token_hex(16)
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        latest = read(submissions.find, form_key)
        if latest and latest.digest == digest:
            if latest.response is None:
                time.sleep(0.05)
                continue
            if response := _replay(vault, latest):
                return response
        if transact(partial(submissions.claim, form_key=form_key, digest=digest, owner=owner, replacing=latest)):
            g.form_claim = _Claim(vault, form_key, owner)
            return None
    raise FormCode.FORM_UNANSWERED.refusal()


def _content() -> bytes:
    fields = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    files = []
    for name, file in request.files.items(multi=True):
        files.append((name, file.filename, hashlib.file_digest(cast(Any, file.stream), "sha256").hexdigest()))
        file.stream.seek(0)
    return orjson.dumps([request.full_path, is_htmx(), fields, files])


def _replay(vault: Vault, first: Record) -> Response | None:
    """Return the first request's response, or None if this request is a new action."""
    stored = orjson.loads(zlib.decompress(vault.unseal(first.response, _PURPOSE)))
    response = Response(stored["body"], stored["status"], [tuple(header) for header in stored["headers"]])
    age, is_redirect = clock.now() - first.updated_at, bool(response.location or "HX-Redirect" in response.headers)
    if is_htmx() and not is_redirect and age > DOUBLE_CLICK:
        return None  # the form has stayed on its page, as that of an export does
    if _view_declares("shows_secret") and not is_redirect and age > SECRET_SHOWN:
        raise FormCode.SECRET_ALREADY_SHOWN.refusal()
    # After a double click the browser drops the first response, with its cookie of messages or of a sign-in.
    session.clear()
    session.update(stored["session"])
    if is_redirect and age > DOUBLE_CLICK:
        session.pop("_flashes", None)
        flash(_("This form was sent before. Nothing was done a second time."))
    return response


def _store_response(response: Response) -> Response:
    if "form_claim" not in g or response.status_code >= 400 or response.is_streamed:
        return response
    claim: _Claim = g.pop("form_claim")
    stored = {
        "status": response.status_code,
        "headers": list(response.headers),
        "body": response.get_data(as_text=True),
        "session": dict(session),
    }
    sealed = claim.vault.seal(zlib.compress(orjson.dumps(stored, default=str)), _PURPOSE)
    try:
        transact(submissions.finish, claim.form_key, claim.owner, sealed)
    except DBAPIError as error:  # the action is done, so its user gets the response, and the claim stops repeats
        log.error("a form's response could not be stored: %s", error.orig)
    return response


def _release_claim(_error: BaseException | None) -> None:
    if claim := g.pop("form_claim", None):
        try:
            transact(submissions.release, claim.form_key, claim.owner)
        except DBAPIError as error:
            log.error("a refused form could not be released: %s", error.orig)
