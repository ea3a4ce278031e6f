"""What the rest of the program may assume of a blob store: no more than an object store can do."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from shelfgate.errors import DeploymentCode, Problem

# Under this prefix each site that was restored into the store has a folder of its own, which no other site touches.
RESTORED = "restored/"


class StoreUnavailable(OSError):
    """The store is away or refuses us. It is an outage, which no row and no user is to blame for."""

    @property
    def problem(self) -> Problem:
        return DeploymentCode.BLOBS_UNAVAILABLE.error(cause=str(self).rstrip("."))


class BlobStore(Protocol):
    """Keys are made by the program, never by a user, and look like `rows/17/0`."""

    def create(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A file to write. The blob appears whole when the block ends well, and else not at all."""

    def open(self, key: str) -> BinaryIO:
        """Raises FileNotFoundError if there is no such blob."""

    def local_path(self, key: str) -> AbstractContextManager[Path]:
        """The blob as a file on this host, for readers that must seek."""

    def delete(self, prefix: str) -> None:
        """Remove a blob, or all those under `prefix/`."""

    def keys(self) -> Iterator[str]:
        """Those of all blobs, in no order. Restored sites' folders in the store are left out."""
