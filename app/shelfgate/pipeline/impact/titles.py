"""Tells an edited title from another title altogether."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, select

from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import spu
from shelfgate.model.keys import fold

# A number, a word, or one character of a script that has no spaces.
_WORD = re.compile(r"\d+|[^\W\d_\u3040-\u9fff]+|[\u3040-\u9fff]")
_STEM = 4  # words that begin with the same letters count as one, such as `colour` and `colors`


def is_unrelated(before: str, after: str) -> bool:
    """Tell whether under half of the shorter title's words are in the other. Numbers count only without words."""
    old, new = _stems(before), _stems(after)
    if all(any(not word.isdigit() for word in words) for words in (old, new)):
        old, new = ({word for word in words if not word.isdigit()} for words in (old, new))
    return 2 * len(old & new) < min(len(old), len(new))


def in_use(conn: Connection, merchant_id: int, changes: Iterable[tuple[str, str]]) -> set[str]:
    """Return the folded new titles, of (old, new) pairs, that one of the merchant's products has now.

    A sheet that was sorted by one column gives products each other's titles, however alike those are. A title that
    only loses or only gains words is an edit, whoever else has it.
    """
    doubtful = set()
    for before, after in changes:
        old, new = (set(_WORD.findall(fold(title))) for title in (before, after))
        if old - new and new - old and not is_unrelated(before, after):
            doubtful.add(fold(after))
    # The + 0 makes the database use the index by title.
    query = select(spu.c.folded_title).distinct().where(spu.c.merchant_id + 0 == merchant_id)
    return {row.folded_title for row in fetch_in(conn, query, spu.c.folded_title, doubtful)}


def _stems(title: str) -> set[str]:
    return {word if word.isdigit() else word.removesuffix("s")[:_STEM] or word for word in _WORD.findall(fold(title))}
