"""Parsing the JSON of a pushed or fetched page. Its structure is measured first, so that a refusal is cheap."""

from itertools import accumulate
from typing import Any

import orjson

from shelfgate.errors import SupplierCode

MAX_DEPTH = 64
MAX_CONTAINERS = 2_000_000  # objects and lists

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def parse(body: bytes) -> Any:
    """Parse a JSON body, or refuse one that is too deep, too large or invalid."""
    brackets = _brackets(body)
    if any(depth > MAX_DEPTH for depth in accumulate(map(_DEPTH_CHANGE.__getitem__, brackets[: 2 * MAX_CONTAINERS]))):
        raise SupplierCode.SUPPLIER_JSON_TOO_DEEP.refusal(limit=MAX_DEPTH)
    if len(brackets) > 2 * MAX_CONTAINERS:
        raise SupplierCode.SUPPLIER_JSON_TOO_LARGE.refusal(limit=f"{MAX_CONTAINERS:,}")
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise SupplierCode.SUPPLIER_PAGE_UNREADABLE.refusal(cause=str(error)[:200]) from None


def _brackets(body: bytes) -> bytes:
    """Return the brackets and braces that stand outside strings."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Dropping two adjacent quotes moves nothing into or out of a string, and leaves few pieces to split into.
    marks = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    outside = bytearray()
    for piece in marks.split(b'"', 4 * MAX_CONTAINERS + 2)[::2]:
        outside += piece
    return bytes(outside).replace(b'"', b"")
