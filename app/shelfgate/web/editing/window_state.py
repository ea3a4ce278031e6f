"""What a draft held when a window opened it, signed for a hidden field of the product form.

With the fields that the window posts, it gives that window's whole draft, whatever another window has saved since.
"""

from flask import abort, current_app
from itsdangerous import BadData, URLSafeSerializer

from shelfgate.sources.forms.drafts import Draft
from shelfgate.sources.forms.state import DraftValues, ProductForm


def sign(edited: Draft) -> str:
    return _serializer(edited).dumps(vars(edited.form.typed))


def restore(edited: Draft, state: str) -> None:
    """Replace the draft's typed values by those in a signed state."""
    try:
        typed = DraftValues(**_serializer(edited).loads(state))
    except BadData:
        abort(400)
    edited.form = ProductForm(edited.form.base, typed, edited.form.context)


def _serializer(edited: Draft) -> URLSafeSerializer:
    salt = f"draft:{edited.merchant.id}:{edited.live.id if edited.live else ''}:{edited.base_version}"
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt)
