"""Why a cell or a row of a file could not be read as it stands."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class CellCode(Code):
    KEY_MISSING = (
        Layer.SCHEMA,
        N_("No SKU or product key"),
        N_("The row has neither a SKU nor a product key."),
        N_("Fill in the SKU, or delete the row if it is only a note."),
    )
