"""A SKU's pool of codes: importing, generating, listing, withdrawing and revealing them."""

import io
from typing import Any

from flask import flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import FileCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.stock import commands
from shelfgate.sources.stock import code_files, pools
from shelfgate.stock import queries as stock_queries
from shelfgate.stock.codes import CodeState
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, is_htmx, load_task, page_conn, site
from shelfgate.web.common.repeated_requests import shows_secret
from shelfgate.web.stock.skus import load_target, page, pool_context

views = Views("stock_codes", __name__, url_prefix="/stock/skus/<int:sku_id>/codes")


class CodesQuery(forms.PageQuery):
    state = forms.Lenient(CodeState)
    task = forms.Task()


class CodeFileForm(forms.PostForm):
    file = forms.File()
    token = forms.Strict(str)


class GenerateForm(forms.PostForm):
    count = forms.Number()
    prefix = forms.Strict(str.strip)
    token = forms.Strict(str)


class WithdrawForm(forms.PostForm):
    batch = forms.Strict(load_task)


@views.url_value_preprocessor
def keep_uploads_in_memory(_endpoint: str | None, _values: dict[str, Any] | None) -> None:
    """Keep uploaded codes off the disk, where Werkzeug would spool them unencrypted. Runs before the form is read."""
    request._get_file_stream = lambda *_args, **_options: io.BytesIO()  # type: ignore[method-assign]
    request.max_content_length = code_files.MAX_BYTES + (1 << 20)


@views.errorhandler(413)
def too_large(_error: Exception) -> ResponseReturnValue:
    problem = FileCode.FILE_TOO_LARGE.error(limit=code_files.MAX_BYTES >> 20)
    return render_template("failure.html", title=problem.title, text=f"{problem.message} {problem.remedy}"), 413


@views.get("", Permission.VIEW)
def index(sku_id: int) -> str:
    target, query = load_target(sku_id), CodesQuery()
    state, order = query.state.data or CodeState.UNUSED, query.task.data
    found = stock_queries.codes(page_conn(), sku_id, state, query.after.data, order.id if order else None)
    return render_template("stock/codes.html", target=target, state=state, page=found, order=order)


@views.get("/batches", Permission.VIEW)
def batches(sku_id: int) -> ResponseReturnValue:
    """Answer the panel's poll while codes are being added. Then reload the page, for its balance and ledger."""
    target = load_target(sku_id)
    found = pool_context(page_conn(), target)
    if is_htmx() and found["busy"]:
        return render_template("stock/_batches.html", target=target, **found)
    return go_to(url_for("stock_skus.show", sku_id=sku_id))


@views.post("/import", Permission.SUBMIT)
def import_file(sku_id: int) -> ResponseReturnValue:
    target, form = load_target(sku_id), CodeFileForm()
    with form.catch_refusal():
        code_files.start(site(), actor(), target, form.file.data.filename or "", form.file.data.stream, form.token.data)
        return go_to(url_for("stock_skus.show", sku_id=sku_id))
    return page(target, form.problem), 422


@views.post("/generate", Permission.SUBMIT)
def generate(sku_id: int) -> ResponseReturnValue:
    target, form = load_target(sku_id), GenerateForm()
    with form.catch_refusal():
        if form.count.data is None:
            raise commands.bad_quantity(form.count.text, 1, pools.MAX_GENERATED)
        pools.generate(site(), actor(), target, form.count.data, form.token.data, form.prefix.data)
        return go_to(url_for("stock_skus.show", sku_id=sku_id))
    return page(target, form.problem), 422


@views.post("/withdraw", Permission.SUBMIT)
def withdraw(sku_id: int) -> ResponseReturnValue:
    target, form = load_target(sku_id), WithdrawForm()
    with form.catch_refusal():
        task = pools.withdraw(site(), actor(), target, form.batch.data)
        flash(_("The unused codes are withdrawn.") if task.success_count else _("None of those codes is unused."))
        return go_to(url_for("stock_skus.show", sku_id=sku_id))
    return page(target, form.problem), 409


@views.post("/reveal", Permission.REVEAL_CODES)
@shows_secret
def reveal(sku_id: int) -> str:
    target, which = load_target(sku_id), forms.posted("number", forms.Strict(forms.positive_number))
    code = pools.reveal(site(), actor(), target, which)
    return render_template(
        "stock/_code.html" if is_htmx() else "stock/code.html", target=target, which=which, code=code
    )
