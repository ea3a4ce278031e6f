"""Identical proposals share a verdict, but each task publishes its own. Only the first of them makes a version."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct
from shelfgate.errors import HistoryCode, Problem
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import change_log, task
from shelfgate.infra.db.tables import change_request as change
from shelfgate.model.merge import rebase
from shelfgate.pipeline import staging
from shelfgate.pipeline.staging import StagedChange
from shelfgate.pipeline.statuses import ChangeStatus


def spent(
    conn: Connection,
    staged: Sequence[StagedChange],
    approved: Mapping[int, Record],
    published: Mapping[str, PublishedProduct],
) -> dict[str, StagedChange]:
    """By key, what is left of the approved changes that a twin has published since their approval.

    Published a second time, they would bring back what an undo or an edit has taken away in between.
    """
    moved = [one for one in staged if one.key in published and published[one.key].version > (one.base_version or 0) + 1]
    if not moved:
        return {}
    firsts = _publishers(conn, published[moved[0].key].merchant_id, moved)
    pairs = [
        (one, first)
        for one in moved
        if (first := firsts.get(one.key)) and (since := approved[one.item_no].decided_at) and first.created_at >= since
    ]
    wanted = {(first.spu_id, n) for one, first in pairs for n in (one.base_version or 0, first.published_version)}
    documents, left = catalog.documents(conn, wanted), {}
    for one, first in pairs:
        base, then = documents.get((first.spu_id, one.base_version or 0)), first.published_version
        rebased = rebase(base, documents[first.spu_id, then], one.patch)
        if not rebased.patch:
            counts = [c._replace(sku_id=rebased.adopted.get(c.sku_id, c.sku_id)) for c in one.counts]
            left[one.key] = replace(one, spu_id=first.spu_id, base_version=then, patch=rebased.patch, counts=counts)
    return left


def published_instead(conn: Connection, task_id: int, merchant_id: int, keys: Iterable[str]) -> dict[str, Problem]:
    """By key, a warning that names the task whose version holds what this one had proposed too."""
    query = select(change.c.task_id, change.c.item_no, change.c.status).where(
        change.c.merchant_id == merchant_id, change.c.task_id + 0 == task_id
    )
    own = [row for row in fetch_in(conn, query, change.c.product_key, keys) if row.status == ChangeStatus.PUBLISHED]
    firsts = _publishers(conn, merchant_id, list(staging.of_changes(conn, own).values()))
    return {key: HistoryCode.PUBLISHED_BY_TWIN.warning(task=first.public_id) for key, first in firsts.items()}


def approved_with(conn: Connection, task_id: int) -> list[int]:
    """The other tasks that have yet to publish an approved change which this one made too."""
    own = change.alias("own")
    same = select(own.c.item_no).where(
        own.c.merchant_id == change.c.merchant_id,
        own.c.product_key == change.c.product_key,
        own.c.task_id + 0 == task_id,
        own.c.payload_hash == change.c.payload_hash,
    )
    others = select(change.c.task_id).where(change.c.status == ChangeStatus.APPROVED, change.c.task_id != task_id)
    return list(conn.scalars(others.where(same.exists()).distinct()))


def _publishers(conn: Connection, merchant_id: int, staged: Sequence[StagedChange]) -> dict[str, Record]:
    """By key, the last change of another task that made a version of the very same patch."""
    wanted = {one.key: (one, one.fingerprint()) for one in staged}
    made = (change_log.c.spu_id == change.c.spu_id) & (change_log.c.version == change.c.published_version)
    columns = (change.c.product_key, change.c.payload_hash, change.c.spu_id, change.c.published_version)
    query = (
        select(*columns, change.c.task_id, change_log.c.created_at, task.c.public_id)
        .select_from(change.join(change_log, made).join(task, task.c.id == change.c.task_id))
        .where(change.c.merchant_id == merchant_id)
    )
    found = {}
    for row in sorted(fetch_in(conn, query, change.c.product_key, wanted), key=lambda row: row.published_version):
        one, fingerprint = wanted[row.product_key]
        is_later = row.published_version > (one.base_version or 0)
        if is_later and row.payload_hash == fingerprint and row.task_id != one.task_id:
            found[row.product_key] = row
    return found
