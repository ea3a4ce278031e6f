"""Bytes that do not belong in the database: uploads, raw rows, error files and exports."""

from pathlib import Path

from shelfgate.blobs.bucket import BucketStore
from shelfgate.blobs.folder import FolderStore
from shelfgate.blobs.store import RESTORED, BlobStore, StoreUnavailable
from shelfgate.settings import Settings

__all__ = ["RESTORED", "BlobStore", "FolderStore", "StoreUnavailable", "open_store"]


def open_store(settings: Settings, folder: str = "") -> BlobStore:
    """The store that the settings name, or a restored site's folder in it."""
    home = settings.home.resolve()
    if settings.blobs and settings.blobs.startswith("s3://"):
        return BucketStore(settings, home / "scratch", folder)
    return FolderStore(Path(settings.blobs) if settings.blobs else home / "blobs", folder)
