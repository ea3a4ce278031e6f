"""The interface of a blob store, limited to what an object store can do."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from shelfgate.errors import DeploymentCode, Problem

# Under this prefix each site that was restored into the store has a folder of its own, which no other site touches.
RESTORED = "restored/"


class StoreUnavailable(OSError):
    """The store is unreachable or denies access. That is an outage, and no fault of a row or a user."""

    @property
    def problem(self) -> Problem:
        return DeploymentCode.BLOBS_UNAVAILABLE.error(cause=str(self).rstrip("."))


class BlobStore(Protocol):
    """Keys are made by the program, never by a user, and look like `rows/17/0`."""

    def create(self, key: str) -> AbstractContextManager[BinaryIO]:
        """Open a new blob for writing. It appears whole when the block ends, or not at all if the block raises."""

    def open(self, key: str) -> BinaryIO:
        """Open a blob for reading. Raises FileNotFoundError if it does not exist."""

    def local_path(self, key: str) -> AbstractContextManager[Path]:
        """The blob as a file on this host, for readers that must seek."""

    def delete(self, prefix: str) -> None:
        """Remove a blob, or all those under `prefix/`."""

    def keys(self) -> Iterator[str]:
        """The keys of all blobs, in no order. Restored sites' folders in the store are left out."""
