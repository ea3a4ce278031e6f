"""Administering categories: the list, one category with its versions, and the form."""

from itertools import pairwise
from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.catalog.categories import current_templates, master_data, rule_templates, templates
from shelfgate.channels.jsonld.mapping.attributes import PROPERTIES, TYPES
from shelfgate.errors import Problem, Refusal, SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.model.shipped import shipped
from shelfgate.model.template import CategoryTemplate
from shelfgate.web.categories import labels
from shelfgate.web.categories.category_changes import changes
from shelfgate.web.categories.category_form import CategoryForm
from shelfgate.web.common.access import actor, go_to, needs, number, site

views = Blueprint("categories", __name__, url_prefix="/admin/categories")
views.context_processor(lambda: {"choices": labels.CHOICES})


@views.get("")
@needs(Permission.ADMINISTER)
def index() -> str:
    with site().db.read() as conn:
        return render_template(
            "categories/index.html",
            categories=current_templates(conn),
            products=templates.product_counts(conn),
            most=templates.MOST_COUNTED,
        )


@views.get("/named/<category>")
@needs(Permission.ADMINISTER)
def show(category: str) -> str:
    with site().db.read() as conn:
        newest = templates.template_of(templates.find(conn, category) or abort(404))
        page = templates.versions(conn, category, number("after"))
        earlier = templates.versions(conn, category, page.rows[-1].version).rows[:1] if page.rows else []
        names = master_data(conn).names
    newest_first = map(templates.template_of, (*page.rows, *earlier))
    differences = {one.version: changes(before, one) for one, before in pairwise(newest_first)}
    return render_template("categories/show.html", template=newest, page=page, differences=differences, names=names)


@views.get("/new")
@needs(Permission.ADMINISTER)
def new() -> str:
    """Blank, or a copy of the category named by `like`."""
    like = _template(request.args["like"]) if "like" in request.args else CategoryTemplate(code="", version=0, name="")
    return _form_page(CategoryForm.of(like.model_copy(update={"code": "", "name": ""})), None)


@views.get("/named/<category>/edit")
@needs(Permission.ADMINISTER)
def edit(category: str) -> str:
    """With `restore`, the form starts from that older version."""
    restored = number("restore")
    return _form_page(CategoryForm.of(_template(category, restored)), _template(category), restored=restored)


@views.post("/new")
@views.post("/named/<category>/edit")
@needs(Permission.ADMINISTER)
def save(category: str | None = None) -> ResponseReturnValue:
    base = _template(category, number("version") or abort(400)) if category else None
    form = CategoryForm.sent(request.form)
    if step := request.form.get("step"):
        form.rearrange(step)
        return _form_page(form, base)
    with site().db.read() as conn:
        edited, problems = form.read(base, master_data(conn))
    if edited is None:
        return _form_page(form, base, problems), 422
    try:
        is_saved = site().db.transact(lambda conn: templates.save(conn, actor(), edited))
    except Refusal as refusal:
        if base and refusal.problem.code is SetupCode.SAVED_MEANWHILE:
            newest = _template(base.code)
            merged = templates.rebased(base, newest, edited)
            others = {"theirs": changes(base, newest), "yours": changes(newest, merged)}
            return _form_page(CategoryForm.of(merged), newest, [refusal.problem], **others), 422
        return _form_page(form, base, [refusal.problem]), 422
    saved = _template(edited.code).version
    flash(_("Version %(number)s is saved.", number=saved) if is_saved else _("Nothing was changed."))
    return go_to(url_for(".show", category=edited.code))


def _template(code: str, version: int | None = None) -> CategoryTemplate:
    with site().db.read() as conn:
        return templates.template_of(templates.find(conn, code, version) or abort(404))


def _form_page(
    form: CategoryForm, base: CategoryTemplate | None, problems: list[Problem] | None = None, **more: Any
) -> str:
    with site().db.read() as conn:
        names, next_version = master_data(conn).names, base and templates.next_version(conn, base)
    return render_template(
        "categories/edit.html",
        next_version=next_version,
        form=form,
        base=base,
        problems=problems or [],
        rules={
            kind: [(code, shipped(n)) for (of, code), n in names.items() if of == kind] for kind in rule_templates.TYPES
        },
        jsonld_types=[(name, name) for name in TYPES],
        jsonld_properties=[(name, name) for name in sorted(PROPERTIES)],
        **({"restored": None, "theirs": None, "yours": None} | more),
    )
