"""Category templates are rows. Editing one adds a version, and old versions stay."""

from collections.abc import Mapping

from sqlalchemy import Connection, func, select

from shelfgate.db.tables import category_template
from shelfgate.model.template import CategoryTemplate

GENERAL = "GENERAL"

Templates = Mapping[str, CategoryTemplate]


def current_templates(conn: Connection) -> dict[str, CategoryTemplate]:
    """The newest version of each category, by code."""
    columns = category_template.c
    newest = select(columns.code, func.max(columns.version).label("version")).group_by(columns.code).subquery()
    query = select(category_template).join(
        newest, (columns.code == newest.c.code) & (columns.version == newest.c.version)
    )
    return {
        row.code: CategoryTemplate(code=row.code, version=row.version, **row.definition)
        for row in conn.execute(query.order_by(columns.code))
    }
