"""Signing in and out, one's own password, and the first admin."""

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import login_user
from sqlalchemy import Connection

from shelfgate.accounts import SYSTEM, Permission, Role, users
from shelfgate.accounts.sign_in import authenticate, is_setup_token, spend_setup_token
from shelfgate.db import Record
from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.i18n import _
from shelfgate.site import stored_setting
from shelfgate.web.access import LOCAL_PATH, SignedIn, actor, needs, site

views = Blueprint("auth", __name__)


@views.route("/sign-in", methods=["GET", "POST"])
@needs(Permission.PUBLIC)
def sign_in() -> ResponseReturnValue:
    problem, status = None, 200
    if request.method == "POST":
        try:
            _start_session(_authenticate(request.form.get("name", ""), "password"))
        except Refusal as refusal:
            problem = refusal.problem
            status = 429 if problem.code is ActionCode.SIGN_IN_THROTTLED else 422
        else:
            wanted = request.args.get("next", "")
            return redirect(wanted if LOCAL_PATH.fullmatch(wanted) else url_for("home.show"), 303)
    with site().db.read() as conn:
        demo, has_users = stored_setting(conn, "demo"), users.any_exist(conn)
    return render_template("auth/sign_in.html", problem=problem, demo=demo, has_users=has_users), status


@views.post("/sign-out")
@needs(Permission.VIEW)
def sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".sign_in"), 303)


@views.route("/account", methods=["GET", "POST"])
@needs(Permission.VIEW)
def account() -> ResponseReturnValue:
    problem: Problem | None = None
    if request.method == "POST":
        try:
            user = _authenticate(actor().name, "current")
            password_hash = users.hash_password(request.form.get("password", ""))
        except Refusal as refusal:
            problem = refusal.problem
        else:
            _start_session(site().db.transact(lambda conn: users.set_password(conn, actor(), user, password_hash)))
            flash(_("Your password is changed, and your other sessions have ended."))
            return redirect(url_for("home.show"), 303)
    return render_template("auth/account.html", problem=problem), 422 if problem else 200


@views.route("/setup/<token>", methods=["GET", "POST"])
@needs(Permission.PUBLIC)
def setup(token: str) -> ResponseReturnValue:
    with site().db.read() as conn:
        if not is_setup_token(conn, token):
            abort(404)
    if request.method == "GET":
        return render_template("auth/setup.html", problem=None)

    def create(conn: Connection) -> Record:
        if not spend_setup_token(conn, token):
            abort(404)
        return users.add(conn, SYSTEM, request.form.get("name", ""), password_hash, [Role.ADMIN], None)

    try:
        password_hash = users.hash_password(request.form.get("password", ""))
        _start_session(site().db.transact(create))
    except Refusal as refusal:
        return render_template("auth/setup.html", problem=refusal.problem), 422
    return redirect(url_for("home.show"), 303)


def _authenticate(name: str, password_field: str) -> Record:
    return authenticate(site().db, name, request.form.get(password_field, ""), request.remote_addr or "")


def _start_session(user: Record) -> None:
    session.clear()
    login_user(SignedIn(user))
