"""Comments on a change, by reviewers and by whoever may submit for its merchant."""

from flask import abort, flash, url_for
from flask.typing import ResponseReturnValue

from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.changes import change_requests, notes
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, load_task, read, transact
from shelfgate.web.review.review_forms import QueueQuery

views = Views("comments", __name__)


@views.post("/review/<task_id>/<int:item_no>/comments", Permission.REVIEW)
def as_reviewer(task_id: str, item_no: int) -> ResponseReturnValue:
    _add(task_id, item_no)
    filters = QueueQuery().filters()
    return go_to(url_for("review.show", task_id=task_id, item_no=item_no, _anchor="comments", **filters))


@views.post("/tasks/<task_id>/rows/<int:item_no>/comments", Permission.SUBMIT)
def as_sender(task_id: str, item_no: int) -> ResponseReturnValue:
    _add(task_id, item_no)
    return go_to(url_for("rows.show", task_id=task_id, item_no=item_no, _anchor="comments"))


def _add(task_id: str, item_no: int) -> None:
    task = load_task(task_id)
    change = read(change_requests.find, task.id, item_no) or abort(404)
    transact(notes.comment, actor(), task, change, forms.posted("comment", forms.Text()))
    flash(_("Your comment is added."))
