"""Error codes for a console form that is stale or was already sent."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class FormCode(Code, layer=Layer.SYSTEM):
    FORM_STALE = (
        N_("Changed by someone else"),
        N_("Nothing is saved, because your page did not show the latest: %(labels)s."),
        N_("The form keeps what you entered, and has the latest values for the rest. Check it, and send it again."),
        Layer.PUBLISH,
    )
    FORM_UNANSWERED = (
        N_("This form was sent before"),
        N_("The first request is still being handled, or broke off. It was not run a second time."),
        N_("Reload in a moment, or open the page again and see whether it was done."),
    )
    SECRET_ALREADY_SHOWN = (
        N_("This form was sent before"),
        N_("Nothing was done a second time, and the secret is not shown again."),
        N_("If you did not copy it, open the page again and start anew."),
    )
