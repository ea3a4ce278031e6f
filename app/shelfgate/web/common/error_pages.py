"""What the user sees when a request fails."""

import logging
from contextlib import suppress

from flask import Flask, make_response, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import DBAPIError, OperationalError
from werkzeug.exceptions import HTTPException

from shelfgate import formats
from shelfgate.api import bounded_requests
from shelfgate.errors import FileCode, LimitCode, Problem, Refusal, RetentionCode
from shelfgate.i18n import N_, _
from shelfgate.infra import disk
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.ops.reports import workers
from shelfgate.web.common.access import is_htmx, read, site

log = logging.getLogger(__name__)

_STATUS_TEXTS = {
    400: (N_("The request was not understood"), N_("Reload the page and try again.")),
    403: (N_("Your role does not allow this"), N_("An admin can give you another role.")),
    404: (N_("There is no such page"), N_("Check the address, or search for the product or the task.")),
    500: (N_("Something went wrong on our side"), N_("The cause is in the server's log. Try again in a moment.")),
    503: (N_("The database cannot be reached"), N_("Nothing is lost. Try again in a moment.")),
}


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _show_refusal)
    app.register_error_handler(CSRFError, _csrf_failed)
    app.register_error_handler(OperationalError, _database_unavailable)
    app.register_error_handler(StoreUnavailable, _store_unavailable)
    app.register_error_handler(disk.DiskFull, _disk_full)
    app.register_error_handler(HTTPException, _http_error)
    app.add_template_global(is_disk_full)


def is_disk_full() -> bool:
    """Return whether to show the full-disk notice. The disk is checked too, since a full database records nothing."""
    with suppress(DBAPIError):
        if read(workers.waits_for_disk):
            return True
    return disk.is_full(site().settings.home)


def _show(status: int, title: str, text: str) -> ResponseReturnValue:
    if is_htmx():  # the page's script puts this text in its banner
        return f"{title}. {text}", status, {"Content-Type": "text/plain; charset=utf-8"}
    return render_template("failure.html", title=title, text=text), status


def _show_problem(status: int, problem: Problem) -> ResponseReturnValue:
    return _show(status, problem.title, f"{problem.message} {problem.remedy}")


def _show_refusal(refusal: Refusal) -> ResponseReturnValue:
    return _show_problem(410 if isinstance(refusal.problem.code, RetentionCode) else 409, refusal.problem)


def _csrf_failed(_error: CSRFError) -> ResponseReturnValue:
    response = make_response(_show(400, _("The form has expired"), _("Go back, reload the page and try again.")))
    response.headers["X-Form-Expired"] = "true"  # a form that saves itself then reloads, and keeps its edits
    return response


def _database_unavailable(error: OperationalError) -> ResponseReturnValue:
    log.error("the database failed: %s", error.orig)
    return _show(503, *map(_, _STATUS_TEXTS[503]))


def _store_unavailable(error: StoreUnavailable) -> ResponseReturnValue:
    log.error("%s", error)
    return _show(503, error.problem.title, _(_STATUS_TEXTS[503][1]))


def _disk_full(error: disk.DiskFull) -> ResponseReturnValue:
    log.error("%s", error)
    return _show_problem(503, error.problem)


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    if status == 413:
        # A chunked body states no length, and has been read as far as its limit.
        size = request.content_length or getattr(request.stream, "tell", int)()
        if request.mimetype == bounded_requests.MULTIPART and size > formats.MAX_BYTES:
            return _show_problem(status, FileCode.FILE_TOO_LARGE.error(limit=formats.MAX_BYTES >> 20))
        return _show_problem(status, LimitCode.FORM_TOO_LARGE.error())
    return _show(status, *map(_, _STATUS_TEXTS.get(status, _STATUS_TEXTS[400])))
