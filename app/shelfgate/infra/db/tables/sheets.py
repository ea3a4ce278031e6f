"""What is known of the rows of exports and of sheets of failed rows, once they are uploaded."""

from sqlalchemy import Column, Index, Integer, String

from shelfgate.infra.db.columns import Id, Key, Packed
from shelfgate.infra.db.tables.base import key, needed, table

# Links a failed row to each row that was sent in its place.
row_correction = table(
    "row_correction",
    key("task_id", Id),
    key("item_no", Integer),
    key("correction_task_id", Id),
    needed("correction_item_no", Integer),
    Column("sheet_id", String(32)),  # of the sheet of failed rows; empty if the first file was fixed and uploaded
)

# The cells in which an uploaded row differs from its export.
sheet_edit = table(
    "sheet_edit",
    key("task_id", Id),
    key("item_no", Integer),
    needed("sheet_id", String(32)),
    needed("product_key", Key),
    needed("cells", Packed),
    Index(None, "sheet_id", "product_key"),
)
