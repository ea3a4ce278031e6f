"""The inverted index: for each block of product ids and each term, the products that have it.

A common word is one row for each block rather than one for each product, so it is cheap both to write and to read.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, repeat

from sqlalchemy import Connection, func, select, true

from shelfgate.channels.search import documents
from shelfgate.channels.search.documents import Documents
from shelfgate.channels.search.words import QueryTerm
from shelfgate.infra.db import chunks, fetch_in, insert_many, upsert_many
from shelfgate.infra.db.tables import search_document, search_posting as posting

BLOCK = 1024
# How many blocks are read at a time. A common word fills its page from the first few.
_STRIDES = (2, 30)
_LONGEST_STRIDE = 500
_PAST_ANY_LETTER = "\U0010ffff"

Members = dict[str, set[int]]  # by term, the ids within one block


def newest_first(conn: Connection, query_terms: Sequence[QueryTerm], before: int | None = None) -> Iterator[int]:
    """Yield the ids of the products that have all the terms, reading only as far as the caller does."""
    indexed = search_document.c.spu_id
    for stride in chain(_STRIDES, repeat(_LONGEST_STRIDE)):
        # Each stride begins at a product, since ids can lie far apart.
        top = conn.scalar(select(func.max(indexed)).where(true() if before is None else indexed < before))
        if top is None:
            return
        blocks = range(top // BLOCK, -1, -1)[:stride]
        yield from (spu_id for spu_id in _in_blocks(conn, query_terms, blocks) if spu_id <= top)
        before = blocks[-1] * BLOCK


def _in_blocks(conn: Connection, query_terms: Sequence[QueryTerm], blocks: Sequence[int]) -> Iterator[int]:
    lists: list[dict[int, list[bytes]]] = []
    for query_term in query_terms:
        term, text = posting.c.term, query_term.text
        matching = term.between(text, text + _PAST_ANY_LETTER) if query_term.is_prefix else term == text
        query = select(posting.c.block, posting.c.members).where(matching)
        lists.append(defaultdict(list))
        for block, members in fetch_in(conn, query, posting.c.block, blocks):
            lists[-1][block].append(members)
        blocks = list(lists[-1])
    for block in sorted(blocks, reverse=True):
        shortest, *others = sorted((b"".join(by_block[block]) for by_block in lists), key=len)
        common = set(_unpacked(shortest))
        while common and others:
            common.intersection_update(_unpacked(others.pop(0)))
        yield from (block * BLOCK + offset for offset in sorted(common, reverse=True))


def write(conn: Connection, live_terms: Documents) -> None:
    """Index products, writing only the terms that differ. The caller holds the lock of the consumer's row."""
    before = documents.indexed_terms(conn, live_terms)
    changed = {spu_id: terms for spu_id, terms in live_terms.items() if terms != before.get(spu_id)}
    known = [spu_id for spu_id in changed if spu_id in before]
    added = _by_block(changed | {spu_id: changed[spu_id] - before[spu_id] for spu_id in known})
    removed = _by_block({spu_id: before[spu_id] - changed[spu_id] for spu_id in known})
    rows = []
    for block in sorted({*added, *removed}):
        gained, lost = added[block], removed[block]
        query = select(posting.c.term, posting.c.members).where(posting.c.block == block)
        stored = {term: members for term, members in fetch_in(conn, query, posting.c.term, chain(gained, lost))}  # noqa: C416
        emptied = []
        for term in sorted({*gained, *lost}):
            members = gained[term].union(_unpacked(stored[term])) - lost[term] if term in stored else gained[term]
            if members:
                rows.append({"block": block, "term": term, "members": _packed(members)})
            else:
                emptied.append(term)
        for terms in chunks(emptied, 5000):
            conn.execute(posting.delete().where(posting.c.block == block, posting.c.term.in_(terms)))
    upsert_many(conn, posting, rows)
    upsert_many(conn, search_document, [documents.row_of(*pair) for pair in changed.items()])


def ids_of(block: int) -> range:
    return range(block * BLOCK, (block + 1) * BLOCK)


def differing(conn: Connection, block: int, live_terms: Documents) -> set[int]:
    """Return the products of a block for which either table of the index differs from `live_terms`."""
    expected, first = _by_block(live_terms)[block], block * BLOCK
    rows = conn.execute(select(posting.c.term, posting.c.members).where(posting.c.block == block))
    stored = {term: _unpacked(members) for term, members in rows}
    offsets = (expected[term].symmetric_difference(stored.get(term, ())) for term in {*expected, *stored})
    indexed = documents.indexed_terms(conn, ids_of(block))
    unlike = {spu_id for spu_id in {*live_terms, *indexed} if live_terms.get(spu_id) != indexed.get(spu_id)}
    return unlike | {first + offset for offset in chain.from_iterable(offsets)}


def rewrite(conn: Connection, block: int) -> None:
    """Build a block anew from the live tables. The caller holds the lock of the consumer's row."""
    ids = ids_of(block)
    live_terms = documents.live_terms(conn, ids)
    conn.execute(posting.delete().where(posting.c.block == block))
    conn.execute(search_document.delete().where(search_document.c.spu_id.between(ids[0], ids[-1])))
    members = sorted(_by_block(live_terms)[block].items())
    insert_many(conn, posting, [{"block": block, "term": term, "members": _packed(who)} for term, who in members])
    insert_many(conn, search_document, [documents.row_of(*pair) for pair in live_terms.items()])


def _by_block(terms_by_id: Mapping[int, Collection[str]]) -> dict[int, Members]:
    blocks: dict[int, Members] = defaultdict(lambda: defaultdict(set))
    for spu_id, terms in terms_by_id.items():
        block, offset = divmod(spu_id, BLOCK)
        for term in terms:
            blocks[block][term].add(offset)
    return blocks


def _packed(offsets: Collection[int]) -> bytes:
    return struct.pack(f"<{len(offsets)}H", *sorted(offsets))


def _unpacked(members: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(members) // 2}H", members)
