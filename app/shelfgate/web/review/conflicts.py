"""A task's version conflicts, and the three-way page that resolves one."""

from typing import NamedTuple

from flask import abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate import catalog
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.model.merge import Conflict
from shelfgate.model.source import UNCOUNTED
from shelfgate.pipeline import items
from shelfgate.review.conflicts import queries as conflict_queries, resolution
from shelfgate.review.conflicts.queries import VersionConflict
from shelfgate.review.conflicts.three_way import STOCK, Clash
from shelfgate.web.common import diffs, forms, labels
from shelfgate.web.common.access import Views, actor, go_to, load_task, page_conn, site

views = Views("conflicts", __name__, url_prefix="/tasks/<task_id>/conflicts")


class Choice(NamedTuple):
    name: str
    title: str
    rows: list[tuple[diffs.Row, diffs.Row]]  # for each field: base against live, and base against proposed


class ResolutionForm(forms.PostForm):
    """Besides `seen`, the form has a radio group for each clash, under the clash's name."""

    seen = forms.Text()


@views.get("", Permission.VIEW)
def index(task_id: str) -> str:
    task = load_task(task_id)
    page = conflict_queries.of_task(page_conn(), task.id, forms.cursor())
    problems = items.problems(page_conn(), task.id, (item.item_no for item in page.rows))
    return render_template("review/conflicts/index.html", task=task, page=page, problems=problems)


@views.get("/<int:item_no>", Permission.VIEW)
def show(task_id: str, item_no: int) -> str:
    return _page(conflict_queries.find(site(), load_task(task_id), item_no) or abort(404), ResolutionForm())


@views.post("/<int:item_no>", Permission.SUBMIT)
def resolve(task_id: str, item_no: int) -> ResponseReturnValue:
    case = conflict_queries.find(site(), load_task(task_id), item_no) or abort(404)
    form = ResolutionForm()
    with form.catch_refusal():
        edit = resolution.resolve(site(), actor(), case, form.inputs, form.seen.data)
        flash(_("The conflict is resolved, and sent as this edit.") if edit else _("The live product stays as it is."))
        return go_to(url_for("tasks.show", task_id=edit.public_id if edit else task_id))
    return _page(case, form), 409


def _page(case: VersionConflict, form: ResolutionForm) -> str:
    history = catalog.history(page_conn(), case.live.id).rows
    return render_template(
        "review/conflicts/show.html",
        task=case.task,
        case=case,
        resolution=conflict_queries.resolution_of(site(), case),
        choices=[_choice(case, clash) for clash in case.comparison.clashes],
        rest=_other_changes(case),
        since=[row for row in history if row.version > (case.proposal.base_version or 0)][:8],
        form=form,
        problem=form.problem,
    )


def _title(case: VersionConflict, sku_id: int | None) -> str:
    if sku_id is None:
        return _("Product")
    sku = case.live.product.sku(sku_id)
    return (sku.label or _("SKU")) if sku else _("New variant")


def _choice(case: VersionConflict, clash: Clash) -> Choice:
    base, live = (
        sku.currency if product and (sku := product.sku(clash.sku_id or 0)) else None
        for product in (case.proposal.base, case.live.product)
    )
    proposed = next((conflict.proposed for conflict in clash.fields if conflict.field == "currency"), live)

    def row(conflict: Conflict, currency: str | None, value: object) -> diffs.Row:
        name = conflict.field
        before = {"currency": base, name: _value(name, conflict.base)}
        return diffs.field_row(name, before, {"currency": currency, name: _value(name, value)})

    rows = [(row(field, live, field.live), row(field, proposed, field.proposed)) for field in clash.fields]
    return Choice(clash.name, _title(case, clash.sku_id), rows)


def _other_changes(case: VersionConflict) -> list[tuple[str, str, str]]:
    """Return the title, field label and value of each change that is in no conflict."""
    counts = ((sku_id, STOCK, _value(STOCK, count)) for sku_id, count in case.comparison.counts.items())
    currencies = {sku.id: sku.currency for sku in case.live.product.skus}
    currencies |= {n: fields["currency"] for n, fields in case.comparison.rest.skus.items() if "currency" in fields}
    return [
        (
            _title(case, sku_id),
            labels.word(name, "field"),
            diffs.value_text(name, value, currencies.get(sku_id or 0)) or _("(cleared)"),
        )
        for sku_id, name, value in (*case.comparison.rest.entries(), *counts)
    ]


def _value(name: str, value: object) -> object:
    return _("Not counted") if name == STOCK and value == UNCOUNTED else value
