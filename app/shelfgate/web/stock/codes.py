"""A SKU's pool of codes: filling it, following that, listing its codes and revealing one."""

import io
from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import FileCode, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.stock import commands
from shelfgate.sources.stock import code_files, pools
from shelfgate.stock import queries as stock_queries
from shelfgate.stock.codes import CodeState
from shelfgate.web.common.access import actor, go_to, is_htmx, needs, number, site, task_named
from shelfgate.web.common.repeated_requests import shows_secret
from shelfgate.web.stock.skus import page, pool, target_numbered

views = Blueprint("stock_codes", __name__, url_prefix="/stock/skus/<int:sku_id>/codes")


@views.url_value_preprocessor
def keep_uploads_in_memory(_endpoint: str | None, _values: dict[str, Any] | None) -> None:
    """Before anything reads the form: Werkzeug would spool a large file to disk, in the clear."""
    request._get_file_stream = lambda *_args, **_options: io.BytesIO()  # type: ignore[method-assign]
    request.max_content_length = code_files.MAX_BYTES + (1 << 20)


@views.errorhandler(413)
def too_large(_error: Exception) -> ResponseReturnValue:
    problem = FileCode.FILE_TOO_LARGE.error(limit=code_files.MAX_BYTES >> 20)
    return render_template("failure.html", title=problem.title, text=f"{problem.message} {problem.remedy}"), 413


@views.get("")
@needs(Permission.VIEW)
def index(sku_id: int) -> str:
    target, asked = target_numbered(sku_id), request.args.get("state", "")
    state = CodeState(asked) if asked in tuple(CodeState) else CodeState.UNUSED
    order = task_named(request.args["task"]) if request.args.get("task") else None
    with site().db.read() as conn:
        found = stock_queries.codes(conn, sku_id, state, number("after"), order.id if order else None)
    return render_template("stock/codes.html", target=target, state=state, page=found, order=order)


@views.get("/batches")
@needs(Permission.VIEW)
def batches(sku_id: int) -> ResponseReturnValue:
    """The panel asks while codes are being added. Then the whole page is due, for its balance and its ledger."""
    target = target_numbered(sku_id)
    with site().db.read() as conn:
        found = pool(conn, target)
    if is_htmx() and found["busy"]:
        return render_template("stock/_batches.html", target=target, **found)
    return go_to(url_for("stock_skus.show", sku_id=sku_id))


@views.post("/import")
@needs(Permission.SUBMIT)
def import_file(sku_id: int) -> ResponseReturnValue:
    target, file = target_numbered(sku_id), request.files["file"]
    try:
        code_files.start(site(), actor(), target, file.filename or "", file.stream, request.form["token"])
    except Refusal as refusal:
        return page(target, refusal.problem), 422
    return go_to(url_for("stock_skus.show", sku_id=sku_id))


@views.post("/generate")
@needs(Permission.SUBMIT)
def generate(sku_id: int) -> ResponseReturnValue:
    target, form = target_numbered(sku_id), request.form
    try:
        if (count := number("count")) is None:
            raise commands.bad_quantity(form["count"], 1, pools.MAX_GENERATED)
        pools.generate(site(), actor(), target, count, form["token"], form["prefix"].strip())
    except Refusal as refusal:
        return page(target, refusal.problem), 422
    return go_to(url_for("stock_skus.show", sku_id=sku_id))


@views.post("/withdraw")
@needs(Permission.SUBMIT)
def withdraw(sku_id: int) -> ResponseReturnValue:
    target = target_numbered(sku_id)
    try:
        task = pools.withdraw(site(), actor(), target, task_named(request.form["batch"]))
    except Refusal as refusal:
        return page(target, refusal.problem), 409
    flash(_("The unused codes are withdrawn.") if task.success_count else _("None of those codes is unused."))
    return go_to(url_for("stock_skus.show", sku_id=sku_id))


@views.post("/reveal")
@needs(Permission.REVEAL_CODES)
@shows_secret
def reveal(sku_id: int) -> str:
    target, which = target_numbered(sku_id), number("number") or abort(400)
    code = pools.reveal(site(), actor(), target, which)
    return render_template(
        "stock/_code.html" if is_htmx() else "stock/code.html", target=target, which=which, code=code
    )
