"""Finding dead letters: filters, pages, and the groups that share a cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, tzinfo
from typing import Self

from sqlalchemy import ColumnElement, Connection, func, or_, select

from shelfgate.errors import DeadLetterCode
from shelfgate.infra.db import DeadLetterDetailRow, Page, Record, page_of
from shelfgate.infra.db.paging import PAGE_SIZE
from shelfgate.infra.db.tables import dead_letter, merchant, task
from shelfgate.infra.dead_letters.kinds import DeadLetterStatus, ErrorStage, ErrorType
from shelfgate.infra.dead_letters.lifecycle import IS_OPEN
from shelfgate.model.keys import fold

NOBODY = "(nobody)"  # as an assignee; no user can have that name
GROUPED = 10_000  # so many of the newest dead letters are grouped on a page

_dead_letter = dead_letter.c
_retry = task.alias("retry")
_CHOICES = {"status": ("open", "all", *DeadLetterStatus), "stage": tuple(ErrorStage), "type": tuple(ErrorType)}
_WITH_NAMES = (
    select(dead_letter, task.c.public_id, task.c.title.label("task_title"), task.c.trace_id, task.c.operator_id)
    .add_columns(merchant.c.code.label("merchant_code"), merchant.c.name.label("merchant_name"))
    .add_columns(_retry.c.public_id.label("retry_public_id"), _retry.c.status.label("retry_status"))
    .outerjoin(task, task.c.id == _dead_letter.task_id)
    .outerjoin(_retry, _retry.c.id == _dead_letter.retry_task_id)
    .outerjoin(merchant, merchant.c.id == _dead_letter.merchant_id)
)


@dataclass(frozen=True)
class DeadLetterFilters:
    """Filters as a URL spells them. An empty one lets everything pass."""

    status: str = "open"  # or `all`, or one status
    stage: str = ""
    type: str = ""
    code: str = ""
    merchant: str = ""  # its code
    category: str = ""
    assignee: str = ""
    task: str = ""  # its public id
    since: str = ""  # ISO 8601; UTC unless it says otherwise
    until: str = ""  # as `since`; a day is included whole

    @classmethod
    def read(cls, inputs: Mapping[str, str], zone: tzinfo = UTC) -> Self:
        """Parse filters, and refuse a value that could match nothing. A time without an offset is in `zone`."""
        given = {option.name: text for option in fields(cls) if (text := inputs.get(option.name, "").strip()[:80])}
        for name, choices in _CHOICES.items():
            if name in given:
                choice = next((str(option) for option in choices if option.lower() == given[name].lower()), None)
                if choice is None:
                    raise DeadLetterCode.FILTER_UNKNOWN.refusal(name, value=given[name], choices=", ".join(choices))
                given[name] = choice
        for name in given.keys() & {"since", "until"}:
            try:
                moment = datetime.fromisoformat(given[name])
                if name == "until" and len(given[name]) <= len("2026-03-31"):
                    moment = datetime.combine(moment, datetime.max.time())
                given[name] = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC).isoformat()
            except (ValueError, OverflowError):
                raise DeadLetterCode.FILTER_NOT_A_DATE.refusal(name, value=given[name]) from None
        return cls(**given)

    def given(self) -> dict[str, str]:
        return {spec.name: value for spec in fields(self) if (value := getattr(self, spec.name)) != spec.default}

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.status not in ("all", ""):
            yield IS_OPEN if self.status == "open" else _dead_letter.status == self.status
        plain = (
            (_dead_letter.error_stage, self.stage),
            (_dead_letter.error_type, self.type),
            (_dead_letter.error_code, self.code.upper()),
            (_dead_letter.category_code, self.category.upper()),
        )
        for column, value in plain:
            if value:
                # The code is the most telling, so the function keeps the database off the other columns' indexes.
                yield (func.upper(column) if self.code and column is not _dead_letter.error_code else column) == value
        if self.assignee:
            yield _dead_letter.assignee.is_(None) if self.assignee == NOBODY else _dead_letter.assignee == self.assignee
        if self.merchant:
            named = select(merchant.c.id).where(merchant.c.code_key == fold(self.merchant))
            yield _dead_letter.merchant_id == named.correlate(None).scalar_subquery()
        if self.task:
            task_id = select(task.c.id).where(task.c.public_id == self.task.lower()).correlate(None).scalar_subquery()
            yield or_(_dead_letter.task_id == task_id, _dead_letter.first_task_id == task_id)
        if self.since:
            since = datetime.fromisoformat(self.since)
            yield _dead_letter.created_at >= (since if since.tzinfo else since.replace(tzinfo=UTC))
        if self.until:
            until = datetime.fromisoformat(self.until)
            yield _dead_letter.created_at <= (until if until.tzinfo else until.replace(tzinfo=UTC))


def find(conn: Connection, dead_letter_id: int) -> DeadLetterDetailRow | None:
    """Return a dead letter with the names of its task, its merchant, and the task that is sending it again."""
    return conn.execute(_WITH_NAMES.where(_dead_letter.id == dead_letter_id)).first()


def any_waits_for(conn: Connection, operator: str) -> bool:
    """Whether an open dead letter is assigned to this operator, or is unassigned and belongs to no task."""
    unowned = _dead_letter.task_id.is_(None) & _dead_letter.assignee.is_(None)
    first_open = select(_dead_letter.id).where(IS_OPEN).limit(1)
    return any(conn.scalar(first_open.where(which)) for which in (_dead_letter.assignee == operator, unowned))


def listing(conn: Connection, filters: DeadLetterFilters, after: int | None = None, size: int = PAGE_SIZE) -> Page:
    """Return a page of dead letters, newest first, with the names of their tasks and merchants."""
    return page_of(conn, _WITH_NAMES.where(*filters.conditions()), _dead_letter.id, after, newest_first=True, size=size)


def groups(conn: Connection, filters: DeadLetterFilters) -> Sequence[Record]:
    """Group the newest GROUPED dead letters by cause, largest first, each with `size`, `since` and `unassigned`."""
    columns = _dead_letter["error_stage", "error_type", "error_code", "created_at", "assignee"]
    newest = select(*columns).where(*filters.conditions()).order_by(_dead_letter.id.desc()).limit(GROUPED).subquery()
    cause, size = (newest.c.error_stage, newest.c.error_type, newest.c.error_code), func.count().label("size")
    unassigned = (func.count() - func.count(newest.c.assignee)).label("unassigned")
    query = select(*cause, size, unassigned, func.min(newest.c.created_at).label("since")).group_by(*cause)
    return conn.execute(query.order_by(size.desc(), *cause)).all()
