"""Blobs as files in a folder, which several hosts may share."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from shelfgate.infra import file_modes
from shelfgate.infra.blobs.store import RESTORED


class FolderStore:
    """Other users get no permissions on blobs. The folder's group gets those that it has on the folder itself."""

    def __init__(self, root: Path, folder: str = "") -> None:
        self._store_root, self._root = root, root / folder

    def __str__(self) -> str:
        return str(self._root)

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        path = self._root / key
        self._store_root.mkdir(file_modes.PRIVATE_FOLDER, parents=True, exist_ok=True)
        group = self._store_root.stat().st_mode & (stat.S_IRWXG | stat.S_ISGID)
        file_modes.create_folder(path.parent, file_modes.PRIVATE_FOLDER | group)
        partial = path.with_name(f".{path.name}.{secrets.token_hex(6)}")
        try:
            with file_modes.create_file(partial, file_modes.PRIVATE_FILE | group & 0o060) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # the database is about to point at it
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def open(self, key: str) -> BinaryIO:
        return (self._root / key).open("rb")

    def local_path(self, key: str) -> nullcontext[Path]:
        return nullcontext(self._root / key)

    def delete(self, prefix: str) -> None:
        path = self._root / prefix
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def keys(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self._root, onerror=_raise_unless_gone, followlinks=True):
            inside = Path(folder).relative_to(self._root)
            folders[:] = [name for name in folders if inside / name != Path(RESTORED)]
            yield from ((inside / name).as_posix() for name in names if not name.startswith("."))


def _raise_unless_gone(error: OSError) -> None:
    """Raise an error of `os.walk` unless the folder is gone. An unreadable folder must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError):
        raise error
