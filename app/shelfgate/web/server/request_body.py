"""Where the web server keeps a request's body until all of it has arrived."""

import io
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

_BYTES_IN_MEMORY = 128 << 10


class RequestBody(io.RawIOBase):
    """A buffer for Waitress that overflows into an unnamed file.

    A body may hold voucher codes, which never reach a disk in the clear, so it is encrypted under a key of its own.
    If a write fails, the rest is dropped and reading raises that error, so that the application can answer it.
    """

    def __init__(self, folder: Path) -> None:
        cipher = Cipher(algorithms.AES(secrets.token_bytes(32)), modes.CTR(bytes(16)))
        self._encryptor, self._decryptor = cipher.encryptor(), cipher.decryptor()
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._length = 0
        self._error: OSError | None = None

    def __len__(self) -> int:
        return self._length

    def append(self, data: bytes) -> None:
        self._length += len(data)
        if self._error is None:
            try:
                self._file.write(self._encryptor.update(data))
                self._file.flush()
            except OSError as error:
                self._error = error
                self.close()

    def getfile(self) -> io.RawIOBase:
        if self._error is None:
            self._file.seek(0)
        return self

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._error:
            raise self._error
        data = self._decryptor.update(self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        with suppress(OSError):  # closing tries a failed write again
            self._file.close()
