"""Adding a supplier and changing it. Only admins set addresses and credentials."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate import formats
from shelfgate.catalog.categories import current_templates
from shelfgate.errors import FormCode, Problem, Refusal
from shelfgate.formats.fields import ADJUSTMENTS
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db.rows import SupplierRow
from shelfgate.pipeline.raw_rows import file_context
from shelfgate.sources.suppliers import batches, health, registry, removal
from shelfgate.sources.suppliers.setup import Connector, invalid
from shelfgate.sources.suppliers.trial import Trial, try_out
from shelfgate.web.common import diffs, form_versions
from shelfgate.web.common.access import actor, console_link, go_to, is_htmx, merchant_chosen, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues
from shelfgate.web.common.repeated_requests import shows_secret
from shelfgate.web.suppliers import form
from shelfgate.web.suppliers.overview import supplier_named

views = Blueprint("supplier_setup", __name__, url_prefix="/admin/suppliers")


@views.route("/new", methods=["GET", "POST"])
@views.route("/named/<supplier_name>", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(supplier_name: str | None = None) -> ResponseReturnValue:
    supplier = supplier_named(supplier_name) if supplier_name else None
    chosen = request.args.get("connector", type=Connector)
    if supplier is None and chosen is None:
        return render_template("suppliers/choose.html")
    before = registry.setup_of(supplier) if supplier else form.first_setup(chosen or Connector.API)
    with site().db.read() as conn:
        asked = batches.open_questions(supplier, health.latest_sweep(conn, supplier.id)) if supplier else []
    if request.method == "GET":
        return _page(supplier, before.connector, form.values_of(before), questions=asked)
    values = form.typed_values(request.form, before)
    try:
        setup, typed = form.read(values, before.connector), request.form.get("credential", "")
        if request.form.get("action") != "save":
            setup, credential = registry.with_credential(site(), setup, typed, supplier)
            with site().db.read() as conn:
                context = registry.context_for(site(), conn, _merchant_id(supplier), setup)
            trial = try_out(site(), setup, credential, context)
            later = [] if trial.is_whole else [one for one in asked if not form.is_answered(one, setup)]
            return _page(supplier, before.connector, form.values_of(trial.setup), trial, trial.questions or later)
        merchant_id, trusted = _merchant_id(supplier), "trusted" in request.form

        def save(conn: Connection) -> SupplierRow:
            if supplier is None:
                name = request.form.get("name", "")
                return registry.add(site(), conn, actor(), name, merchant_id, setup, typed, trusted=trusted)
            form_versions.check(conn, "supplier", lambda: _version_fields(registry.locked(conn, supplier)))
            registry.change(site(), conn, actor(), supplier, setup, typed, trusted=trusted)
            return supplier

        request.form = form.with_line_inputs(request.form, values["lines"])
        saved = site().db.transact(save)
    except Refusal as refusal:
        if refusal.problem.code is FormCode.FORM_STALE:
            values = form.typed_values(request.form, before) | {"lines": form.merged_lines(request.form)}
        # htmx shows no answer that has an error's status.
        return _page(supplier, before.connector, values, problem=refusal.problem), 200 if is_htmx() else 422
    flash(_("The supplier is saved."))
    return go_to(url_for("suppliers.show", supplier_name=saved.name))


@views.route("/named/<supplier_name>/remove", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def remove(supplier_name: str) -> ResponseReturnValue:
    supplier = supplier_named(supplier_name)
    if request.method == "GET":
        with site().db.read() as conn:
            return render_template("suppliers/remove.html", supplier=supplier, effects=removal.effects(conn, supplier))
    removal.remove(site(), actor(), supplier)
    flash(_("“%(name)s” is removed. Its products stay as they are.", name=supplier.name))
    return go_to(url_for("suppliers.index"))


def _version_fields(supplier: SupplierRow) -> StoredValues:
    digest = ""
    with suppress(Refusal):  # after the loss of the data key, this form is where a credential is entered again
        if credential := registry.credential_of(site(), supplier):
            digest = site().vault().digest(credential.encode(), "credential version").hex()[:16]
    return form.version_fields(registry.setup_of(supplier), request.form) | {
        "trusted": StoredValue(_("Trusted"), supplier.trusted),
        "credential": StoredValue(_("Credential"), digest, is_secret=True),
    }


def _merchant_id(supplier: SupplierRow | None) -> int:
    if supplier:
        return int(supplier.merchant_id)
    if merchant := merchant_chosen(request.form.get("merchant")):
        return int(merchant.id)
    raise invalid("merchant", _("Choose the merchant whose catalog it supplies."))


def _page(
    supplier: SupplierRow | None,
    connector: Connector,
    values: dict[str, Any],
    trial: Trial | None = None,
    questions: Sequence[formats.Question] = (),
    problem: Problem | None = None,
) -> str:
    with site().db.read() as conn:
        fields = formats.field_choices(file_context(site(), conn, values["category"], None))
        left_out = (formats.AUTO,) if connector == Connector.FEED else (formats.AUTO, formats.IGNORE, *ADJUSTMENTS)
        return render_template(
            "suppliers/_form.html" if is_htmx() else "suppliers/edit.html",
            supplier=supplier,
            connector=connector,
            values=values,
            trial=trial,
            questions=questions,
            problem=problem,
            merchants=merchants.visible_to(conn, actor()),
            categories=current_templates(conn).values(),
            fields=[(name, label) for name, label in fields if name not in left_out],
            labels=form.LABELS,
            version_fields=_version_fields(supplier) if supplier else {},
            source_values=diffs.source_values,
        )


@views.post("/named/<supplier_name>/push")
@needs(Permission.ADMINISTER)
@shows_secret
def push_secret(supplier_name: str) -> ResponseReturnValue:
    supplier = supplier_named(supplier_name)
    if "end" in request.form:
        site().db.transact(lambda conn: registry.end_push(conn, actor(), supplier))
        flash(_("Pushes are no longer accepted."))
        return go_to(url_for("suppliers.show", supplier_name=supplier.name))
    secret = site().db.transact(lambda conn: registry.new_push_secret(site(), conn, actor(), supplier))
    address = console_link(url_for("supplier_push.receive", supplier_name=supplier.name))
    return render_template("suppliers/secret.html", supplier=supplier, secret=secret, address=address)
