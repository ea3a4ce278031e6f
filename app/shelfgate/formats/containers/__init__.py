"""Bytes to lines of cells. A container is told by its content, never by its name."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from shelfgate.errors import FileCode
from shelfgate.formats.containers.archive import Archive
from shelfgate.formats.containers.book import Book, HeaderScore
from shelfgate.formats.containers.delimited import Delimited
from shelfgate.formats.containers.encoding import choose_encoding
from shelfgate.formats.containers.feed import Feed
from shelfgate.formats.containers.ods import Ods
from shelfgate.formats.containers.xls import open_xls
from shelfgate.formats.containers.xlsx import Xlsx
from shelfgate.formats.limits import MAX_BYTES, MB
from shelfgate.formats.types import Choices

_PICTURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "TIFF": rb"II\*\x00|MM\x00\*",
    "BMP": rb"BM....\x00\x00\x00\x00",
    "HEIF": rb"\x00...ftyp(?:hei|mif|avi)",
}
_OTHERS = {
    "gzip": rb"\x1f\x8b",
    "RAR": rb"Rar!\x1a",
    "7z": rb"7z\xbc\xaf",
    "RTF": rb"\{\\rtf",
    "SQLite": rb"SQLite format 3\x00",
    "JSON": rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
}
_MARKUP = re.compile(r"[\s\ufeff]*<(?:\?xml|!doctype|!--|(?:\w+:)?(?:rss|feed|rdf|html|table|meta)\b)", re.I)


@contextmanager
def open_book(path: Path, choices: Choices, score: HeaderScore, scratch: Path | None = None) -> Iterator[Book]:
    """Open a file. Without a scratch folder only its first rows are wanted, so long scans are left out."""
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise FileCode.FILE_TOO_LARGE.refusal(limit=MAX_BYTES // MB)
    if not size:
        raise FileCode.FILE_EMPTY.refusal()
    with path.open("rb") as file:
        head = file.read(4096)
    _refuse_other_formats(head)
    with ExitStack() as stack:
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = stack.enter_context(Archive(stack.enter_context(path.open("rb"))))
            strings = stack.enter_context(SpooledTemporaryFile(16 * MB, dir=str(scratch) if scratch else None))
            yield open_zipped(archive, strings, whole=scratch is not None)
        elif head.startswith((b"\xd0\xcf\x11\xe0", b"\x09\x04\x06\x00", b"\x09\x08\x10\x00")):
            yield stack.enter_context(open_xls(path))
        else:
            encoding = choose_encoding(path, choices.encoding)
            if _MARKUP.match(head.decode(encoding, "replace")):
                yield Feed(path, encoding, whole=scratch is not None)
            else:
                yield Delimited(path, encoding, choices.separator, score)


def _refuse_other_formats(head: bytes) -> None:
    if head.lstrip().startswith(b"%PDF-"):
        raise FileCode.FILE_IS_PDF.refusal()
    for code, formats in ((FileCode.FILE_IS_PICTURE, _PICTURES), (FileCode.FILE_UNSUPPORTED, _OTHERS)):
        for name, signature in formats.items():
            if re.match(signature, head, re.DOTALL):
                raise code.refusal(format=name)


def open_zipped(archive: Archive, strings: IO[bytes], *, whole: bool) -> Book:
    """An xlsx or ods workbook. `strings` is an empty file in which it may keep its shared strings."""
    if "content.xml" in archive or "encrypted-package" in archive:
        return Ods(archive)
    if "xl/workbook.bin" in archive:
        raise FileCode.FILE_UNSUPPORTED.refusal(format="xlsb")
    if "word/document.xml" in archive:
        raise FileCode.FILE_UNSUPPORTED.refusal(format="Word")
    if "index/document.iwa" in archive:
        raise FileCode.FILE_UNSUPPORTED.refusal(format="Apple Numbers")
    if "_rels/.rels" in archive or "xl/workbook.xml" in archive:
        return Xlsx(archive, strings, whole)
    raise FileCode.FILE_UNSUPPORTED.refusal(format="zip")
