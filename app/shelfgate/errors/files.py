"""Why a whole file is refused, or needs an answer before it can be read."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class FileCode(Code):
    FILE_EMPTY = (
        Layer.FILE,
        N_("The file is empty"),
        N_("The file is empty."),
        N_("Check that it was saved with its rows, and upload it again."),
    )
    FILE_TOO_LARGE = (
        Layer.FILE,
        N_("The file is too large"),
        N_("The file is larger than %(limit)s MB."),
        N_("Split it into smaller files."),
    )
    CURRENCY_NEEDED = (
        Layer.FILE,
        N_("Which currency?"),
        N_("The prices name no currency, and the merchant has no default one."),
        N_("Choose the currency of the prices (--currency CODE)."),
    )
