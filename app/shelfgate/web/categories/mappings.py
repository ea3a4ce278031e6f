"""Value mappings, and the words that products wait for."""

from collections.abc import Sequence

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.catalog.categories import MasterDataKind, brands, cities, current_templates, look_up, mappings
from shelfgate.catalog.categories.lookup import EVERY_MERCHANT, word_key
from shelfgate.errors import Problem, Refusal, SetupCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import Record
from shelfgate.infra.jobs import notify_workers
from shelfgate.model.shipped import shipped
from shelfgate.pipeline import mapping_holds
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.web.categories import labels
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, number, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

views = Blueprint("mappings", __name__, url_prefix="/master-data")
views.context_processor(lambda: {"choices": labels.CHOICES})


@views.get("")
@needs(Permission.OPERATE)
def waiting() -> str:
    return _waiting_page()


@views.post("")
@needs(Permission.OPERATE)
def settle() -> ResponseReturnValue:
    """One merchant's waiting word is mapped, added as a brand, only sent again, or ignored."""
    form, by = request.form, actor()
    kind, word, action = _kind(), form["word"], form["action"]
    merchant = merchant_chosen(form["merchant"]) or abort(400)

    def work(conn: Connection) -> None:
        if action == "ignore":
            mapping_holds.ignore(conn, by, kind, word, merchant.id)
            return
        if action == "map":
            form_versions.check(conn, "waiting word", lambda: _meaning_fields(conn, kind, word, merchant.id))
            mappings.save(conn, by, kind, word, form["target"], EVERY_MERCHANT if "everyone" in form else merchant.id)
        elif action == "add" and kind == MasterDataKind.BRAND:
            brands.add(conn, by, word)
        if not look_up(conn, merchant.id, [(kind, word)]).meaning(kind, word):
            raise SetupCode.TARGET_UNKNOWN.refusal("target", value=word[:120])
        retry_mapped.request(conn, by, kind, word)

    try:
        site().db.transact(work)
    except Refusal as refusal:
        return _waiting_page(refusal.problem), 422
    notify_workers(site())
    if action == "ignore":
        flash(_("The products no longer wait. Their rows stay failed."))
    else:
        flash(_("The products that waited only for “%(word)s” are being sent again, as a new task.", word=word))
    return go_to(url_for(".waiting"))


@views.route("/mappings", methods=["GET", "POST"])
@needs(Permission.OPERATE)
def index() -> ResponseReturnValue:
    problem, form = None, request.form
    if request.method == "POST":
        merchant = merchant_chosen(form.get("merchant"))
        typed = (_kind(), form.get("word", ""), form.get("target", ""), merchant.id if merchant else EVERY_MERCHANT)

        def save(conn: Connection) -> bool:
            form_versions.check(conn, "mapping", lambda: _fields(mappings.of_word(conn, typed[0], typed[1], typed[3])))
            mappings.save(conn, actor(), *typed)
            return retry_mapped.request(conn, actor(), *typed[:2])

        try:
            resent = site().db.transact(save)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The mapping is saved."))
            tell_of_resending(resent)
            return go_to(url_for(".index"))
    with site().db.read() as conn:
        page = mappings.listing(conn, request.args.get("kind", ""), request.args.get("q", ""), number("after"))
        shown = {"page": page, "merchants": merchants.visible_to(conn, actor()), "problem": problem}
    return render_template(
        "categories/master/mappings.html", fields=_fields(page.rows), **shown
    ), 422 if problem else 200


@views.post("/mappings/remove")
@needs(Permission.OPERATE)
def remove() -> ResponseReturnValue:
    site().db.transact(lambda conn: mappings.remove(conn, actor(), number("mapping") or abort(400)))
    flash(_("The mapping is removed."))
    return go_to(url_for(".index"))


@views.get("/targets")
@needs(Permission.OPERATE)
def targets() -> str:
    """Suggestions for what a word may mean, as the user types."""
    kind, search = request.args.get("kind"), request.args.get("target", "")
    with site().db.read() as conn:
        if kind == MasterDataKind.CATEGORY:
            found = [(template.code, shipped(template.name)) for template in current_templates(conn).values()]
        elif kind == MasterDataKind.CITY:
            found = [(row.code, row.name) for row in cities.listing(conn, search, None).rows]
        else:
            found = [(row.name, "") for row in brands.listing(conn, search, None).rows]
    return render_template("categories/master/_targets.html", found=found)


def tell_of_resending(resent: bool) -> None:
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


def _kind() -> MasterDataKind:
    return MasterDataKind(request.form["kind"]) if request.form["kind"] in tuple(MasterDataKind) else abort(400)


def _waiting_page(problem: Problem | None = None) -> str:
    with site().db.read() as conn:
        rows = mapping_holds.waiting(conn)
        states = {"meanings": _meanings(conn, rows), "under_way": retry_mapped.under_way(conn)}
    return render_template(
        "categories/master/waiting.html", rows=rows, problem=problem, limit=mapping_holds.SHOWN, **states
    )


def _meanings(conn: Connection, rows: Sequence[Record]) -> list[str | None]:
    """What each word means by now, if someone has added or mapped it on another page."""
    known = {
        merchant_id: look_up(
            conn, merchant_id, ((MasterDataKind(r.kind), r.word) for r in rows if r.merchant_id == merchant_id)
        )
        for merchant_id in {row.merchant_id for row in rows}
    }
    return [known[row.merchant_id].meaning(MasterDataKind(row.kind), row.word) for row in rows]
