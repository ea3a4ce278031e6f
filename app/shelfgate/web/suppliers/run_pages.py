"""One run of a supplier, with its raw pages."""

import io

import orjson
from flask import abort, render_template, send_file
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from shelfgate.errors import Refusal, RetentionCode
from shelfgate.formats.containers.encoding import decode
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record, SupplierRow, SupplierRunRow, page_of
from shelfgate.infra.db.tables import sync_page
from shelfgate.sources.suppliers import health, json_body, pages, run_state, runs
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, is_htmx, page_conn, read, site, transact
from shelfgate.web.suppliers.overview import is_busy, load_supplier, redirect_to_run

views = Views("supplier_runs", __name__, url_prefix="/suppliers/<supplier_name>/runs/<int:run_id>")

_SHOWN_CHARACTERS = 40_000
_MAX_INDENTED_BYTES = 2 << 20


def _load_run(supplier_name: str, run_id: int) -> tuple[SupplierRow, SupplierRunRow]:
    supplier = load_supplier(supplier_name, run_id)
    if read(run_state.is_pruned, run_id):
        raise RetentionCode.RECORD_PRUNED.refusal()
    return supplier, read(run_state.find, supplier.id, run_id) or abort(404)


def _load_page(batch: SupplierRunRow, page_no: int) -> tuple[Record, bytes]:
    (page,) = read(pages.of_run, batch.id, page_no) or abort(404)
    return page, pages.body_of(site().blobs, page)


@views.get("", Permission.OPERATE)
def show(supplier_name: str, run_id: int) -> str:
    supplier, batch = _load_run(supplier_name, run_id)
    run, stored = health.run(page_conn(), batch.id), select(sync_page).where(sync_page.c.batch_id == batch.id)
    has_failed = batch.status == run_state.RunStatus.FAILED
    return render_template(
        "suppliers/_run.html" if is_htmx() else "suppliers/run.html",
        supplier=supplier,
        run=run,
        busy=is_busy(run),
        page=page_of(page_conn(), stored, sync_page.c.page_no, forms.cursor(), size=20),
        letters=run_state.dead_letter_ids(page_conn(), supplier, batch) if has_failed else [],
        questions=run_state.open_questions(supplier, batch),
        kept_days=pages.KEPT.days,
    )


@views.get("/pages/<int:page_no>", Permission.OPERATE)
def raw_page(supplier_name: str, run_id: int, page_no: int) -> str:
    supplier, batch = _load_run(supplier_name, run_id)
    page, body = _load_page(batch, page_no)
    text = _page_text(body)
    return render_template(
        "suppliers/page.html",
        supplier=supplier,
        run=batch,
        page=page,
        text=text and text[:_SHOWN_CHARACTERS],
        is_cut=len(text or "") > _SHOWN_CHARACTERS,
    )


def _page_text(body: bytes) -> str | None:
    """Return the start of a raw page as text, with JSON indented. Return None for a binary file."""
    if b"\0" in body[:4096]:
        return None
    try:
        if len(body) < _MAX_INDENTED_BYTES:
            body = orjson.dumps(json_body.parse(body), option=orjson.OPT_INDENT_2)
    except (Refusal, TypeError):
        pass  # a feed, which is shown as it is
    return decode(body[: 4 * _SHOWN_CHARACTERS + 4])


@views.get("/pages/<int:page_no>/download", Permission.OPERATE)
def download(supplier_name: str, run_id: int, page_no: int) -> ResponseReturnValue:
    supplier, batch = _load_run(supplier_name, run_id)
    body, name = _load_page(batch, page_no)[1], f"{supplier.name}-run-{run_id}-page-{page_no}"
    return send_file(io.BytesIO(body), "application/octet-stream", as_attachment=True, download_name=name)


@views.post("/replay", Permission.OPERATE)
def replay(supplier_name: str, run_id: int) -> ResponseReturnValue:
    supplier, batch = _load_run(supplier_name, run_id)
    page_no = forms.posted("page", forms.Number())
    return redirect_to_run(supplier, transact(runs.replay, supplier, actor(), batch, page_no))


@views.post("/retry", Permission.OPERATE)
def retry(supplier_name: str, run_id: int) -> ResponseReturnValue:
    supplier, batch = _load_run(supplier_name, run_id)
    return redirect_to_run(supplier, transact(runs.retry, supplier, batch, actor()))


@views.post("/cancel", Permission.OPERATE)
def cancel(supplier_name: str, run_id: int) -> ResponseReturnValue:
    supplier, batch = _load_run(supplier_name, run_id)
    transact(runs.cancel, supplier, actor(), batch)
    return redirect_to_run(supplier, batch)
