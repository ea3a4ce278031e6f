"""How migrations change tables on MySQL and MariaDB. Importing this module makes Alembic use it.

These servers commit each statement that changes a table, so an interrupted migration is left half done. The next try
runs it from its start, and skips the steps that are done.
"""

from typing import Any

from alembic.ddl.base import AlterTable
from alembic.ddl.mysql import MySQLImpl
from sqlalchemy import Table, inspect, text
from sqlalchemy.exc import DBAPIError

from shelfgate.errors import DeploymentCode
from shelfgate.infra.db.engine import mysql_error_number

# The column, index or foreign key to add is there; the table, column or index to drop is gone.
_ALREADY_DONE = {1060, 1061, 1826} | {1051, 1091}
_ROW_FORMAT = text(
    "SELECT row_format, create_options FROM information_schema.tables "
    "WHERE table_schema = DATABASE() AND table_name = :name"
)


class ResumableDdl(MySQLImpl):
    """Skips finished steps, and keeps tables in the DYNAMIC row format: the older ones allow keys of 767 bytes only."""

    __dialect__ = "mysql"

    def create_table(self, table: Table, **options: Any) -> None:
        assert self.connection
        existing = inspect(self.connection)
        if not existing.has_table(table.name):
            if not self._default_is_dynamic():
                table.dialect_kwargs.setdefault("mysql_row_format", "DYNAMIC")
            super().create_table(table, **options)
            return
        if set(table.c.keys()) - {column["name"] for column in existing.get_columns(table.name)}:
            raise DeploymentCode.TABLE_NAME_TAKEN.refusal(table=table.name)
        self._make_dynamic(table.name)
        for index in table.indexes:
            self.create_index(index)

    def _exec(self, construct: Any, *args: Any, **options: Any) -> Any:
        if isinstance(construct, AlterTable):  # a rebuilt table would take the server's default format
            self._make_dynamic(construct.table_name)
        try:
            return super()._exec(construct, *args, **options)
        except DBAPIError as error:
            if mysql_error_number(error) not in _ALREADY_DONE:
                raise
            return None

    def _default_is_dynamic(self) -> bool:
        assert self.connection
        return bool(self.connection.scalar(text("SELECT @@innodb_default_row_format")) == "dynamic")

    def _make_dynamic(self, name: str) -> None:
        """Give a table the DYNAMIC row format, unless it names a format itself, as a compressed one does."""
        assert self.connection
        row_format, options = self.connection.execute(_ROW_FORMAT, {"name": name}).one()
        if "row_format" not in options.lower() and not (row_format == "Dynamic" and self._default_is_dynamic()):
            quoted = self.dialect.identifier_preparer.quote_identifier(name)
            self.connection.exec_driver_sql(f"ALTER TABLE {quoted} ROW_FORMAT=DYNAMIC")
