"""Bytes that do not belong in the database: uploads, raw rows, error files and exports."""

import stat
from contextlib import suppress
from pathlib import Path

from shelfgate.infra import file_modes
from shelfgate.infra.blobs.bucket import BucketStore
from shelfgate.infra.blobs.folder import FolderStore
from shelfgate.infra.blobs.store import RESTORED, BlobStore, StoreUnavailable
from shelfgate.infra.settings import Settings


def open_store(settings: Settings, folder: str = "") -> BlobStore:
    """The store that the settings name, or a restored site's folder in it."""
    home = settings.home.resolve()
    if settings.blobs and settings.blobs.startswith("s3://"):
        return BucketStore(settings, home / "scratch", folder)
    root = Path(settings.blobs) if settings.blobs else home / "blobs"
    with suppress(OSError):  # a folder that is missing or away is reported when it is used
        if not _has_other_users(root, settings.jsonld_mirror):
            file_modes.close_to_others(root)
    return FolderStore(root, folder)


def _has_other_users(root: Path, mirror: Path | None) -> bool:
    """True for a folder like /tmp, and for one that a web server passes through on its way to the mirror."""
    return bool(root.stat().st_mode & stat.S_ISVTX or (mirror and mirror.resolve().is_relative_to(root.resolve())))
