"""Keep with an upload what its user has chosen in the wizard so far."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("upload", sa.Column("wizard_options", columns.Packed()))
