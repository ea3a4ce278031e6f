"""Blobs as files in a folder, which several hosts may share."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def __str__(self) -> str:
        return str(self._root)

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        path = self._root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{secrets.token_hex(6)}")
        try:
            with partial.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # the database is about to point at it
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def open(self, key: str) -> BinaryIO:
        return (self._root / key).open("rb")

    @contextmanager
    def local_path(self, key: str) -> Iterator[Path]:
        yield self._root / key

    def delete(self, prefix: str) -> None:
        path = self._root / prefix
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def keys(self) -> Iterator[str]:
        for folder, _, names in os.walk(self._root, onerror=_unless_gone, followlinks=True):
            inside = Path(folder).relative_to(self._root)
            yield from ((inside / name).as_posix() for name in names if not name.startswith("."))


def _unless_gone(error: OSError) -> None:
    """A folder that cannot be read must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError):
        raise error
