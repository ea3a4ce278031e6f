"""Uploads and downloads. A row is marked before its blob goes, so a crash in between leaves only an orphan."""

from datetime import timedelta

from sqlalchemy import select, update

from shelfgate import clock
from shelfgate.infra.db import delete_in, fetch_in
from shelfgate.infra.db.tables import download, task, upload
from shelfgate.ops.downloads import downloads
from shelfgate.ops.downloads.downloads import DownloadStatus
from shelfgate.ops.retention.slices import BLOBS, Slice

_IN_THE_WIZARD = timedelta(days=1)  # however short the age asked for, someone may still be choosing its columns


def prune_uploads(part: Slice) -> bool:
    """A file goes with the last of its tasks, and its row stays for their sake. One without a task goes whole."""
    kept = upload.c
    with part.transaction() as conn:
        old = select(kept.id).where(kept.pruned_at.is_(None), kept.created_at <= part.before)
        ids = conn.scalars(old.where(kept.id > part.place.get("after", 0)).order_by(kept.id).limit(BLOBS)).all()
        # Whoever starts an import holds this lock too, so its task is seen below or is refused.
        found = fetch_in(conn, select(upload).order_by(kept.id).with_for_update(), kept.id, ids)
        tasks = fetch_in(conn, select(task.c.upload_id, task.c.pruned_at), task.c.upload_id, ids)
        used, needed = {row.upload_id for row in tasks}, {row.upload_id for row in tasks if not row.pruned_at}
        unused = {row.id for row in found if row.id not in used and row.created_at < clock.now() - _IN_THE_WIZARD}
        conn.execute(update(upload).where(kept.id.in_(used - needed)).values(pruned_at=clock.now()))
        delete_in(conn, kept.id, unused)
        gone = [row.blob_key for row in found if row.id in unused | (used - needed)]
        part.place = {"after": max(ids, default=0)}
        part.counts["uploads"] += len(gone)
    for key in gone:
        part.site.blobs.delete(key)
    return len(ids) < BLOBS


def prune_downloads(part: Slice) -> bool:
    """The row stays, so that an old link can say what became of the file."""
    made = download.c
    with part.transaction() as conn:
        old = select(made.id, made.public_id).where(made.status == DownloadStatus.READY, made.created_at <= part.before)
        found = conn.execute(old.where(made.id > part.place.get("after", 0)).order_by(made.id).limit(BLOBS)).all()
        ids = [row.id for row in found]
        conn.execute(update(download).where(made.id.in_(ids)).values(status=DownloadStatus.PRUNED))
        part.place = {"after": max(ids, default=0)}
        part.counts["downloads"] += len(ids)
    for row in found:
        part.site.blobs.delete(downloads.blob_key(row))
    return len(ids) < BLOBS
