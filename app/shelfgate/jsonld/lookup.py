"""From whatever support pastes to the SKUs that it means."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from urllib.parse import parse_qs, unquote, urlsplit

from sqlalchemy import ColumnElement, Connection, func, or_, select

from shelfgate.db import Record
from shelfgate.db.tables import merchant, sku, spu
from shelfgate.jsonld.mapping import Recipe
from shelfgate.jsonld.mapping.addresses import DEFAULT_PATTERN, PLACEHOLDER, VARIANT_PARAMETER
from shelfgate.model.keys import fold

LIMIT = 30
_NUMBER = re.compile(r"[0-9]{1,18}")
_BARE_ADDRESS = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::[0-9]+)?/")


def _found(conn: Connection, *conditions: ColumnElement[bool]) -> Sequence[Record]:
    """One row for each product, with the first of its SKUs that match."""
    matching = (
        select(sku.c.spu_id, func.min(sku.c.id).label("sku_id"))
        .select_from(sku.join(spu).join(merchant))
        .where(*conditions)
        .group_by(sku.c.spu_id)
        .limit(LIMIT)
        .subquery()
    )
    shown = (spu.c.title, spu.c.display_key, spu.c.status, merchant.c.name.label("merchant_name"))
    return conn.execute(select(matching, *shown).join(spu, spu.c.id == matching.c.spu_id).join(merchant)).all()


def matches(
    conn: Connection, text: str, recipe: Recipe, searched: Sequence[int], visible: ColumnElement[bool]
) -> Sequence[Record]:
    """The surest reading that finds anything wins. The last is `searched`, what the product search found."""
    text = text.strip()[:4000].replace("\x00", "")
    readings = _as_address(text, recipe) if text.startswith(("http://", "https://", "/")) else _as_identifier(text)
    if _BARE_ADDRESS.match(text):  # as browsers show it; a code may look the same, and comes first
        readings = chain(readings, _as_address(f"https://{text}", recipe), _as_address(f"http://{text}", recipe))
    for reading in readings:
        if rows := _found(conn, reading, visible):
            return rows
    return _found(conn, spu.c.id.in_(searched), visible)


def _as_identifier(text: str) -> Iterator[ColumnElement[bool]]:
    exact = [sku.c.code_key == fold(text[:255])]
    if _NUMBER.fullmatch(text):
        exact += [sku.c.id == int(text), sku.c.gtin.in_([text.lstrip("0").zfill(n) for n in (8, 12, 13, 14)])]
    yield or_(*exact)


def _as_address(url: str, recipe: Recipe) -> Iterator[ColumnElement[bool]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    variant = next(iter(parse_qs(parts.query).get(VARIANT_PARAMETER, ())), "")
    for page in _pages(url, parts.path, parts.query, recipe):
        if _NUMBER.fullmatch(variant):  # it may as well be another system's number
            yield page & (sku.c.id == int(variant))
        yield page


def _pages(url: str, path: str, query: str, recipe: Recipe) -> Iterator[ColumnElement[bool]]:
    patterns = recipe.options.url_patterns
    owners = [(pattern, merchant.c.code == code) for code, pattern in patterns.items()]
    for pattern, owner in (*owners, (DEFAULT_PATTERN, merchant.c.code.not_in(patterns))):
        if (named := _read_by(pattern, url, f"{path}?{query}")) is not None:
            yield owner & named
    bare = url.partition("#")[0]
    forms = {url, bare, bare.partition("?")[0], re.sub(rf"[?&]{VARIANT_PARAMETER}=\d+$", "", bare), path}
    forms |= {unquote(form) for form in forms}
    yield sku.c.url.in_(forms)
    yield spu.c.url.in_(forms)


def _read_by(pattern: str, url: str, path_and_query: str) -> ColumnElement[bool] | None:
    pieces = PLACEHOLDER.split(pattern)
    expression = "([^/?&#]+)".join(map(re.escape, pieces[::2])) + r"/?(?:[?&#]|$)"
    found = re.search(expression, path_and_query) if pattern.startswith("/") else re.match(expression, url)
    if found is None:
        return None
    values = dict(zip(pieces[1::2], map(unquote, found.groups()), strict=True))
    if "sku_id" in values:
        return sku.c.id == int(values["sku_id"]) if _NUMBER.fullmatch(values["sku_id"]) else None
    if "sku" in values:
        return sku.c.code_key == fold(values["sku"])
    return spu.c.product_key == fold(values["product"])
