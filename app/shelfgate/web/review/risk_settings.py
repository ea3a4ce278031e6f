"""The weights and thresholds of risk."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.risk.policy import SETTINGS, SWITCHES, RiskPolicy, current_policy, read_policy, save_policy
from shelfgate.pipeline.risk.score import smallest_held_move
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

views = Blueprint("risk_settings", __name__, url_prefix="/admin/risk")


@views.route("", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit() -> ResponseReturnValue:
    problem = None
    if request.method == "POST":
        try:
            site().db.transact(_save)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The settings are saved. Changes that wait already go on waiting."))
            return go_to(url_for(".edit"))
    with site().db.read() as conn:
        policy = current_policy(conn)
    page = render_template(
        "review/risk.html",
        policy=policy,
        fields=_fields(policy),
        defaults=RiskPolicy(),
        settings=SETTINGS,
        switches=SWITCHES,
        held_move=smallest_held_move(policy),
        problem=problem,
    )
    return page, 422 if problem else 200


def _save(conn: Connection) -> None:
    form_versions.check(conn, "risk", lambda: _fields(current_policy(conn)))
    save_policy(conn, actor(), RiskPolicy() if "reset" in request.form else read_policy(request.form))


def _fields(policy: RiskPolicy) -> StoredValues:
    return {name: StoredValue(_(SETTINGS[name].label), value) for name, value in policy._asdict().items()}
