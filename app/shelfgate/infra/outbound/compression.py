"""Decompressing an answer: all of it, within a size limit.

httpx's own decoders have no size limit, stop after the first gzip member, and accept a stream that is cut short.
"""

import gzip
import io
import zlib

from shelfgate.i18n import _

GZIP_MAGIC = b"\x1f\x8b"
_UNSUPPORTED = ("br", "zstd", "compress", "x-compress")


class DecompressionError(Exception):
    """The data is cut short, damaged, or in an encoding that was not asked for. Its text says which."""


def decompress(data: bytes, encoding: str, limit: int) -> bytes:
    """Undo a `Content-Encoding`. The result is longer than `limit`, by one byte, only if the content is."""
    for name in reversed(encoding.lower().replace(",", " ").split()):
        if len(data) > limit:
            break
        if name in _UNSUPPORTED:
            raise DecompressionError(_("it is compressed with %(name)s, which was not asked for", name=name))
        try:
            if name in ("gzip", "x-gzip"):
                if not data:
                    raise EOFError
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
            elif name == "deflate":
                data = _inflate(data, limit)
        except EOFError:
            raise DecompressionError(_("its %(name)s data is cut short", name=name)) from None
        except (gzip.BadGzipFile, zlib.error):
            raise DecompressionError(_("its %(name)s data is damaged", name=name)) from None
    return data


def _inflate(data: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj()
    content = stream.decompress(data, limit + 1)
    if stream.unused_data:
        raise zlib.error
    if not stream.eof and len(content) <= limit:
        raise EOFError
    return content
