"""Administering categories: the list, one category with its versions, and the form."""

from itertools import pairwise
from typing import Any

from flask import abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.catalog.categories import current_templates, master_data, rule_templates, templates
from shelfgate.channels.jsonld.mapping.attributes import PROPERTIES, TYPES
from shelfgate.errors import SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.model.shipped import shipped
from shelfgate.model.template import CategoryTemplate
from shelfgate.web.categories import labels
from shelfgate.web.categories.category_changes import changes
from shelfgate.web.categories.category_form import CategoryForm
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, page_conn, read, transact

views = Views("categories", __name__, url_prefix="/admin/categories")
views.context_processor(lambda: {"choices": labels.CHOICES})


class StartQuery(forms.QueryForm):
    like = forms.Lenient(str)  # the code of the category to copy
    restore = forms.Number()  # the older version to start from


class SaveForm(forms.PostForm):
    version = forms.Number()
    step = forms.Text()


@views.get("", Permission.ADMINISTER)
def index() -> str:
    return render_template(
        "categories/index.html",
        categories=current_templates(page_conn()),
        products=templates.product_counts(page_conn()),
        most=templates.MOST_COUNTED,
    )


@views.get("/named/<category>", Permission.ADMINISTER)
def show(category: str) -> str:
    newest = templates.template_of(templates.find(page_conn(), category) or abort(404))
    page = templates.versions(page_conn(), category, forms.cursor())
    earlier = templates.versions(page_conn(), category, page.rows[-1].version).rows[:1] if page.rows else []
    names = master_data(page_conn()).names
    newest_first = map(templates.template_of, (*page.rows, *earlier))
    differences = {newer.version: changes(before, newer) for newer, before in pairwise(newest_first)}
    return render_template("categories/show.html", template=newest, page=page, differences=differences, names=names)


@views.get("/new", Permission.ADMINISTER)
def new() -> ResponseReturnValue:
    like = StartQuery().like.data
    start = CategoryTemplate(code="", version=0, name="") if like is None else _template(like)
    return _form_page(CategoryForm.showing(start.model_copy(update={"code": "", "name": ""}), None, read(master_data)))


@views.get("/named/<category>/edit", Permission.ADMINISTER)
def edit(category: str) -> ResponseReturnValue:
    restored = StartQuery().restore.data
    form = CategoryForm.showing(_template(category, restored), _template(category), read(master_data))
    return _form_page(form, restored=restored)


@views.post("/new", Permission.ADMINISTER)
@views.post("/named/<category>/edit", Permission.ADMINISTER)
def save(category: str | None = None) -> ResponseReturnValue:
    posted = SaveForm()
    base = _template(category, posted.version.data or abort(400)) if category else None
    form = CategoryForm(posted.inputs, base, read(master_data))
    if posted.step.data:
        form.rearrange(posted.step.data)
    elif form.validate():
        edited = form.template()
        with form.catch_refusal():
            is_saved = transact(templates.save, actor(), edited)
            saved = _template(edited.code).version
            flash(_("Version %(number)s is saved.", number=saved) if is_saved else _("Nothing was changed."))
            return go_to(url_for(".show", category=edited.code))
        if base and form.problems[0].code is SetupCode.SAVED_MEANWHILE:
            newest = _template(base.code)
            merged = templates.rebase_template(base, newest, edited)
            rebased = CategoryForm.showing(merged, newest, form.master)
            rebased.problems = form.problems
            return _form_page(rebased, theirs=changes(base, newest), yours=changes(newest, merged))
    return _form_page(form)


def _template(code: str, version: int | None = None) -> CategoryTemplate:
    row = read(templates.find, code, version)
    return templates.template_of(row or abort(404))


def _form_page(form: CategoryForm, **more: Any) -> ResponseReturnValue:
    next_version = form.base and templates.next_version(page_conn(), form.base)
    names = form.master.names.items()
    return form.render(
        "categories/edit.html",
        next_version=next_version,
        base=form.base,
        rules={kind: [(code, shipped(n)) for (of, code), n in names if of == kind] for kind in rule_templates.TYPES},
        jsonld_types=[(name, name) for name in TYPES],
        jsonld_properties=[(name, name) for name in sorted(PROPERTIES)],
        **({"restored": None, "theirs": None, "yours": None} | more),
    )
