"""Turns the files that merchants have into rows, and rows into files. It knows no database."""

from shelfgate.files.added_columns import widened, with_columns
from shelfgate.files.cells import cell_text
from shelfgate.files.containers.encoding import ENCODINGS
from shelfgate.files.conversion import convert, preview
from shelfgate.files.dialects import DIALECTS
from shelfgate.files.fields import field_choices
from shelfgate.files.limits import MAX_BYTES
from shelfgate.files.reader import RowReader
from shelfgate.files.types import (
    AUTO,
    IGNORE,
    Choices,
    Column,
    Context,
    Conversion,
    NeedsAnswer,
    Preview,
    Question,
    RawRow,
    Reading,
)
from shelfgate.files.writers.export import write_export
from shelfgate.files.writers.failures import write_failed_rows, write_report
from shelfgate.files.writers.template import write_template

__all__ = [
    "AUTO",
    "DIALECTS",
    "ENCODINGS",
    "IGNORE",
    "MAX_BYTES",
    "Choices",
    "Column",
    "Context",
    "Conversion",
    "NeedsAnswer",
    "Preview",
    "Question",
    "RawRow",
    "Reading",
    "RowReader",
    "cell_text",
    "convert",
    "field_choices",
    "preview",
    "widened",
    "with_columns",
    "write_export",
    "write_failed_rows",
    "write_report",
    "write_template",
]
