"""A JSON API, paged by number, by offset, by cursor or by link."""

import hashlib
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit

import orjson

from shelfgate import clock
from shelfgate.errors import Refusal, SupplierCode
from shelfgate.infra import outbound
from shelfgate.sources.suppliers import json_body, mapping, paths
from shelfgate.sources.suppliers.connectors.base import BaseConnector, Cursor, FetchRequest, Page, TransientError
from shelfgate.sources.suppliers.connectors.web import HttpClient, next_link, with_query
from shelfgate.sources.suppliers.setup import Paging, Setup

MAX_PAGE_BYTES = 50 << 20
_MAX_REPEATS = 3  # a server may repeat a page; one that keeps coming back to it is in a loop


class ApiConnector(BaseConnector):
    def __init__(self, setup: Setup, client: HttpClient) -> None:
        self._setup, self._client = setup, client

    def fetch(self, request: FetchRequest, cursor: Cursor) -> Page:
        if request.codes:
            return self._fetch_product(request, cursor.get("index", 0))
        setup, started = self._setup, clock.now()
        reply, body = self._get(self._address(request, cursor))
        document = _parse_json(body)
        records = mapping.records_in(document, setup)
        announced = str(paths.at(document, setup.total_path)) if setup.total_path else ""
        total = int(announced) if announced.isdecimal() and len(announced) < 10 else None
        position = self._next_position(cursor, reply, document, len(records))
        following = None if position is None else {"at": position} | _check_for_loop(cursor, records or position)
        return Page(body, len(records), following, started.isoformat(), total)

    def sample(self) -> bytes:
        return self._get(self._address(FetchRequest(), {}))[1]

    def _get(self, url: str, *, may_be_missing: bool = False) -> tuple[outbound.Reply, bytes]:
        reply = self._client.get(url, "application/json", MAX_PAGE_BYTES, may_be_missing=may_be_missing)
        return reply, self._client.hide_credential(reply.body)

    def _fetch_product(self, request: FetchRequest, index: int) -> Page:
        url = self._setup.product_address.replace("{id}", quote(request.codes[index], safe="").replace("..", "%2E%2E"))
        reply, body = self._get(url, may_be_missing=True)
        if reply.status == 404:
            raise SupplierCode.SUPPLIER_PRODUCT_UNKNOWN.refusal(code=request.codes[index])
        records = mapping.records_in(_parse_json(body), self._setup, mapping.Shape.ONE)
        return Page(body, len(records), {"index": index + 1} if index + 1 < len(request.codes) else None)

    def _address(self, request: FetchRequest, cursor: Cursor) -> str:
        setup = self._setup
        if setup.paging in (Paging.LINK, Paging.NONE) and cursor:
            return str(cursor["at"])
        query: dict[str, object] = {setup.size_parameter: setup.page_size}
        if setup.paging in (Paging.PAGE, Paging.OFFSET, Paging.CURSOR):
            query[setup.page_parameter] = self._position(cursor)
        if request.since:
            since = datetime.fromisoformat(request.since) - timedelta(seconds=setup.overlap_seconds)
            query[setup.since_parameter] = since.strftime("%Y-%m-%dT%H:%M:%SZ")
        return with_query(setup.address, {name: value for name, value in query.items() if name})

    def _position(self, cursor: Cursor) -> Any:
        return cursor.get("at", {Paging.PAGE: self._setup.first_page, Paging.OFFSET: 0}.get(self._setup.paging))

    def _next_position(self, cursor: Cursor, reply: outbound.Reply, document: Any, count: int) -> Any:
        """Return the next page's position, or None. Numbered pages end with an empty one, never with a short one."""
        setup = self._setup
        next_path = "" if setup.paging == Paging.NONE else setup.next_path
        next_value = paths.at(document, next_path) if next_path else paths.ABSENT
        is_last = paths.is_empty(next_value) or next_value is False
        if setup.paging in (Paging.PAGE, Paging.OFFSET):
            if not count and not is_last and next_value != 0:
                raise TransientError(SupplierCode.SUPPLIER_PAGE_EMPTY.error(path=next_path))
            if not count or (is_last and next_value is not paths.ABSENT):
                return None
            return self._position(cursor) + (1 if setup.paging == Paging.PAGE else count)
        if setup.paging == Paging.CURSOR:
            return None if is_last else paths.text_of(next_value)
        # A link to a next page is followed even if no paging is configured.
        header = None if next_path else next_link(reply)
        if is_last and not header:
            return None
        url = self._client.resolve_link(reply.url, header or paths.text_of(next_value))
        if not self._client.is_own(url):
            raise SupplierCode.SUPPLIER_NEXT_PAGE_ELSEWHERE.refusal(host=(urlsplit(url).hostname or "?")[:100])
        return self._client.without_credential(url)


def _parse_json(body: bytes) -> Any:
    """Parse a JSON body. An unreadable one is retried, since it is usually cut off or a proxy's error page."""
    try:
        return json_body.parse(body)
    except Refusal as refusal:
        if refusal.problem.code is not SupplierCode.SUPPLIER_PAGE_UNREADABLE:
            raise
        raise TransientError(refusal.problem) from None


def _check_for_loop(cursor: Cursor, content: Any) -> Cursor:
    """Detect a paging loop by Brent's algorithm: remember one page, and replace it whenever the count doubles."""
    digest = hashlib.blake2b(orjson.dumps(content), digest_size=8).hexdigest()
    pages, mark, returns = cursor.get("pages", 0) + 1, cursor.get("mark"), cursor.get("returns", 0)
    if digest == mark:
        returns += 1
    elif pages.bit_count() == 1:
        mark, returns = digest, 0
    if returns > _MAX_REPEATS:
        raise SupplierCode.SUPPLIER_PAGES_LOOP.refusal()
    return {"pages": pages, "mark": mark, "returns": returns}
