"""Index products by title, so that planning finds a title that another product has without reading them all."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_index("ix_spu_title", "product_spu_tab", ["folded_title"], mysql_length=100)
