"""A merchant's pools that wait after a restore: striking the codes that were handed out since, and confirming."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.db.tables import sku
from shelfgate.sources.stock import pool_confirmation, struck_codes
from shelfgate.sources.stock.struck_codes import StrikeReport
from shelfgate.stock import pool_holds
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, site
from shelfgate.web.stock.codes import keep_uploads_in_memory, too_large

views = Blueprint("waiting_pools", __name__, url_prefix="/stock/waiting-pools")
views.url_value_preprocessor(keep_uploads_in_memory)
views.register_error_handler(413, too_large)


@views.get("")
@needs(Permission.VIEW)
def index() -> str:
    return _page(merchant_chosen(request.args.get("merchant")))


@views.post("/strike")
@needs(Permission.SUBMIT)
def strike() -> ResponseReturnValue:
    owner = _merchant()
    try:
        report = struck_codes.strike_file(site(), actor(), owner.id, request.files["file"].stream)
    except Refusal as refusal:
        return _page(owner, problem=refusal.problem), 422
    return _page(owner, report=report)


@views.post("/confirm")
@needs(Permission.SUBMIT)
def confirm() -> ResponseReturnValue:
    owner, sku_ids = _merchant(), None if "all" in request.form else request.form.getlist("sku_id", type=int)
    confirmed = pool_confirmation.confirm(site(), actor(), owner.id, sku_ids)
    flash(_("Pools that hand out codes again: %(count)s.", count=f"{len(confirmed):,}"))
    return go_to(url_for(".index", merchant=owner.code))


def _merchant() -> MerchantRow:
    if (found := merchant_chosen(request.values.get("merchant"))) is None:
        raise ActionCode.MERCHANT_NEEDED.refusal("merchant")
    return found


def _page(owner: MerchantRow | None, problem: Problem | None = None, report: StrikeReport | None = None) -> str:
    with site().db.read() as conn:
        return render_template(
            "stock/waiting_pools.html",
            merchant=owner,
            pools=pool_holds.listing(conn, sku.c.merchant_id == owner.id) if owner else [],
            waiting_pools=[] if owner else pool_holds.counts_by_merchant(conn, actor().sees(sku.c.merchant_id)),
            problem=problem,
            report=report,
        )
