"""What a conflicting row proposed. It is kept in one of three places, depending on where the row stopped."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection, select

from shelfgate import catalog, stock
from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.categories import current_templates, look_up, words_in
from shelfgate.errors import Problem, ReviewCode, RowCode
from shelfgate.infra.accounts import merchants
from shelfgate.infra.db import Page, Record, page_of
from shelfgate.infra.db.rows import ChangeRequestRow, TaskRow
from shelfgate.infra.db.tables import conflict_resolution as resolution
from shelfgate.infra.db.tables import item, validation_result
from shelfgate.infra.db.tables import task as task_table
from shelfgate.infra.site import Site
from shelfgate.model.document import Product
from shelfgate.model.source import Fields
from shelfgate.pipeline import items, raw_rows, staging
from shelfgate.pipeline.changes import change_requests
from shelfgate.pipeline.corrected_rows import RESOLUTION_STANDS
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan.compose import compose
from shelfgate.pipeline.plan.edit_rows import rows_of
from shelfgate.pipeline.product_plan import PlanContext
from shelfgate.pipeline.statuses import WAITING, ChangeStatus
from shelfgate.review.conflicts import replan
from shelfgate.review.conflicts.three_way import Proposal, ThreeWay, three_way

_CONFLICT = RowCode.VERSION_CONFLICT.name


@dataclass(frozen=True)
class Case:
    task: TaskRow
    item_nos: list[int]  # the rows that are resolved together
    change: ChangeRequestRow | None  # None if they stopped in planning
    live: PublishedProduct
    proposal: Proposal
    sides: ThreeWay
    flaws: list[Problem]  # other errors of the rows, whose values are therefore left out

    @property
    def seen(self) -> str:
        """Names this very comparison; a resolution must quote it."""
        return hashlib.blake2b(repr((self.live.version, self.sides)).encode(), digest_size=12).hexdigest()


def find(site: Site, task: TaskRow, item_no: int) -> Case | None:
    """The conflict of this row, or else that of its product's change."""
    raw_rows.refuse_if_pruned(task)
    with site.db.read() as conn:
        row = items.find(conn, task.id, item_no)
        live = row and catalog.by_key(conn, task.merchant_id, [row.product_key]).get(row.product_key)
        if not live:
            return None
        siblings = [one.item_no for one in items.of_product(conn, task.id, live.key)]
        problems = items.problems(conn, task.id, siblings)
        conflicted = [n for n in siblings if any(p.code is RowCode.VERSION_CONFLICT for p in problems[n])]
        change = change_requests.find(conn, task.id, siblings[0])
        # A change that was withdrawn for its conflict is superseded, and its rows have no error.
        if not conflicted and not (change and change.status in (*WAITING, ChangeStatus.SUPERSEDED)):
            return None
        staged = staging.of_changes(conn, [change])[task.id, change.item_no] if change else None
        balances = stock.balances(conn, (sku.id for sku in live.product.skus))
    at_planning = [n for n in conflicted if not (staged and n in staged.items)]
    flaws: list[Problem] = []
    if item_no in at_planning and task.reading:
        change = None
        item_nos, proposal, flaws = replan.of_rows(site, task, live, item_no, at_planning)
    elif item_no in at_planning:
        change, item_nos, proposal = None, [item_no], _of_edit(site, task, live, item_no)
    elif staged and staged.items:
        # The counts of live SKUs have been applied already.
        counts = {count.sku_id: (None, count.on_hand) for count in staged.counts if count.sku_id < 0}
        item_nos, base = staged.items, _version(site, live, staged.base_version)
        proposal = Proposal(base, staged.base_version, staged.patch, counts)
    else:
        return None
    sides = three_way(proposal, live.product, {sku.id: stock.on_hand(balances, sku.id) for sku in live.product.skus})
    case = Case(task, item_nos, change, live, proposal, sides, flaws)
    will_conflict = change and change.status in WAITING and sides.clashes
    was_withdrawn = any(p.code is ReviewCode.CONFLICT_RESOLVED for p in problems[item_nos[0]])
    return case if item_nos[0] in conflicted or will_conflict or was_withdrawn else None


def resolution_of(site: Site, case: Case) -> Record | None:
    query = select(resolution, task_table.c.public_id).outerjoin(
        task_table, task_table.c.id == resolution.c.edit_task_id
    )
    with site.db.read() as conn:
        return conn.execute(
            query.where(
                resolution.c.task_id == case.task.id, resolution.c.item_no == case.item_nos[0], RESOLUTION_STANDS
            )
        ).first()


def of_task(conn: Connection, task_id: int, after: int | None) -> Page:
    """The rows that failed by a conflict, each with who resolved it."""
    result = validation_result.c
    conflicted = select(result.item_no).where(result.task_id == task_id, result.code == _CONFLICT)
    query = (
        select(item, resolution.c.resolved_by)
        .select_from(item)
        .outerjoin(
            resolution,
            (resolution.c.task_id == item.c.task_id) & (resolution.c.item_no == item.c.item_no) & RESOLUTION_STANDS,
        )
        .where(item.c.task_id == task_id, item.c.item_no.in_(conflicted))
    )
    return page_of(conn, query, item.c.item_no, after)


def _version(site: Site, live: PublishedProduct, version: int | None) -> Product | None:
    with site.db.read() as conn:
        return catalog.documents(conn, [(live.id, version or 0)]).get((live.id, version or 0))


def _then(site: Site, live: PublishedProduct, version: int | None) -> PublishedProduct:
    """Planning finds a conflict only against a version that exists."""
    base = _version(site, live, version)
    assert base and version
    return PublishedProduct(live.id, live.merchant_id, live.key, version, base)


def _facts(site: Site, task: TaskRow, then: PublishedProduct, given: list[Fields]) -> PlanContext:
    with site.db.read() as conn:
        return PlanContext(
            templates=current_templates(conn),
            category=task.category_code,
            default_currency=merchants.get(conn, task.merchant_id).currency,
            versions={(then.id, then.version): then.product},
            known=look_up(conn, task.merchant_id, (w for fields in given for w in words_in(fields, then.product))),
        )


def _of_edit(site: Site, task: TaskRow, live: PublishedProduct, item_no: int) -> Proposal:
    edit = Edit.from_json(raw_rows.load(site.blobs, task, [item_no])[item_no])
    then = _then(site, live, edit.base_version)
    rows = rows_of(item_no, edit, then.product, then.product)
    patch = compose(rows, then.product, _facts(site, task, then, [rows[0].row.product])).patch
    return Proposal(then.product, then.version, patch, {sku_id: (None, n) for sku_id, n in edit.counts.items()})
