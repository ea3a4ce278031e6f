"""Value mappings, and the words that products wait for."""

from collections.abc import Sequence

from flask import abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.catalog.categories import MasterDataKind, brands, cities, look_up, mappings
from shelfgate.catalog.categories.lookup import EVERY_MERCHANT, word_key
from shelfgate.errors import SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record
from shelfgate.infra.jobs import notify_workers
from shelfgate.pipeline import mapping_holds
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.web.categories import labels
from shelfgate.web.common import form_versions, forms
from shelfgate.web.common.access import Views, actor, go_to, page_conn, site, transact
from shelfgate.web.common.form_versions import StoredValue, StoredValues
from shelfgate.web.common.template_helpers import category_choices

views = Views("mappings", __name__, url_prefix="/master-data")
views.context_processor(lambda: {"choices": labels.CHOICES})


class WaitingWordForm(forms.PostForm):
    kind = forms.Strict(MasterDataKind)
    word = forms.Strict(str)
    action = forms.Strict(str)
    merchant = forms.Merchant()
    target = forms.Text()
    everyone = forms.Flag()


class MappingForm(forms.PostForm):
    merchant = forms.Merchant()
    kind = forms.Strict(MasterDataKind)
    word = forms.Text()
    target = forms.Text()


class MappingsQuery(forms.PageQuery):
    kind = forms.Text()
    q = forms.Text()
    target = forms.Text()


@views.get("", Permission.OPERATE)
def waiting() -> ResponseReturnValue:
    return _waiting_page(WaitingWordForm())


@views.post("", Permission.OPERATE)
def settle() -> ResponseReturnValue:
    """Map one merchant's waiting word, add it as a brand, only resend its products, or ignore it."""
    form, by = WaitingWordForm(), actor()
    kind, word, action = form.kind.data, form.word.data, form.action.data
    merchant_id = form.merchant.merchant_id or abort(400)

    def work(conn: Connection) -> None:
        if action == "ignore":
            mapping_holds.ignore(conn, by, kind, word, merchant_id)
            return
        if action == "map":
            form_versions.check(conn, "waiting word", lambda: _meaning_fields(conn, kind, word, merchant_id))
            mappings.save(conn, by, kind, word, form.target.data, EVERY_MERCHANT if form.everyone.data else merchant_id)
        elif action == "add" and kind == MasterDataKind.BRAND:
            brands.add(conn, by, word)
        if not look_up(conn, merchant_id, [(kind, word)]).meaning(kind, word):
            raise SetupCode.TARGET_UNKNOWN.refusal("target", value=word[:120])
        retry_mapped.request(conn, by, kind, word)

    if form.commit(work):
        notify_workers(site())
        if action == "ignore":
            flash(_("The products no longer wait. Their rows stay failed."))
        else:
            flash(_("The products that waited only for “%(word)s” are being sent again, as a new task.", word=word))
        return go_to(url_for(".waiting"))
    return _waiting_page(form)


@views.form("/mappings", Permission.OPERATE)
def index() -> ResponseReturnValue:
    query, form = MappingsQuery(), MappingForm()

    def save(conn: Connection) -> bool:
        kind, word, merchant_id = form.kind.data, form.word.data, form.merchant.merchant_id or EVERY_MERCHANT
        form_versions.check(conn, "mapping", lambda: _fields(mappings.of_word(conn, kind, word, merchant_id)))
        mappings.save(conn, actor(), kind, word, form.target.data, merchant_id)
        return retry_mapped.request(conn, actor(), kind, word)

    if form.validate_on_submit():
        with form.catch_refusal():
            resent = transact(save)
            flash(_("The mapping is saved."))
            announce_resend(resent)
            return go_to(url_for(".index"))
    page = mappings.listing(page_conn(), query.kind.data, query.q.data, query.after.data)
    return form.render("categories/master/mappings.html", query=query, page=page, fields=_fields(page.rows))


@views.post("/mappings/remove", Permission.OPERATE)
def remove() -> ResponseReturnValue:
    transact(mappings.remove, actor(), forms.posted("mapping", forms.Strict(forms.positive_number)))
    return go_to(url_for(".index"), _("The mapping is removed."))


@views.get("/targets", Permission.OPERATE)
def targets() -> str:
    """Suggest targets for a mapping while the user types."""
    query = MappingsQuery()
    kind, search = query.kind.data, query.target.data
    if kind == MasterDataKind.CATEGORY:
        found = category_choices()
    elif kind == MasterDataKind.CITY:
        found = [(row.code, row.name) for row in cities.listing(page_conn(), search, None).rows]
    else:
        found = [(row.name, "") for row in brands.listing(page_conn(), search, None).rows]
    return render_template("categories/master/_targets.html", found=found)


def announce_resend(resent: bool) -> None:
    if resent:
        notify_workers(site())
        flash(_("The products that waited only for this are being sent again, as a new task."))


def _fields(rows: Sequence[Record]) -> StoredValues:
    return {
        f"{row.kind}:{row.merchant_id}:{row.word_key}": StoredValue(row.word, row.target, input_name="target")
        for row in rows
    }


def _meaning_fields(conn: Connection, kind: MasterDataKind, word: str, merchant_id: int) -> StoredValues:
    meaning = look_up(conn, merchant_id, [(kind, word)]).meaning(kind, word)
    return {f"{kind}:{merchant_id}:{word_key(word)}": StoredValue(word, meaning, input_name="target")}


def _waiting_page(form: WaitingWordForm) -> ResponseReturnValue:
    rows = mapping_holds.waiting(page_conn())
    states = {"meanings": _meanings(page_conn(), rows), "under_way": retry_mapped.under_way(page_conn())}
    return form.render("categories/master/waiting.html", rows=rows, limit=mapping_holds.SHOWN, **states)


def _meanings(conn: Connection, rows: Sequence[Record]) -> list[str | None]:
    """Return each waiting word's current meaning, which it has if it was added or mapped on another page."""
    known = {
        merchant_id: look_up(
            conn, merchant_id, ((MasterDataKind(r.kind), r.word) for r in rows if r.merchant_id == merchant_id)
        )
        for merchant_id in {row.merchant_id for row in rows}
    }
    return [known[row.merchant_id].meaning(MasterDataKind(row.kind), row.word) for row in rows]
