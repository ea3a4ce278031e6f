"""Products that wait for a brand or a city to be mapped.

Planning only records them in their task. They become dead letters when the task is applied, so a preview or a dry
run leaves nothing that could be sent again.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Join, distinct, func, select

from shelfgate.catalog.categories import MasterDataKind
from shelfgate.catalog.categories.lookup import word_key
from shelfgate.errors import Code, Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Record, TaskRow, upsert_many
from shelfgate.infra.db.tables import dead_letter, merchant, task as task_table, unmapped_value
from shelfgate.infra.dead_letters import DeadLetterStatus, ErrorType, NewDeadLetter
from shelfgate.pipeline.product_plan import PlanItem, ProductPlan
from shelfgate.pipeline.validation.references import UNMAPPED

SHOWN = 100

_value, _dead_letter = unmapped_value.c, dead_letter.c
_KINDS: dict[Code, MasterDataKind] = {code: kind for kind, code in UNMAPPED.items()}


def is_held(item: PlanItem) -> bool:
    """Tell whether a mapping is all that a row lacks. A row with other errors too is its author's to correct."""
    errors = item.row.errors
    return bool(errors) and all(error.code in _KINDS for error in errors)


def save_from_plans(conn: Connection, task: TaskRow, plans: Mapping[str, ProductPlan]) -> None:
    rows = {}
    for key, plan in plans.items():
        held = [item for item in plan.items if is_held(item)]
        for error in (error for item in held for error in item.row.errors):
            rows[key, error.code] = _row(task.id, held[0].item_no, task.merchant_id, key, error)
    upsert_many(conn, unmapped_value, list(rows.values()))


def save_from_failures(conn: Connection, failures: Iterable[NewDeadLetter]) -> None:
    """Record the words of products that failed at publishing because an entry was removed since the plan."""
    held = (failure for failure in failures if failure.problem.code in _KINDS)
    rows = [_row(new.task_id, new.item_no, new.merchant_id, new.object_key, new.problem) for new in held]
    upsert_many(conn, unmapped_value, rows)


def with_dead_letters() -> Join:
    """Join the unmapped values with their dead letters, where those are open and not being retried."""
    same = (_dead_letter.task_id == _value.task_id) & (_dead_letter.item_no == _value.item_no)
    is_open = (_dead_letter.error_type == ErrorType.MAPPING_REQUIRED) & dead_letters.IS_OPEN
    is_idle = (_dead_letter.status != DeadLetterStatus.RETRYING) & _dead_letter.retry_task_id.is_(None)
    return unmapped_value.join(dead_letter, same & is_open & is_idle)


def for_word(kind: MasterDataKind, word: str) -> ColumnElement[bool]:
    return (_value.kind == kind) & (_value.word_key == word_key(word))


def waiting(conn: Connection) -> Sequence[Record]:
    """List each merchant's unmapped words with their latest task, those that hold up the most products first."""
    products = func.count(distinct(_value.product_key)).label("products")
    words = (
        select(
            _value.kind,
            _value.word_key,
            _value.merchant_id,
            products,
            func.min(_value.word).label("word"),
            func.min(merchant.c.name).label("merchant_name"),
            func.min(merchant.c.code).label("merchant_code"),
            func.min(_dead_letter.created_at).label("since"),
            func.max(_value.task_id).label("task_id"),
        )
        .select_from(with_dead_letters().join(merchant, merchant.c.id == _value.merchant_id))
        .group_by(_value.kind, _value.word_key, _value.merchant_id)
        .subquery()
    )
    query = select(words, task_table.c.public_id).join(task_table, task_table.c.id == words.c.task_id)
    return conn.execute(query.order_by(words.c.products.desc(), words.c.word).limit(SHOWN)).all()


def ignore(conn: Connection, by: Actor, kind: MasterDataKind, word: str, merchant_id: int) -> int:
    """Close the dead letters that wait for a word, and return how many. Their rows stay failed."""
    held = select(_value.item_no).where(
        _value.task_id == _dead_letter.task_id,
        _value.item_no == _dead_letter.item_no,
        _value.merchant_id == merchant_id,
        for_word(kind, word),
    )
    which = (_dead_letter.error_type == ErrorType.MAPPING_REQUIRED) & held.exists()
    if closed := dead_letters.close(conn, which, DeadLetterStatus.IGNORED, by=by.name):
        detail = {"kind": kind, "word": word, "letters": closed}
        audit.record_all(conn, [audit.AuditEntry(by.name, "mapping.ignored", detail, merchant_id)])
    return closed


def _row(task_id: int | None, item_no: int | None, merchant_id: int | None, key: str, error: Problem) -> dict[str, Any]:
    word = error.params["value"]
    place = {"task_id": task_id, "item_no": item_no, "merchant_id": merchant_id, "product_key": key}
    return place | {"kind": _KINDS[error.code], "word_key": word_key(word), "word": word}
