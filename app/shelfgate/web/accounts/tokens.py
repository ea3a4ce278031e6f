"""A user's API tokens, on their admin page."""

from flask import render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, tokens
from shelfgate.web.accounts.users import load_user
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, transact
from shelfgate.web.common.repeated_requests import shows_secret

views = Views("tokens", __name__, url_prefix="/admin/users/named/<user_name>/tokens")


@views.post("", Permission.ADMINISTER)
@shows_secret
def add(user_name: str) -> str:
    """Create a token and show it in this response only, never in a URL or a cookie."""
    user = load_user(user_name)
    token = transact(tokens.add, actor(), user, forms.posted("label", forms.Text()))
    return render_template("accounts/token.html", user=user, token=token)


@views.post("/revoke", Permission.ADMINISTER)
def revoke(user_name: str) -> ResponseReturnValue:
    user, token_id = load_user(user_name), forms.posted("token_id", forms.Strict(forms.positive_number))
    transact(tokens.revoke, actor(), user, token_id)
    return go_to(url_for("users.edit", user_name=user.name), _("The token is revoked."))
