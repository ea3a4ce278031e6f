"""Administering users."""

import hashlib
from functools import partial
from typing import Any

from flask import Blueprint, abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission, Role, merchants, tokens, users
from shelfgate.infra.db.rows import UserRow
from shelfgate.web.common import form_versions, forms, labels
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import StoredValue

views = Blueprint("users", __name__, url_prefix="/admin/users")


class _Password(forms.Text):
    def stored_value(self) -> StoredValue:
        return StoredValue(self.title, self.object_data, is_secret=True)


class UserForm(forms.PostForm):
    name = forms.Text()
    password = _Password(N_("Password"))
    roles = forms.Multiple(Role, N_("Roles"), choices=labels.WORDS["role"])
    merchant = forms.Merchant(N_("Merchant"))
    active = forms.Flag(N_("May sign in"))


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
        stored = _stored(conn, user) if user else {}
    form = UserForm(**stored)
    if form.validate_on_submit():
        with form.catch_refusal():
            _save(form, user)
            flash(_("The user is saved."))
            return go_to(url_for(".index"))
    return form.render("accounts/user.html", user=user, merchants=choices, tokens=issued)


def _save(form: UserForm, user: UserRow | None) -> None:
    roles, merchant_id = [role for role in Role if role in form.roles.data], form.merchant.merchant_id
    password_hash = users.hash_password(form.password.data) if form.password.data or not user else ""

    def work(conn: Connection) -> None:
        if user is None:
            users.add(conn, actor(), form.name.data, password_hash, roles, merchant_id)
            return
        locked = partial(users.find, conn, user.name, lock=True)
        form_versions.check(conn, "user", lambda: UserForm.stored(**_stored(conn, locked() or abort(404))))
        users.change(conn, actor(), user, roles, merchant_id, active=form.active.data)
        if password_hash:
            users.set_password(conn, actor(), user, password_hash)

    site().db.transact(work)


def _stored(conn: Connection, user: UserRow) -> dict[str, Any]:
    return {
        "password": hashlib.sha256(user.password_hash.encode()).hexdigest()[:16],
        "roles": user.roles.split(","),
        "merchant": user.merchant_id and merchants.get(conn, user.merchant_id).code,
        "active": user.active,
    }
