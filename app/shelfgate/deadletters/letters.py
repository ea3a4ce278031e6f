"""Recording dead letters and closing them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, select, update

from shelfgate import clock
from shelfgate.db import Page, insert_many, page_of
from shelfgate.db.tables import dead_letter, task
from shelfgate.errors import Problem


class Stage(StrEnum):
    PARSE = "PARSE"
    VALIDATION = "VALIDATION"
    MAPPING = "MAPPING"
    REVIEW = "REVIEW"
    PUBLISH = "PUBLISH"
    OUTBOX = "OUTBOX"
    INDEX = "INDEX"
    CACHE = "CACHE"
    JSONLD = "JSONLD"


class ErrorType(StrEnum):
    RETRYABLE = "RETRYABLE"
    NON_RETRYABLE = "NON_RETRYABLE"
    MAPPING_REQUIRED = "MAPPING_REQUIRED"
    RISK_BLOCKED = "RISK_BLOCKED"
    VERSION_CONFLICT = "VERSION_CONFLICT"


class LetterStatus(StrEnum):
    PENDING = "PENDING"
    RETRYING = "RETRYING"
    MANUAL_FIX = "MANUAL_FIX"
    RESOLVED = "RESOLVED"
    IGNORED = "IGNORED"
    FAILED = "FAILED"


OPEN = (LetterStatus.PENDING, LetterStatus.RETRYING, LetterStatus.MANUAL_FIX, LetterStatus.FAILED)


@dataclass(frozen=True)
class Letter:
    stage: Stage
    type: ErrorType
    problem: Problem
    object_key: str
    merchant_id: int | None = None
    task_id: int | None = None
    item_no: int | None = None
    spu_id: int | None = None
    category_code: str | None = None


def post(conn: Connection, letters: Iterable[Letter]) -> None:
    now = clock.now()
    rows = [
        {
            "task_id": letter.task_id,
            "item_no": letter.item_no,
            "merchant_id": letter.merchant_id,
            "spu_id": letter.spu_id,
            "category_code": letter.category_code,
            "object_key": letter.object_key[:255],
            "error_stage": letter.stage,
            "error_type": letter.type,
            "error_code": letter.problem.code.name,
            "problem": letter.problem.to_json(),
            "status": LetterStatus.PENDING,
            "created_at": now,
        }
        for letter in letters
    ]
    insert_many(conn, dead_letter, rows)


def open_letters(conn: Connection, after: int | None) -> Page:
    query = select(dead_letter, task.c.public_id).outerjoin(task, task.c.id == dead_letter.c.task_id)
    return page_of(conn, query.where(dead_letter.c.status.in_(OPEN)), dead_letter.c.id, after, newest_first=True)


def close(conn: Connection, which: ColumnElement[bool], status: LetterStatus, note: str | None = None) -> int:
    """Close the open letters among `which`, and say how many those were."""
    statement = update(dead_letter).where(which, dead_letter.c.status.in_(OPEN))
    noted = {"fix_note": note} if note else {}
    return conn.execute(statement.values(status=status, resolved_at=clock.now(), **noted)).rowcount


def resolve_for_products(conn: Connection, stage: Stage, spu_ids: Collection[int]) -> None:
    """The stage has now succeeded for these products."""
    if spu_ids:
        which = dead_letter.c.spu_id.in_(spu_ids) & (dead_letter.c.error_stage == stage)
        close(conn, which, LetterStatus.RESOLVED)
