"""Bytes that do not belong in the database: uploads, raw rows, error files and exports."""

from shelfgate.blobs.folder import FolderStore
from shelfgate.blobs.store import BlobStore

__all__ = ["BlobStore", "FolderStore"]
