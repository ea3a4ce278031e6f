"""A file at an address, in any format that an upload may have. It is one page."""

import zlib

from shelfgate import files
from shelfgate.errors import FileCode, SupplierCode
from shelfgate.i18n import _
from shelfgate.suppliers.connectors.source import Ask, Cursor, Page, Setback, Source
from shelfgate.suppliers.connectors.web import Web


class Feed(Source):
    def __init__(self, web: Web) -> None:
        self._web = web

    def fetch(self, ask: Ask, cursor: Cursor) -> Page:
        body = self._web.get(self._web.address, "*/*", files.MAX_BYTES).body
        if body.startswith(b"\x1f\x8b"):
            body = self._unpacked(body)
        return Page(body if body.startswith((b"PK", b"\xd0\xcf")) else self._web.cleaned(body), None, None)

    def _unpacked(self, packed: bytes) -> bytes:
        body = b""
        while packed:  # a gzip file may have several members
            unpacker = zlib.decompressobj(wbits=31)
            try:
                body += unpacker.decompress(packed, files.MAX_BYTES + 1 - len(body))
            except zlib.error:
                break
            if len(body) > files.MAX_BYTES:
                raise FileCode.FILE_TOO_LARGE.refusal(limit=files.MAX_BYTES >> 20)
            if not unpacker.eof:
                break
            if not (packed := unpacker.unused_data.lstrip(b"\0")):
                return body
        raise Setback(SupplierCode.SUPPLIER_UNREACHABLE.error(host=self._web.host, cause=_("a damaged gzip file")))
