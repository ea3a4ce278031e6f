"""Signing in and out, one's own password, and the first admin."""

import hashlib
from datetime import timedelta

from flask import (
    Blueprint,
    Response,
    abort,
    after_this_request,
    current_app,
    flash,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user
from sqlalchemy import Connection

from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import SYSTEM, Permission, Role, sessions, throttle, users
from shelfgate.infra.accounts.sign_in import authenticate, is_setup_token, spend_setup_token
from shelfgate.infra.db.rows import UserRow
from shelfgate.infra.site import stored_setting
from shelfgate.model.keys import fold
from shelfgate.web.common.access import LOCAL_PATH, SignedIn, actor, needs, site
from shelfgate.web.common.repeated_requests import repeatable

views = Blueprint("auth", __name__)

_BROWSER_COOKIE_LIFETIME = timedelta(days=365)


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
    return render_template("accounts/sign_in.html", problem=problem, demo=demo, has_users=has_users), status


@views.post("/sign-out")
@needs(Permission.VIEW)
@repeatable
def sign_out() -> ResponseReturnValue:
    _end_session()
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
    return render_template("accounts/account.html", problem=problem), 422 if problem else 200


@views.route("/setup/<token>", methods=["GET", "POST"])
@needs(Permission.PUBLIC)
def setup(token: str) -> ResponseReturnValue:
    with site().db.read() as conn:
        if not is_setup_token(conn, token):
            abort(404)
    if request.method == "GET":
        return render_template("accounts/setup.html", problem=None)

    def create(conn: Connection) -> UserRow:
        if not spend_setup_token(conn, token):
            abort(404)
        return users.add(conn, SYSTEM, request.form.get("name", ""), password_hash, [Role.ADMIN], None)

    try:
        password_hash = users.hash_password(request.form.get("password", ""))
        _start_session(site().db.transact(create))
    except Refusal as refusal:
        return render_template("accounts/setup.html", problem=refusal.problem), 422
    return redirect(url_for("home.show"), 303)


def _authenticate(name: str, password_field: str) -> UserRow:
    client = throttle.client_of(
        request.remote_addr or "",
        request.headers.get("X-Forwarded-For", ""),
        site().settings.proxy_count,
        request.cookies.get(_browser_cookie(name), ""),
    )
    return authenticate(site().db, name, request.form.get(password_field, ""), client)


def _start_session(user: UserRow) -> None:
    _end_session()
    login_user(SignedIn(user, site().db.transact(lambda conn: sessions.start(conn, user))))

    @after_this_request
    def remember_browser(response: Response) -> Response:
        name, token = _browser_cookie(user.name), throttle.new_browser_token(user)
        response.set_cookie(
            name, token, _BROWSER_COOKIE_LIFETIME, secure=request.is_secure, httponly=True, samesite="Lax"
        )
        return response


def _end_session() -> None:
    token = current_user.get_id()
    session.clear()  # first, so that this browser is signed out even if the database fails
    if token:
        site().db.transact(lambda conn: sessions.end(conn, token))


def _browser_cookie(user_name: str) -> str:
    """The name of the cookie that holds a browser token. Each user of each site has their own."""
    digest = hashlib.sha256(fold(user_name[:64]).encode()).hexdigest()[:8]
    return f"{current_app.config['SESSION_COOKIE_NAME']}-browser-{digest}"
