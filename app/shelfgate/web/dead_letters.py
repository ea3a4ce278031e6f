"""The dead letters that are open, and closing one."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate import deadletters
from shelfgate.accounts import Permission, audit
from shelfgate.db import tables
from shelfgate.deadletters import LetterStatus
from shelfgate.i18n import _
from shelfgate.web.access import actor, go_to, needs, number, site

views = Blueprint("dead_letters", __name__, url_prefix="/dead-letters")


@views.get("")
@needs(Permission.OPERATE)
def index() -> str:
    with site().db.read() as conn:
        return render_template(
            "deadletters/index.html", page=deadletters.listing(conn, deadletters.Filters(), number("after"))
        )


@views.post("/<int:letter_id>")
@needs(Permission.OPERATE)
def close(letter_id: int) -> ResponseReturnValue:
    status = LetterStatus.RESOLVED if request.form["outcome"] == "resolved" else LetterStatus.IGNORED

    def work(conn: Connection) -> None:
        if deadletters.close(conn, tables.dead_letter.c.id == letter_id, status):
            audit.record(conn, actor().name, "dead_letter.closed", letter=letter_id, status=status)

    site().db.transact(work)
    flash(_("The dead letter is closed."))
    return go_to(url_for(".index"))
