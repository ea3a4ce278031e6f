"""Administering fulfilment and refund templates."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.catalog.categories import rule_templates
from shelfgate.catalog.categories.list_entries import checked_code, checked_countries
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.accounts.merchants import checked_currency
from shelfgate.infra.db import Record
from shelfgate.web.categories import labels as category_labels
from shelfgate.web.categories.form_parser import Inputs
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

views = Blueprint("rule_templates", __name__, url_prefix="/master-data/<any(fulfilment, refund):rule_kind>")
views.context_processor(lambda: {"choices": category_labels.CHOICES})

_LABELS = {
    "name": N_("Name"),
    "method": N_("How the buyer gets it"),
    "fee": N_("Fee"),
    "handling_least": N_("Handling days, least"),
    "handling_most": N_("Handling days, most"),
    "transit_least": N_("Transit days, least"),
    "transit_most": N_("Transit days, most"),
    "policy": N_("Refund"),
    "days": N_("Days"),
    "free_returns": N_("Who pays for a return"),
}


@views.get("")
@needs(Permission.ADMINISTER)
def index(rule_kind: str) -> str:
    with site().db.read() as conn:
        return render_template(
            "categories/master/rules.html", kind=rule_kind, rows=rule_templates.of_kind(conn, rule_kind)
        )


@views.route("/edit", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(rule_kind: str) -> ResponseReturnValue:
    """The template that `code` names in the address, or a new one."""
    with site().db.read() as conn:
        stored = (
            (rule_templates.find(conn, rule_kind, request.args["code"]) or abort(404))
            if "code" in request.args
            else None
        )
    fields = _fields(stored) if stored else {}
    page = partial(
        render_template, "categories/master/rule.html", kind=rule_kind, stored=stored, fields=fields, labels=_LABELS
    )
    if request.method == "GET":
        return page(typed=_texts(stored), problems=[])
    problems = list[Problem]()
    name, rule = _read(rule_kind, stored, problems)
    try:
        if rule:
            site().db.transact(lambda conn: _save(conn, rule_kind, name, rule, is_new=stored is None))
            flash(_("The template is saved."))
            return go_to(url_for(".index", rule_kind=rule_kind))
    except Refusal as refusal:
        problems.append(refusal.problem)
    return page(typed=request.form, problems=problems), 422


@views.post("/remove")
@needs(Permission.ADMINISTER)
def remove(rule_kind: str) -> ResponseReturnValue:
    site().db.transact(lambda conn: rule_templates.remove(conn, actor(), rule_kind, request.form["code"]))
    flash(_("The template is removed. Products keep their copy of it."))
    return go_to(url_for(".index", rule_kind=rule_kind))


def _save(conn: Connection, kind: str, name: str, rule: rule_templates.Rule, *, is_new: bool) -> None:
    def latest() -> Record:
        return rule_templates.find(conn, kind, rule.code) or abort(404)

    if not is_new:
        form_versions.check(conn, "rule", lambda: _fields(latest()))
    rule_templates.save(conn, actor(), kind, name, rule, 0 if is_new else latest().revision)


def _fields(stored: Record) -> StoredValues:
    texts, labels = _texts(stored), _LABELS | {"currency": N_("Currency"), "countries": N_("Countries")}
    return {
        name: StoredValue(
            _(label), texts.get(name), {value: _(word) for value, word in category_labels.CHOICES.get(name, {}).items()}
        )
        for name, label in labels.items()
    }


def _read(kind: str, stored: Record | None, problems: list[Problem]) -> tuple[str, rule_templates.Rule | None]:
    typed = Inputs(request.form, _LABELS, problems)
    name = typed.text("name", required=True)
    values: dict[str, Any] = {
        "code": stored.code if stored else typed.checked("code", checked_code),
        "countries": typed.checked("countries", partial(checked_countries, "countries", _("Countries"))),
    }
    if kind == "fulfilment":
        values["method"] = typed.choice("method", category_labels.CHOICES["method"])
        if values["method"] == "shipping":
            values |= {"fee": typed.number("fee"), "currency": typed.checked("currency", checked_currency)}
            values |= {f"{span}_days": _days(typed, span) for span in ("handling", "transit")}
    else:
        values["policy"] = typed.choice("policy", category_labels.CHOICES["policy"])
        if values["policy"] == "window":
            values["days"] = typed.whole("days", 1, 3650, required=True)
        if values["policy"] != "none" and (payer := typed.choice("free_returns", ("yes", "no"), required=False)):
            values["free_returns"] = payer == "yes"
    return name, None if problems else rule_templates.TYPES[kind].model_validate(values)


def _days(typed: Inputs, span: str) -> tuple[int, int] | None:
    least = typed.whole(f"{span}_least", 0, 365)
    most = typed.whole(f"{span}_most", least or 0, 365, required=least is not None)
    return None if most is None else (most if least is None else least, most)


def _texts(stored: Record | None) -> Mapping[str, str]:
    if stored is None:
        return {}
    values = {"name": stored.name} | stored.definition
    values["countries"] = ", ".join(values.get("countries", ()))
    values["free_returns"] = {True: "yes", False: "no", None: ""}[values.get("free_returns")]
    for span in ("handling", "transit"):
        values[f"{span}_least"], values[f"{span}_most"] = values.get(f"{span}_days", ("", ""))
    return {name: str(value) for name, value in values.items()}
