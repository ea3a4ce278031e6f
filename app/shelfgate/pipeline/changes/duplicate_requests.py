"""Identical proposals share a verdict, but each task publishes its own. Only the first of them makes a version."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate import catalog
from shelfgate.errors import HistoryCode, Problem
from shelfgate.infra.db import ChangeRequestRow, fetch_in
from shelfgate.infra.db.tables import change_log, change_request as change, task
from shelfgate.model.merge import rebase
from shelfgate.pipeline import staging
from shelfgate.pipeline.staging import PublishedByKey, StagedChange
from shelfgate.pipeline.statuses import ChangeStatus


class _Version(NamedTuple):
    spu_id: int
    version: int
    created_at: datetime
    public_id: str  # of the task that published it


def already_published(
    conn: Connection,
    staged: Sequence[StagedChange],
    approved: Mapping[int, ChangeRequestRow],
    published: PublishedByKey,
) -> dict[str, StagedChange]:
    """Return by key, with empty patches, the approved changes that a duplicate has published since the approval.

    Published a second time, they would bring back what an undo or an edit has taken away in between.
    """
    moved = [own for own in staged if own.key in published and published[own.key].version > (own.base_version or 0) + 1]
    if not moved:
        return {}
    firsts = _publishers(conn, published[moved[0].key].merchant_id, moved)
    decided = ((own, firsts.get(own.key), approved[own.item_no].decided_at) for own in moved)
    pairs = [(own, first) for own, first, since in decided if first and since and first.created_at >= since]
    wanted = {(first.spu_id, n) for own, first in pairs for n in (own.base_version or 0, first.version)}
    documents, emptied = catalog.documents(conn, wanted), {}
    for own, first in pairs:
        base = documents.get((first.spu_id, own.base_version or 0))
        rebased = rebase(base, documents[first.spu_id, first.version], own.patch)
        if not rebased.patch:
            emptied[own.key] = own.moved_onto(first.spu_id, first.version, rebased)
    return emptied


def published_instead(conn: Connection, task_id: int, merchant_id: int, keys: Iterable[str]) -> dict[str, Problem]:
    """Return, by key, a warning that names the other task whose version holds what this task had proposed too."""
    query = select(change.c.task_id, change.c.item_no, change.c.status).where(
        change.c.merchant_id == merchant_id, change.c.task_id + 0 == task_id
    )
    own = [row for row in fetch_in(conn, query, change.c.product_key, keys) if row.status == ChangeStatus.PUBLISHED]
    firsts = _publishers(conn, merchant_id, list(staging.of_changes(conn, own).values()))
    return {key: HistoryCode.PUBLISHED_BY_TWIN.warning(task=first.public_id) for key, first in firsts.items()}


def approved_with(conn: Connection, task_id: int) -> list[int]:
    """Return the ids of other tasks that have yet to publish an approved change which this task made too."""
    own = change.alias("own")
    same = select(own.c.item_no).where(
        own.c.merchant_id == change.c.merchant_id,
        own.c.product_key == change.c.product_key,
        own.c.task_id + 0 == task_id,
        own.c.payload_hash == change.c.payload_hash,
    )
    others = select(change.c.task_id).where(change.c.status == ChangeStatus.APPROVED, change.c.task_id != task_id)
    return list(conn.scalars(others.where(same.exists()).distinct()))


def _publishers(conn: Connection, merchant_id: int, staged: Sequence[StagedChange]) -> dict[str, _Version]:
    """Return, by key, the latest version that another task made with the very same patch."""
    wanted = {own.key: (own, own.fingerprint()) for own in staged}
    made = (change_log.c.spu_id == change.c.spu_id) & (change_log.c.version == change.c.published_version)
    columns = (change.c.product_key, change.c.payload_hash, change.c.spu_id, change.c.published_version)
    query = (
        select(*columns, change.c.task_id, change_log.c.created_at, task.c.public_id)
        .select_from(change.join(change_log, made).join(task, task.c.id == change.c.task_id))
        .where(change.c.merchant_id == merchant_id)
    )
    found = {}
    for row in sorted(fetch_in(conn, query, change.c.product_key, wanted), key=lambda row: row.published_version):
        own, fingerprint = wanted[row.product_key]
        is_later = row.published_version > (own.base_version or 0)
        if is_later and row.payload_hash == fingerprint and row.task_id != own.task_id:
            found[row.product_key] = _Version(row.spu_id, row.published_version, row.created_at, row.public_id)
    return found
