"""Bytes that do not belong in the database: uploads, raw rows, error files and exports."""

from pathlib import Path

from shelfgate.blobs.bucket import BucketStore
from shelfgate.blobs.folder import FolderStore
from shelfgate.blobs.store import BlobStore, StoreUnavailable
from shelfgate.settings import Settings

__all__ = ["BlobStore", "FolderStore", "StoreUnavailable", "open_store"]


def open_store(settings: Settings) -> BlobStore:
    home = settings.home.resolve()
    if settings.blobs and settings.blobs.startswith("s3://"):
        return BucketStore(settings, home / "scratch")
    return FolderStore(Path(settings.blobs) if settings.blobs else home / "blobs")
