"""Permissions of the files and folders that hold a site's private data."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700


def create_file(path: Path, mode: int = PRIVATE_FILE) -> BinaryIO:
    """Open a new file, whose permissions are `mode` whatever the umask is. Raises FileExistsError."""
    file = open(path, "x+b", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    _set_mode(path, mode)
    return file


def create_folder(path: Path, mode: int) -> None:
    """Make a folder and its missing parents, each with the permissions `mode` whatever the umask is."""
    if not path.is_dir():
        create_folder(path.parent, mode)
        with suppress(FileExistsError):
            path.mkdir(mode)
            _set_mode(path, mode)


def close_to_others(path: Path) -> None:
    """Take away the permissions that a usual umask leaves to other users, if `path` exists and has them.

    A group that may write keeps its permissions: that is how several accounts share a site.
    """
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & stat.S_IRWXO:
            _set_mode(path, mode & ~(stat.S_IRWXO if mode & stat.S_IWGRP else stat.S_IRWXO | stat.S_IRWXG))


def _set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # it is another account's, or the file system is read-only or keeps no modes
        path.chmod(mode)
