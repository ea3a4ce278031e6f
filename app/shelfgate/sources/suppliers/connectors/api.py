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
from shelfgate.sources.suppliers.connectors.source import Ask, Cursor, Page, Setback, Source
from shelfgate.sources.suppliers.connectors.web import Web, next_link, with_query
from shelfgate.sources.suppliers.setup import Paging, Setup

MAX_PAGE_BYTES = 50 << 20
_JSON = "application/json"
_MAX_RETURNS = 3  # a server may repeat a page; one that keeps coming back to it is in a loop


class Api(Source):
    def __init__(self, setup: Setup, web: Web) -> None:
        self._setup, self._web = setup, web

    def fetch(self, ask: Ask, cursor: Cursor) -> Page:
        if ask.codes:
            return self._product(ask, cursor.get("index", 0))
        setup, started = self._setup, clock.now()
        reply = self._web.get(self._address(ask, cursor), _JSON, MAX_PAGE_BYTES)
        body = self._web.cleaned(reply.body)
        document = _parsed(body)
        records = mapping.records_in(document, setup)
        announced = str(paths.at(document, setup.total_path)) if setup.total_path else ""
        total = int(announced) if announced.isdecimal() and len(announced) < 10 else None
        position = self._after(cursor, reply, document, len(records))
        following = None if position is None else {"at": position} | _watch(cursor, records or position)
        return Page(body, len(records), following, started.isoformat(), total)

    def sample(self) -> bytes:
        return self._web.cleaned(self._web.get(self._address(Ask(), {}), _JSON, MAX_PAGE_BYTES).body)

    def _product(self, ask: Ask, index: int) -> Page:
        url = self._setup.product_address.replace("{id}", quote(ask.codes[index], safe="").replace("..", "%2E%2E"))
        reply = self._web.get(url, _JSON, MAX_PAGE_BYTES, may_be_missing=True)
        body = self._web.cleaned(reply.body)
        if reply.status == 404:
            raise SupplierCode.SUPPLIER_PRODUCT_UNKNOWN.refusal(code=ask.codes[index])
        records = mapping.records_in(_parsed(body), self._setup, mapping.Shape.ONE)
        return Page(body, len(records), {"index": index + 1} if index + 1 < len(ask.codes) else None)

    def _address(self, ask: Ask, cursor: Cursor) -> str:
        setup = self._setup
        if setup.paging in (Paging.LINK, Paging.NONE) and cursor:
            return str(cursor["at"])
        query: dict[str, object] = {setup.size_parameter: setup.page_size}
        if setup.paging in (Paging.PAGE, Paging.OFFSET, Paging.CURSOR):
            query[setup.page_parameter] = self._position(cursor)
        if ask.since:
            since = datetime.fromisoformat(ask.since) - timedelta(seconds=setup.overlap_seconds)
            query[setup.since_parameter] = since.strftime("%Y-%m-%dT%H:%M:%SZ")
        return with_query(setup.address, {name: value for name, value in query.items() if name})

    def _position(self, cursor: Cursor) -> Any:
        return cursor.get("at", {Paging.PAGE: self._setup.first_page, Paging.OFFSET: 0}.get(self._setup.paging))

    def _after(self, cursor: Cursor, reply: outbound.Reply, document: Any, count: int) -> Any:
        """Where the next page is. Numbered pages end with an empty one: a short page may only be the server's limit."""
        setup = self._setup
        next_path = "" if setup.paging == Paging.NONE else setup.next_path
        said = paths.at(document, next_path) if next_path else paths.ABSENT
        is_last = paths.is_empty(said) or said is False
        if setup.paging in (Paging.PAGE, Paging.OFFSET):
            if not count and not is_last and said != 0:
                raise Setback(SupplierCode.SUPPLIER_PAGE_EMPTY.error(path=next_path))
            if not count or (is_last and said is not paths.ABSENT):
                return None
            return self._position(cursor) + (1 if setup.paging == Paging.PAGE else count)
        if setup.paging == Paging.CURSOR:
            return None if is_last else paths.text_of(said)
        # An answer that was expected to hold everything is also followed, if it links to more.
        header = None if next_path else next_link(reply)
        if is_last and not header:
            return None
        url = self._web.joined(reply.url, header or paths.text_of(said))
        if not self._web.is_own(url):
            raise SupplierCode.SUPPLIER_NEXT_PAGE_ELSEWHERE.refusal(host=(urlsplit(url).hostname or "?")[:100])
        return self._web.without_credential(url)


def _parsed(body: bytes) -> Any:
    """A body that is not JSON has most often been cut off, or is a proxy's error page."""
    try:
        return json_body.parse(body)
    except Refusal as refusal:
        if refusal.problem.code is not SupplierCode.SUPPLIER_PAGE_UNREADABLE:
            raise
        raise Setback(refusal.problem) from None


def _watch(cursor: Cursor, content: Any) -> Cursor:
    """Brent's way to find a loop: remember one page, and another each time the count of pages has doubled."""
    digest = hashlib.blake2b(orjson.dumps(content), digest_size=8).hexdigest()
    pages, mark, returns = cursor.get("pages", 0) + 1, cursor.get("mark"), cursor.get("returns", 0)
    if digest == mark:
        returns += 1
    elif pages.bit_count() == 1:
        mark, returns = digest, 0
    if returns > _MAX_RETURNS:
        raise SupplierCode.SUPPLIER_PAGES_LOOP.refusal()
    return {"pages": pages, "mark": mark, "returns": returns}
