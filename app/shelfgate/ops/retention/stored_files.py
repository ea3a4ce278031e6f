"""Pruning of uploads and downloads. A row is marked before its blob is deleted, so a crash leaves only an orphan."""

from datetime import timedelta

from sqlalchemy import select, update

from shelfgate import clock
from shelfgate.infra.db import delete_in, fetch_in
from shelfgate.infra.db.tables import download, task, upload
from shelfgate.ops.downloads import downloads
from shelfgate.ops.downloads.downloads import DownloadStatus
from shelfgate.ops.retention.state import BLOBS, PruningState

_WIZARD_GRACE = timedelta(days=1)  # however short the age asked for, someone may still be choosing its columns


def prune_uploads(state: PruningState) -> bool:
    """Delete the files whose tasks are all pruned, and keep their rows. An upload without a task loses its row too."""
    columns, after = upload.c, state.position.get("after", 0)
    with state.transaction() as conn:
        old = select(columns.id).where(columns.pruned_at.is_(None), columns.created_at <= state.before)
        ids = conn.scalars(old.where(columns.id > after).order_by(columns.id).limit(BLOBS)).all()
        # Whoever starts an import holds this lock too, so its task is seen below or is refused.
        found = fetch_in(conn, select(upload).order_by(columns.id).with_for_update(), columns.id, ids)
        tasks = fetch_in(conn, select(task.c.upload_id, task.c.pruned_at), task.c.upload_id, ids)
        used, needed = {row.upload_id for row in tasks}, {row.upload_id for row in tasks if not row.pruned_at}
        unused = {row.id for row in found if row.id not in used and row.created_at < clock.now() - _WIZARD_GRACE}
        conn.execute(update(upload).where(columns.id.in_(used - needed)).values(pruned_at=clock.now()))
        delete_in(conn, columns.id, unused)
        gone = [row.blob_key for row in found if row.id in unused | (used - needed)]
        state.position = {"after": max(ids, default=0)}
        state.counts["uploads"] += len(gone)
    for key in gone:
        state.site.blobs.delete(key)
    return len(ids) < BLOBS


def prune_downloads(state: PruningState) -> bool:
    """Delete old downloads' files. The rows stay, so that an old link can say what became of its file."""
    columns, after = download.c, state.position.get("after", 0)
    with state.transaction() as conn:
        ready = select(columns.id, columns.public_id).where(columns.status == DownloadStatus.READY, columns.id > after)
        found = conn.execute(ready.where(columns.created_at <= state.before).order_by(columns.id).limit(BLOBS)).all()
        ids = [row.id for row in found]
        conn.execute(update(download).where(columns.id.in_(ids)).values(status=DownloadStatus.PRUNED))
        state.position = {"after": max(ids, default=0)}
        state.counts["downloads"] += len(ids)
    for row in found:
        state.site.blobs.delete(downloads.blob_key(row))
    return len(ids) < BLOBS
