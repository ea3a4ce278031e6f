"""A user's API tokens, on their admin page."""

from flask import Blueprint, abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, tokens, users
from shelfgate.infra.db.rows import UserRow
from shelfgate.web.common import forms
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.repeated_requests import shows_secret

views = Blueprint("tokens", __name__, url_prefix="/admin/users/named/<user_name>/tokens")


class TokenForm(forms.PostForm):
    label = forms.Text()


class RevokeForm(forms.PostForm):
    token_id = forms.Strict(forms.positive_number)


@views.post("")
@needs(Permission.ADMINISTER)
@shows_secret
def add(user_name: str) -> str:
    """Create a token and show it in this response only, never in a URL or a cookie."""
    user = _user(user_name)
    token = site().db.transact(lambda conn: tokens.add(conn, actor(), user, TokenForm().label.data))
    return render_template("accounts/token.html", user=user, token=token)


@views.post("/revoke")
@needs(Permission.ADMINISTER)
def revoke(user_name: str) -> ResponseReturnValue:
    user, token_id = _user(user_name), RevokeForm().token_id.data
    site().db.transact(lambda conn: tokens.revoke(conn, actor(), user, token_id))
    flash(_("The token is revoked."))
    return go_to(url_for("users.edit", user_name=user.name))


def _user(name: str) -> UserRow:
    with site().db.read() as conn:
        return users.find(conn, name[:65]) or abort(404)
