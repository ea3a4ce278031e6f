"""Administering fulfilment and refund templates."""

from typing import Any

from flask import abort, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.catalog.categories import rule_templates
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record
from shelfgate.web.categories import labels as category_labels
from shelfgate.web.categories.lists import ListQuery
from shelfgate.web.categories.rule_forms import RULE_FORMS
from shelfgate.web.common import form_versions, forms
from shelfgate.web.common.access import Views, actor, go_to, page_conn, read, transact

views = Views("rule_templates", __name__, url_prefix="/master-data/<any(fulfilment, refund):rule_kind>")
views.context_processor(lambda: {"choices": category_labels.CHOICES})


@views.get("", Permission.ADMINISTER)
def index(rule_kind: str) -> str:
    rows = rule_templates.of_kind(page_conn(), rule_kind)
    return render_template("categories/master/rules.html", kind=rule_kind, rows=rows)


@views.form("/edit", Permission.ADMINISTER)
def edit(rule_kind: str) -> ResponseReturnValue:
    """Edit the template that the query's `code` names, or add one."""
    code, form_class = ListQuery().code.data, RULE_FORMS[rule_kind]
    stored = None if code is None else read(rule_templates.find, rule_kind, code) or abort(404)
    form = form_class(**_texts(stored) if stored else {})

    def save(conn: Connection) -> None:
        def latest() -> Record:
            return rule_templates.find(conn, rule_kind, rule.code) or abort(404)

        rule = rule_templates.TYPES[rule_kind].model_validate(form.definition())
        if stored:
            form_versions.check(conn, "rule", lambda: form_class.stored(**_texts(latest())))
        rule_templates.save(conn, actor(), rule_kind, form.name.data or "", rule, latest().revision if stored else 0)

    if form.commit(save):
        return go_to(url_for(".index", rule_kind=rule_kind), _("The template is saved."))
    return form.render("categories/master/rule.html", kind=rule_kind, stored=stored)


@views.post("/remove", Permission.ADMINISTER)
def remove(rule_kind: str) -> ResponseReturnValue:
    transact(rule_templates.remove, actor(), rule_kind, forms.posted("code", forms.Strict(str)))
    return go_to(url_for(".index", rule_kind=rule_kind), _("The template is removed. Products keep their copy of it."))


def _texts(stored: Record) -> dict[str, Any]:
    values = {"name": stored.name, "code": stored.code} | stored.definition
    values["countries"] = ", ".join(values.get("countries", ()))
    values["free_returns"] = {True: "yes", False: "no", None: ""}[values.get("free_returns")]
    for span in ("handling", "transit"):
        values[f"{span}_least"], values[f"{span}_most"] = values.get(f"{span}_days", ("", ""))
    return {name: str(value) for name, value in values.items()}
