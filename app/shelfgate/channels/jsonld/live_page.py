"""Comparing a storefront's page with what Shelfgate serves for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any

from shelfgate.channels.jsonld import differences
from shelfgate.channels.jsonld.differences import Difference
from shelfgate.channels.jsonld.settings import Storefronts
from shelfgate.errors import JsonLdCode
from shelfgate.formats.containers.encoding import decode
from shelfgate.i18n import _
from shelfgate.infra import outbound

_SECONDS = 8
_REDIRECTS = 3
_PRODUCT = re.compile(r"(?:https?://schema\.org/|schema:)?Product(?:Group)?")
_MAX_DEPTH = 30


@dataclass(frozen=True)
class PageComparison:
    products: int  # blocks of JSON-LD that describe a product
    microdata: bool  # the page describes a product in its HTML attributes too
    unreadable: int  # blocks that are not JSON
    drift: list[Difference]  # from what is served to the page's block that is most like it


def fetch(url: str, allowed: Storefronts) -> str:
    policy = outbound.OutboundPolicy(allowed.hosts, allowed.allow_private, seconds=_SECONDS, redirects=_REDIRECTS)
    reply = outbound.get(url, policy)
    if reply.status != 200:
        cause = _("its status is %(status)s", status=reply.status)
        raise JsonLdCode.FETCH_FAILED.refusal(host=reply.url[:200], cause=cause)
    return decode(reply.body, reply.charset)


def compare(html: str, served: dict[str, Any] | None) -> PageComparison:
    page = _PageParser()
    page.feed(html)
    products: list[dict[str, Any]] = []
    unreadable = 0
    for block in page.blocks:
        try:
            document = json.loads(block)
            if _depth(document) > _MAX_DEPTH:
                raise ValueError("nested too deeply")
        except (ValueError, RecursionError):
            unreadable += 1
        else:
            products += _products_in(document)
    drifts = [differences.between(served, product) for product in products] if served else []
    return PageComparison(len(products), page.microdata, unreadable, min(drifts, key=len, default=[]))


def _depth(node: Any) -> int:
    members = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return 1 + max(map(_depth, members), default=0)


def _products_in(node: Any) -> Iterator[dict[str, Any]]:
    """Yield the products that a page is about, without those that it only lists, such as variants."""
    if isinstance(node, list):
        for member in node:
            yield from _products_in(member)
    elif isinstance(node, dict):
        types = node.get("@type")
        if any(_PRODUCT.fullmatch(str(kind)) for kind in (types if isinstance(types, list) else [types])):
            yield node
        else:
            yield from _products_in([node.get("@graph"), node.get("mainEntity")])


class _PageParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[str] = []
        self.microdata = False
        self._in_block = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = {name: (value or "").strip() for name, value in attrs}
        self.microdata |= any(map(_PRODUCT.fullmatch, named.get("itemtype", "").split()))
        self._in_block = tag == "script" and named.get("type", "").lower().startswith("application/ld+json")
        if self._in_block:
            self.blocks.append("")

    def handle_endtag(self, tag: str) -> None:
        self._in_block = False

    def handle_data(self, data: str) -> None:
        if self._in_block:
            self.blocks[-1] += data

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Skip `<![...]>` as a comment, as browsers do. The base class raises on kinds that it does not know."""
        end = self.rawdata.find(">", i)
        return -1 if end < 0 else end + 1
