"""A file at an address, in any format that an upload may have. It is one page."""

from shelfgate import formats
from shelfgate.errors import FileCode, SupplierCode
from shelfgate.infra import outbound
from shelfgate.sources.suppliers.connectors.source import Ask, Cursor, Page, Setback, Source
from shelfgate.sources.suppliers.connectors.web import Web, next_link

_ZIP_MAGIC = b"PK\x03\x04"
WORKBOOK_MAGIC = (_ZIP_MAGIC, b"\xd0\xcf")


class Feed(Source):
    def __init__(self, web: Web) -> None:
        self._web = web

    def fetch(self, ask: Ask, cursor: Cursor) -> Page:
        body, has_known_end = self._download()
        if not has_known_end:
            # A connection that breaks looks like the end of such an answer, so a second one has to confirm it.
            again = self._download()[0]
            if body.count(b"\n") != again.count(b"\n"):
                raise Setback(SupplierCode.SUPPLIER_FEED_UNCONFIRMED.error(host=self._web.host))
            body = max(again, body, key=len)
        return Page(body, None, None)

    def sample(self) -> bytes:
        return self._download()[0]

    def _download(self) -> tuple[bytes, bool]:
        """The file's content, and whether a cut would have shown: by a stated length, or in a gzip or zip file."""
        reply = self._web.get(self._web.address, "*/*", formats.MAX_BYTES)
        if next_link(reply):
            raise SupplierCode.SUPPLIER_FEED_PAGED.refusal()
        body = self._gunzip(reply.body) if reply.body.startswith(outbound.GZIP_MAGIC) else reply.body
        states_length = "content-length" in reply.headers or "transfer-encoding" in reply.headers
        is_gzipped = "gzip" in reply.headers.get("content-encoding", "").lower() or body is not reply.body
        has_known_end = states_length or is_gzipped or body.startswith(_ZIP_MAGIC)
        return body if body.startswith(WORKBOOK_MAGIC) else self._web.cleaned(body), has_known_end

    def _gunzip(self, data: bytes) -> bytes:
        try:
            body = outbound.decompress(data, "gzip", formats.MAX_BYTES)
        except outbound.DecompressionError as error:
            raise Setback(SupplierCode.SUPPLIER_UNREACHABLE.error(host=self._web.host, cause=error.args[0])) from None
        if len(body) > formats.MAX_BYTES:
            raise FileCode.FILE_TOO_LARGE.refusal(limit=formats.MAX_BYTES >> 20)
        return body
