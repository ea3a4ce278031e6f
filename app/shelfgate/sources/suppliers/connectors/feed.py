"""A file at an address, in any format that an upload may have. It is one page."""

from shelfgate import formats
from shelfgate.errors import FileCode, SupplierCode
from shelfgate.infra import outbound
from shelfgate.sources.suppliers.connectors.base import (
    BaseConnector,
    Cursor,
    FetchRequest,
    Page,
    TransientError,
    unreachable,
)
from shelfgate.sources.suppliers.connectors.web import HttpClient, next_link

_ZIP_MAGIC = b"PK\x03\x04"
WORKBOOK_MAGIC = (_ZIP_MAGIC, b"\xd0\xcf")


class FeedConnector(BaseConnector):
    def __init__(self, client: HttpClient) -> None:
        self._client = client

    def fetch(self, request: FetchRequest, cursor: Cursor) -> Page:
        body, has_known_end = self._download()
        if not has_known_end:
            # A broken connection looks like the end of such a response, so a second download has to confirm it.
            again = self._download()[0]
            if body.count(b"\n") != again.count(b"\n"):
                raise TransientError(SupplierCode.SUPPLIER_FEED_UNCONFIRMED.error(host=self._client.host))
            body = max(again, body, key=len)
        return Page(body, None, None)

    def sample(self) -> bytes:
        return self._download()[0]

    def _download(self) -> tuple[bytes, bool]:
        """Return the file's content, and whether truncation would have shown: by a stated length, gzip or zip."""
        reply = self._client.get(self._client.address, "*/*", formats.MAX_BYTES)
        if next_link(reply):
            raise SupplierCode.SUPPLIER_FEED_PAGED.refusal()
        body = self._gunzip(reply.body) if reply.body.startswith(outbound.GZIP_MAGIC) else reply.body
        states_length = "content-length" in reply.headers or "transfer-encoding" in reply.headers
        is_gzipped = "gzip" in reply.headers.get("content-encoding", "").lower() or body is not reply.body
        has_known_end = states_length or is_gzipped or body.startswith(_ZIP_MAGIC)
        return body if body.startswith(WORKBOOK_MAGIC) else self._client.hide_credential(body), has_known_end

    def _gunzip(self, data: bytes) -> bytes:
        try:
            body = outbound.decompress(data, "gzip", formats.MAX_BYTES)
        except outbound.DecompressionError as error:
            raise unreachable(self._client.host, error.args[0]) from None
        if len(body) > formats.MAX_BYTES:
            raise FileCode.FILE_TOO_LARGE.refusal(limit=formats.MAX_BYTES >> 20)
        return body
