"""A whole site in one file, which can be restored into either kind of database and of blob store."""

from shelfgate.backup.making import make
from shelfgate.backup.manifest import Manifest
from shelfgate.backup.restoring import restore

__all__ = ["Manifest", "make", "restore"]
