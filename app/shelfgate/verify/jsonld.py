"""Checks of the JSON-LD that is served."""

from collections.abc import Iterator

import orjson
from sqlalchemy import Connection, func, select

from shelfgate import outbox
from shelfgate.db.tables import jsonld_artifact, jsonld_product, spu
from shelfgate.jsonld import artifacts, progress, releases, rendering


def served_is_valid(conn: Connection) -> Iterator[str]:
    number = releases.pointer(conn).current_release
    count, previous = 0, None
    for rows in artifacts.walk(conn, number):
        count += len(rows)
        for row in rows:
            if row.body is None or rendering.etag_of(row.body) != row.etag:
                yield f"SKU {row.sku_id}: the document is not the one that was checked"
            elif row.etag != previous and (fault := _fault(row.body)):
                yield f"SKU {row.sku_id}: {fault}"
            previous = row.etag
    release = releases.get(conn, number)
    if count != (expected := release.sku_count if release else 0):
        yield f"release {number} was sealed with {expected} SKUs, and has {count}"
    sku_id = jsonld_artifact.c.sku_id
    twice = select(sku_id).where(artifacts.in_release(number)).group_by(sku_id).having(func.count() > 1)
    for row in conn.execute(twice.limit(100)):
        yield f"SKU {row.sku_id} has two documents in release {number}"


def nothing_skipped(conn: Connection) -> Iterator[str]:
    """Only once the consumer has caught up; until then it is allowed to trail."""
    state = progress.load(conn)
    if state.has_draft or state.released < outbox.head(conn):
        return
    rendered = jsonld_product.c
    behind = select(spu.c.id, spu.c.version).outerjoin(jsonld_product, rendered.spu_id == spu.c.id)
    for row in conn.execute(behind.where(func.coalesce(rendered.version, 0) != spu.c.version).limit(100)):
        yield f"product {row.id}: version {row.version} was never rendered"


def _fault(body: bytes) -> str | None:
    if b"<" in body:
        return "the document could end its script element"
    try:
        problem = rendering.check(orjson.loads(body))
    except orjson.JSONDecodeError:
        return "the document is not JSON"
    return problem.message if problem else None
