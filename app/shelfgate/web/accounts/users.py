"""Administering users."""

import hashlib

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, Role, merchants, tokens, users
from shelfgate.infra.db.rows import UserRow
from shelfgate.web.common import form_versions, labels
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

views = Blueprint("users", __name__, url_prefix="/admin/users")


@views.get("")
@needs(Permission.ADMINISTER)
def index() -> str:
    with site().db.read() as conn:
        return render_template("accounts/users.html", users=users.listing(conn))


@views.route("/new", methods=["GET", "POST"])
@views.route("/named/<user_name>", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(user_name: str | None = None) -> ResponseReturnValue:
    with site().db.read() as conn:
        user = (users.find(conn, user_name[:65]) or abort(404)) if user_name else None
        choices = merchants.visible_to(conn, actor())
        issued = tokens.of_user(conn, user.id) if user else []
        fields = _fields(conn, user) if user else {}
    problem = None
    if request.method == "POST":
        try:
            _save(user)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The user is saved."))
            return go_to(url_for(".index"))
    page = render_template(
        "accounts/user.html", user=user, merchants=choices, tokens=issued, fields=fields, problem=problem
    )
    return page, 422 if problem else 200


def _save(user: UserRow | None) -> None:
    form = request.form
    roles = [role for role in Role if role in form.getlist("roles")]
    merchant = merchant_chosen(form.get("merchant"))
    merchant_id = merchant.id if merchant else None
    password_hash = users.hash_password(form.get("password", "")) if form.get("password") or not user else ""

    def work(conn: Connection) -> None:
        if user is None:
            users.add(conn, actor(), form.get("name", ""), password_hash, roles, merchant_id)
            return
        form_versions.check(conn, "user", lambda: _fields(conn, users.find(conn, user.name, lock=True) or abort(404)))
        users.change(conn, actor(), user, roles, merchant_id, active="active" in form)
        if password_hash:
            users.set_password(conn, actor(), user, password_hash)

    site().db.transact(work)


def _fields(conn: Connection, user: UserRow) -> StoredValues:
    role_names: dict[str, str] = {role: labels.word(role, "role") for role in Role}
    return {
        "password": StoredValue(
            _("Password"), hashlib.sha256(user.password_hash.encode()).hexdigest()[:16], is_secret=True
        ),
        "roles": StoredValue(_("Roles"), user.roles.split(","), role_names),
        "merchant": StoredValue(_("Merchant"), user.merchant_id and merchants.get(conn, user.merchant_id).code),
        "active": StoredValue(_("May sign in"), user.active),
    }
