"""What the user sees when a request fails."""

import logging

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException

from shelfgate import files
from shelfgate.blobs import StoreUnavailable
from shelfgate.errors import FileCode, Refusal, RetentionCode
from shelfgate.i18n import N_, _
from shelfgate.web.access import is_htmx

log = logging.getLogger(__name__)

_WORDS = {
    400: (N_("The request was not understood"), N_("Reload the page and try again.")),
    403: (N_("Your role does not allow this"), N_("An admin can give you another role.")),
    404: (N_("There is no such page"), N_("Check the address, or search for the product or the task.")),
    500: (N_("Something went wrong on our side"), N_("The cause is in the server's log. Try again in a moment.")),
    503: (N_("The database cannot be reached"), N_("Nothing is lost. Try again in a moment.")),
}


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(CSRFError, _stale_form)
    app.register_error_handler(OperationalError, _database_away)
    app.register_error_handler(StoreUnavailable, _store_away)
    app.register_error_handler(HTTPException, _http_error)


def _show(status: int, title: str, text: str) -> ResponseReturnValue:
    if is_htmx():  # the page's script puts this text in its banner
        return f"{title}. {text}", status, {"Content-Type": "text/plain; charset=utf-8"}
    return render_template("failure.html", title=title, text=text), status


def _refused(refusal: Refusal) -> ResponseReturnValue:
    status = 410 if isinstance(refusal.problem.code, RetentionCode) else 409
    return _show(status, refusal.problem.title, f"{refusal.problem.message} {refusal.problem.remedy}")


def _stale_form(_error: CSRFError) -> ResponseReturnValue:
    return _show(400, _("The form has expired"), _("Go back, reload the page and try again."))


def _database_away(error: OperationalError) -> ResponseReturnValue:
    log.error("the database failed: %s", error.orig)
    return _show(503, *map(_, _WORDS[503]))


def _store_away(error: StoreUnavailable) -> ResponseReturnValue:
    log.error("%s", error)
    return _show(503, error.problem.title, _(_WORDS[503][1]))


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    if status == 413:
        problem = FileCode.FILE_TOO_LARGE.error(limit=files.MAX_BYTES >> 20)
        return _show(status, problem.title, f"{problem.message} {problem.remedy}")
    return _show(status, *map(_, _WORDS.get(status, _WORDS[400])))
