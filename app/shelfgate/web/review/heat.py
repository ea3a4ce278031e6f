"""Product heat: the hottest products, and uploading a sheet of it."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from shelfgate.errors import ActionCode, FileCode, Refusal
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.pipeline import heat, risk
from shelfgate.sources.sheets.heat import import_heat
from shelfgate.web.common.access import actor, merchant_chosen, needs, site

views = Blueprint("heat", __name__, url_prefix="/heat")

MAX_MB = 5  # it is read within the request; the command takes larger files


@views.route("", methods=["GET", "POST"])
@needs(Permission.OPERATE)
def index() -> ResponseReturnValue:
    report = problem = None
    if request.method == "POST":
        try:
            report = _import()
        except Refusal as refusal:
            problem = refusal.problem
    with site().db.read() as conn:
        page = render_template(
            "review/heat.html",
            merchants=merchants.visible_to(conn, actor()),
            hottest=heat.hottest(conn),
            policy=risk.current_policy(conn),
            max_mb=MAX_MB,
            report=report,
            problem=problem,
        )
    return page, 422 if problem else 200


def _import() -> heat.Report:
    merchant, file = merchant_chosen(request.form.get("merchant")), request.files.get("file")
    if not merchant:
        raise ActionCode.MERCHANT_NEEDED.refusal("merchant")
    if not file:
        raise ActionCode.FILE_NEEDED.refusal("file")
    with site().scratch() as folder:
        file.save(folder / "heat")
        if (folder / "heat").stat().st_size > MAX_MB << 20:
            raise FileCode.FILE_TOO_LARGE.refusal("file", limit=MAX_MB)
        return import_heat(site(), actor(), merchant, folder / "heat")
