"""A batch's verdicts and revisions, worked out before it takes any lock.

SQLite has one writer at a time, so whatever is done under its lock is done by one process while all others wait.
The batch reads its grounds again under the lock, and takes a result from here only if they are the same.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import catalog
from shelfgate.catalog import Live, Revision
from shelfgate.categories import Known, look_up, words_in
from shelfgate.db import Record
from shelfgate.supply import risk
from shelfgate.supply.applying.revising import Ids, revision_of
from shelfgate.supply.applying.verdict import Verdict, judge
from shelfgate.supply.staging import Staged


class Grounds(NamedTuple):
    """All that a verdict depends on, besides its patch and its product."""

    assessor: risk.Assessor
    known: Known


class Rehearsed(NamedTuple):
    verdict: Verdict
    revision: Revision | None  # None if it is not going to be published


@dataclass
class Rehearsal:
    lives: Mapping[str, Live] = field(default_factory=dict)
    grounds: Grounds | None = None
    results: dict[str, Rehearsed] = field(default_factory=dict)

    def still_valid(self, lives: Mapping[str, Live], grounds: Grounds) -> dict[str, Rehearsed]:
        if grounds != self.grounds:
            return {}
        return {key: result for key, result in self.results.items() if lives.get(key) is self.lives.get(key)}


def read_grounds(conn: Connection, task: Record, staged: Sequence[Staged], lives: Mapping[str, Live]) -> Grounds:
    products = {key: live.product for key, live in lives.items()}
    words = (word for one in staged for word in words_in(one.patch.product, products.get(one.key)))
    return Grounds(risk.assessor_for(conn, task, lives.values()), look_up(conn, task.merchant_id, words))


def rehearse(conn: Connection, task: Record, staged: Sequence[Staged], ids: Mapping[str, Ids]) -> Rehearsal:
    """It leaves out the products that have moved on since the plan."""
    lives = catalog.by_key(conn, task.merchant_id, (one.key for one in staged))
    grounds, results = read_grounds(conn, task, staged, lives), {}
    for one in staged:
        live = lives.get(one.key)
        if one.patch and one.base_version == (live.version if live else None):
            verdict, revision = judge(one, None, live, *grounds), None
            if not verdict.errors and (task.approve_all or not verdict.assessment.needs_review):
                revision = revision_of(verdict, live, ids[one.key], task.merchant_id, grounds.assessor.templates)
            results[one.key] = Rehearsed(verdict, revision)
    return Rehearsal(lives, grounds, results)
