"""Asks before a file with only some of a merchant's stock locations replaces its SKUs' totals."""

from sqlalchemy import Connection, select

from shelfgate import formats
from shelfgate.errors import QuestionCode
from shelfgate.formats.cells import excerpt
from shelfgate.i18n import _
from shelfgate.infra.db import TaskRow, tables
from shelfgate.model.keys import fold
from shelfgate.pipeline.statuses import TaskType
from shelfgate.stock import stores

_IMPORTS_SEARCHED = 200


def check(conn: Connection, task: TaskRow, reading: formats.Reading, choices: formats.Choices) -> None:
    """Raise `NeedsAnswer` if the file lacks locations of the last import. The answer holds for this file only."""
    if not reading.locations or reading.partial:
        return
    column, listed = next(iter(reading.locations.values())), set(map(fold, reading.locations))
    if is_confirmed(column, reading.headers, choices):
        return
    # A SKU whose stock is kept by store keeps the counts of the stores that a file leaves out.
    if listed <= {fold(name) for store in stores.of_merchant(conn, task.merchant_id).items() for name in store}:
        return
    if missing := [name for name in _last_locations(conn, task) if fold(name) not in listed]:
        problem = QuestionCode.LOCATIONS_MISSING.error(names=excerpt(", ".join(missing), 200))
        answer = (f"{column}={formats.AUTO}", _("These SKUs have no stock there"))
        raise formats.NeedsAnswer((formats.Question(problem, "mapping", (answer,), column=column),))


def is_confirmed(column: str, headers: list[str], choices: formats.Choices) -> bool:
    """Whether the user has mapped the column for this file, by its header or by its number."""
    names = {fold(column), *(f"#{number}" for number, header in enumerate(headers, 1) if header == column)}
    return any(fold(name) in names for name, _field in choices.mapping)


def _last_locations(conn: Connection, task: TaskRow) -> list[str]:
    """Return the locations of the merchant's latest confirmed import that gave stock by location."""
    other = tables.task.c
    query = select(other.reading).where(
        other.merchant_id == task.merchant_id,
        ~other.routine,
        other.task_type == TaskType.BATCH_IMPORT,
        other.id < task.id,
        other.confirmed,
        other.success_count + other.skipped_count > 0,
    )
    readings = conn.execute(query.order_by(other.id.desc()).limit(_IMPORTS_SEARCHED)).scalars().all()
    return next((list(r["locations"]) for r in readings if r and r.get("locations") and not r["partial"]), [])
