"""A product's history: comparing two versions, the author of each field, and rolling back."""

from dataclasses import dataclass

from flask import abort, render_template
from flask.typing import ResponseReturnValue

from shelfgate import catalog, stock as inventory
from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.history import rollback
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import Record, fetch_in, tables
from shelfgate.model.patch import fields_of
from shelfgate.pipeline.plan.edit_rows import preview_edit
from shelfgate.web.common import diffs, forms, labels, template_helpers
from shelfgate.web.common.access import Views, actor, go_to_task, load_product, page_conn, read, site

views = Views("history", __name__, url_prefix="/products/<int:spu_id>")

_LISTED_VERSIONS = 200  # with more, the versions to compare are typed rather than picked


@dataclass(frozen=True)
class FieldAuthor:
    label: str
    text: str
    entry: Record


class CompareQuery(forms.QueryForm):
    left = forms.Number(name="from")
    right = forms.Number(name="to")


class RollbackForm(forms.PostForm):
    seen = forms.Strict(forms.positive_number)
    token = forms.Lenient(str)


@views.get("/compare", Permission.VIEW)
def compare(spu_id: int) -> str:
    live, query = load_product(spu_id), CompareQuery()
    right = _version(live, query.right.data or live.version)
    left = _version(live, query.left.data or catalog.previous_version(page_conn(), spu_id, right) or right)
    documents = catalog.documents(page_conn(), [(spu_id, left), (spu_id, right)])
    listed = authorship.versions(page_conn(), spu_id, _LISTED_VERSIONS + 1)
    listed = listed if len(listed) <= _LISTED_VERSIONS else []
    newest = catalog.history(page_conn(), spu_id, max(left, right) + 1).rows
    return render_template(
        "history/compare.html",
        live=live,
        left=left,
        right=right,
        choices=[
            (row.version, f"{row.version} · {row.author} · {template_helpers.moment(row.created_at)}") for row in listed
        ],
        between=[entry for entry in newest if entry.version > min(left, right)],
        same=documents[spu_id, left] == documents[spu_id, right],
        sections=diffs.sections(documents[spu_id, left], documents[spu_id, right]),
    )


@views.get("/authors", Permission.VIEW)
def authors(spu_id: int) -> str:
    live = load_product(spu_id)
    product = live.product
    writers = authorship.last_writers(page_conn(), live)
    stock = inventory.balances(page_conn(), (sku.id for sku in product.skus))
    counted_by = inventory.last_counted_by(page_conn(), stock)
    counters = {
        row.id: row for row in fetch_in(page_conn(), tables.task.select(), tables.task.c.id, counted_by.values())
    }
    parts = {None: fields_of(product)} | {sku.id: fields_of(sku) for sku in product.skus}
    blamed: dict[int | None, list[FieldAuthor]] = {sku_id: [] for sku_id in parts}
    for (sku_id, name), entry in writers.items():
        fields = parts[sku_id]
        text = diffs.value_text(name, fields.get(name), fields.get("currency"))
        blamed[sku_id].append(FieldAuthor(labels.word(name, "field"), text, entry))
    return render_template(
        "history/authors.html",
        live=live,
        parts=[(None, _("Product")), *((sku.id, sku.label or _("SKU")) for sku in product.skus)],
        blamed=blamed,
        counts={sku_id: (stock[sku_id].on_hand, counters[task_id]) for sku_id, task_id in counted_by.items()},
    )


@views.get("/versions/<int:version>/rollback", Permission.SUBMIT)
def preview_rollback(spu_id: int, version: int) -> str:
    live = load_product(spu_id)
    edit = rollback.edit_for(site(), live, _version(live, version), live.version)
    merchant = read(merchants.get, live.merchant_id)
    lost = [entry for entry in read(catalog.history, spu_id).rows if entry.version > version]
    then = read(catalog.documents, [(spu_id, version)])[spu_id, version]
    plan = preview_edit(site(), merchant, edit, live.product.category)
    return render_template(
        "history/rollback.html",
        live=live,
        version=version,
        lost=lost,
        patch=plan.patch,
        added=[sku for sku in live.product.skus if sku.id in edit.patch.skus and not then.sku(sku.id)],
        errors=plan.items[0].row.errors,
        sections=diffs.sections(live.product, plan.after) if plan.after else [],
    )


@views.post("/versions/<int:version>/rollback", Permission.SUBMIT)
def roll_back(spu_id: int, version: int) -> ResponseReturnValue:
    live, form = load_product(spu_id), RollbackForm()
    seen = _version(live, form.seen.data)
    return go_to_task(rollback.submit(site(), actor(), live, _version(live, version), seen=seen, token=form.token.data))


def _version(live: PublishedProduct, version: int) -> int:
    return version if read(catalog.has_version, live, version) else abort(404)
