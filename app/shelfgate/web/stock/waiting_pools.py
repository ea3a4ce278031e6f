"""Code pools that are on hold after a restore: striking the codes handed out since the backup, and confirming."""

from flask import flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import Problem
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import MerchantRow
from shelfgate.infra.db.tables import sku
from shelfgate.sources.stock import pool_confirmation, struck_codes
from shelfgate.sources.stock.struck_codes import StrikeReport
from shelfgate.stock import pool_holds
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, page_conn, site
from shelfgate.web.stock.codes import keep_uploads_in_memory, too_large

views = Views("waiting_pools", __name__, url_prefix="/stock/waiting-pools")
views.url_value_preprocessor(keep_uploads_in_memory)
views.register_error_handler(413, too_large)


class StrikeForm(forms.PostForm):
    file = forms.File()


class ConfirmForm(forms.PostForm):
    all = forms.Flag()
    sku_id = forms.Multiple(forms.whole_number)


@views.get("", Permission.VIEW)
def index() -> str:
    return _page(forms.MerchantFilter().merchant.data)


@views.post("/strike", Permission.SUBMIT)
def strike() -> ResponseReturnValue:
    owner, form = forms.MerchantFilter().required(), StrikeForm()
    with form.catch_refusal():
        return _page(owner, report=struck_codes.strike_file(site(), actor(), owner.id, form.file.data.stream))
    return _page(owner, problem=form.problem), 422


@views.post("/confirm", Permission.SUBMIT)
def confirm() -> ResponseReturnValue:
    owner, form = forms.MerchantFilter().required(), ConfirmForm()
    confirmed = pool_confirmation.confirm(site(), actor(), owner.id, None if form.all.data else form.sku_id.data)
    flash(_("Pools that hand out codes again: %(count)s.", count=f"{len(confirmed):,}"))
    return go_to(url_for(".index", merchant=owner.code))


def _page(owner: MerchantRow | None, problem: Problem | None = None, report: StrikeReport | None = None) -> str:
    return render_template(
        "stock/waiting_pools.html",
        merchant=owner,
        pools=pool_holds.listing(page_conn(), sku.c.merchant_id == owner.id) if owner else [],
        waiting_pools=[] if owner else pool_holds.counts_by_merchant(page_conn(), actor().sees(sku.c.merchant_id)),
        problem=problem,
        report=report,
    )
