"""What waits for this user, and since when."""

from flask import Blueprint, render_template
from sqlalchemy import ColumnElement, true

from shelfgate.accounts import Permission, merchants
from shelfgate.db import Record, tables
from shelfgate.supply import listings, notes
from shelfgate.supply.statuses import TaskStatus
from shelfgate.web.access import actor, needs, site

views = Blueprint("home", __name__)

_WITH_FAILURES_TO_FIX = (TaskStatus.REVIEWING, TaskStatus.PARTIAL_FAILED, TaskStatus.FAILED, TaskStatus.REJECTED)


@views.get("/")
@needs(Permission.VIEW)
def show() -> str:
    user, task = actor(), tables.task.c
    own = task.operator_id == user.name
    with site().db.read() as conn:

        def waiting(permission: Permission, *conditions: ColumnElement[bool]) -> list[Record]:
            return listings.tasks(conn, user, *conditions, size=6).rows if user.can(permission) else []

        return render_template(
            "home.html",
            to_review=waiting(
                Permission.REVIEW, task.status == TaskStatus.REVIEWING, true() if user.is_admin else ~own
            ),
            to_confirm=waiting(Permission.SUBMIT, task.status == TaskStatus.DRAFT, own),
            to_fix=waiting(Permission.SUBMIT, task.status.in_(_WITH_FAILURES_TO_FIX), task.failed_count > 0),
            notes=notes.news_for(conn, user),
            recent=waiting(Permission.VIEW),
            has_merchants=bool(merchants.visible_to(conn, user)),
        )
