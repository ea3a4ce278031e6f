"""Flask classes for the console and the API that read a request in bounded memory and recognise a full disk."""

import io
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

from flask import Flask, Request, current_app
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.routing import IntegerConverter

from shelfgate import formats
from shelfgate.infra import disk
from shelfgate.infra.site import scratch_root

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

MAX_FORM_BYTES = 20 << 20
MAX_FORM_FIELDS = 100_000
# The longest value that a catalog keeps is 100,000 characters, each of up to 12 bytes once it is percent-encoded.
MAX_FIELD_BYTES = 2 << 20
MAX_PUBLIC_FORM_BYTES = 64 << 10
MAX_MULTIPART_TEXT_BYTES = 1 << 20
MAX_MULTIPART_PARTS = 1000
MAX_MULTIPART_FILES = 20
_FILE_BYTES_IN_MEMORY = 512 << 10


def max_upload_bytes() -> int:
    """Return the size limit of any request: the largest file plus the form's text fields."""
    return formats.MAX_BYTES + MAX_MULTIPART_TEXT_BYTES


def refuse_if_cut_off(stream: IO[bytes], content_length: int | None) -> None:
    """Raise if a body that was read to its end was truncated, as Werkzeug silently does to a long chunked body."""
    if content_length is None:
        stream.read(1)  # raises RequestEntityTooLarge at the limit


class _FormParser(FormDataParser):
    """Adds the limits that Werkzeug lacks: on a URL-encoded form's fields, and on a multipart form's total text."""

    def parse(
        self, stream: IO[bytes], mimetype: str, content_length: int | None, options: dict[str, str] | None = None
    ) -> tuple[IO[bytes], MultiDict[str, str], MultiDict[str, FileStorage]]:
        if mimetype == URLENCODED:
            body = stream.read()
            refuse_if_cut_off(stream, content_length)
            if body.count(b"&") >= MAX_FORM_FIELDS or max(map(len, body.split(b"&"))) > MAX_FIELD_BYTES:
                raise RequestEntityTooLarge
            stream = io.BytesIO(body)
        elif mimetype == MULTIPART:
            metered = _MultipartMeter(stream, self.stream_factory)
            stream, self.stream_factory = cast(IO[bytes], metered), metered.open_file
        return super().parse(stream, mimetype, content_length, options)


class _MultipartMeter:
    """Wraps a multipart stream to limit the number of files, and the other bytes, which the parser keeps in memory."""

    def __init__(self, stream: IO[bytes], stream_factory: Any) -> None:
        self._stream, self._stream_factory = stream, stream_factory
        self._bytes_read = 0
        self._files: list[IO[bytes]] = []

    def read(self, size: int) -> bytes:
        if self._bytes_read - sum(map(_size, self._files)) > MAX_MULTIPART_TEXT_BYTES:
            raise RequestEntityTooLarge
        block = self._stream.read(size)
        self._bytes_read += len(block)
        return block

    def open_file(self, *args: Any, **options: Any) -> IO[bytes]:
        if len(self._files) >= MAX_MULTIPART_FILES:
            raise RequestEntityTooLarge
        self._files.append(self._stream_factory(*args, **options))
        return self._files[-1]


def _size(file: IO[bytes]) -> int:
    position, size = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(position)
    return size


class LimitedRequest(Request):
    form_data_parser_class = _FormParser

    def _get_file_stream(self, *_args: Any, **_options: Any) -> IO[bytes]:
        folder = scratch_root(current_app.extensions["site"].settings)
        return cast(IO[bytes], SpooledTemporaryFile(_FILE_BYTES_IN_MEMORY, dir=str(folder)))


class _IdConverter(IntegerConverter):
    regex = r"[0-9]{1,18}"


class LimitedFlask(Flask):
    """A Flask application that limits forms and ids, and reports any error caused by a full disk as `DiskFull`."""

    request_class = LimitedRequest

    def __init__(self, import_name: str, **options: Any) -> None:
        super().__init__(import_name, **options)
        self.config.update(MAX_FORM_PARTS=MAX_MULTIPART_PARTS, MAX_FORM_MEMORY_SIZE=MAX_MULTIPART_TEXT_BYTES)
        self.url_map.converters["int"] = _IdConverter

    def handle_user_exception(self, e: Exception) -> Any:
        return super().handle_user_exception(disk.find_disk_full(e) or e)
