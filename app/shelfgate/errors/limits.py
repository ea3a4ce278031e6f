"""Error codes for an oversized form and a full disk."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class LimitCode(Code, layer=Layer.SYSTEM):
    DISK_FULL = (
        N_("The disk is full"),
        N_("Shelfgate cannot write, because the disk is full (%(cause)s)."),
        N_("Have room made on it, and try again. Tasks that have begun are kept, and a worker finishes them."),
    )
    FORM_TOO_LARGE = (
        N_("The form is too large"),
        N_("The form has more fields, or more text, than this page takes. Nothing was saved."),
        N_("Go back, and shorten what you entered."),
        Layer.SCHEMA,
    )
