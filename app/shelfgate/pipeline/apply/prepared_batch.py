"""A batch's verdicts and revisions, worked out before it takes any lock.

Whatever is done under the locks is done while others wait: on SQLite, all other writers.
The batch reads its grounds again under the lock, and takes a result from here only if they are the same.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct, Revision
from shelfgate.catalog.categories import MasterDataLookup, look_up, words_in
from shelfgate.infra.db import Database
from shelfgate.infra.db.rows import TaskRow
from shelfgate.pipeline import risk
from shelfgate.pipeline.apply.revisions import Ids, reserve, revision_of
from shelfgate.pipeline.apply.verdict import Verdict, judge
from shelfgate.pipeline.staging import StagedChange, addresses


class ValidationContext(NamedTuple):
    """All that a verdict depends on, besides its patch and its product."""

    assessor: risk.Assessor
    known: MasterDataLookup

    def without_brands(self) -> tuple[risk.Assessor, MasterDataLookup]:
        return self.assessor, replace(self.known, brands={})


class PreparedChange(NamedTuple):
    verdict: Verdict
    revision: Revision | None  # None if it is not going to be published


@dataclass
class PreparedBatch:
    ids: Mapping[str, Ids]
    published: Mapping[str, PublishedProduct] = field(default_factory=dict)
    context: ValidationContext | None = None
    results: dict[str, PreparedChange] = field(default_factory=dict)

    def still_valid(
        self, published: Mapping[str, PublishedProduct], context: ValidationContext
    ) -> dict[str, PreparedChange]:
        if self.context is None or context.without_brands() != self.context.without_brands():
            return {}
        valid = {key: result for key, result in self.results.items() if published.get(key) is self.published.get(key)}
        if context.known.brands == self.context.known.brands:
            return valid
        # The batch before has often just added some, which matters only where a brand must be listed.
        lenient = {code for code, template in context.assessor.templates.items() if template.creates_brands}
        return {key: one for key, one in valid.items() if one.verdict.after and one.verdict.after.category in lenient}


def read_context(
    conn: Connection, task: TaskRow, staged: Sequence[StagedChange], published: Mapping[str, PublishedProduct]
) -> ValidationContext:
    products = {key: live.product for key, live in published.items()}
    words = (word for one in staged for word in words_in(one.patch.product, products.get(one.key)))
    assessor = risk.assessor_for(conn, task, published.values(), (one.patch for one in staged))
    return ValidationContext(assessor, look_up(conn, task.merchant_id, words))


def prepare(db: Database, task: TaskRow, staged: Sequence[StagedChange]) -> PreparedBatch:
    """It leaves out the products that have moved on since the plan."""
    if not staged or task.source_type == "SUPPLIER":  # whose patches are sifted under the lock
        return PreparedBatch(reserve(db, staged))
    with db.read() as conn:
        published = catalog.by_address(conn, task.merchant_id, addresses(staged))
        context = read_context(conn, task, staged, published)
    versions = {key: live.version for key, live in published.items()}
    current = [one for one in staged if one.patch and one.base_version == versions.get(one.key)]
    verdicts = {change.key: judge(change, None, published.get(change.key), *context) for change in current}
    ids = reserve(db, staged)  # late, since on SQLite it waits for any batch that is being written
    revisions = {
        key: revision_of(verdict, published.get(key), ids[key], task.merchant_id, context.assessor.templates)
        for key, verdict in verdicts.items()
        if not verdict.errors and (task.approve_all or not verdict.assessment.needs_review)
    }
    results = {key: PreparedChange(verdict, revisions.get(key)) for key, verdict in verdicts.items()}
    return PreparedBatch(ids, published, context, results)
