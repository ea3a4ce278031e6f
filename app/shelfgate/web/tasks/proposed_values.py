"""Values that are not live, for any page that shows them: those that wait, are scheduled, or were replaced."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import catalog
from shelfgate import stock as inventory
from shelfgate.catalog import PublishedProduct
from shelfgate.errors import ReviewCode
from shelfgate.i18n import _
from shelfgate.infra.db.rows import TaskRow
from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.patch import Patch, fields_of
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.pipeline import listings, stages, staging
from shelfgate.pipeline.changes import change_requests, overlaps, replacements
from shelfgate.pipeline.changes.overlaps import Overlap, OverlapKind, Sender
from shelfgate.pipeline.staging import StagedChange
from shelfgate.web.common import diffs, forms, labels, template_helpers
from shelfgate.web.common.access import actor, site

PRODUCTS = 8
_VALUES = 6  # of one product
_MAIN_FIELDS = ("title", "price", "sale_price")  # all that is shown of a new product or SKU


class Value(NamedTuple):
    label: str
    before: str
    after: str


class Proposal(NamedTuple):
    """The first values of one product's change, and the row that a link beside them leads to."""

    title: str
    values: list[Value]
    has_more: bool
    task_id: str
    item_no: int
    task_title: str = ""
    author: str = ""


class Sample(NamedTuple):
    proposals: list[Proposal]
    has_more: bool = False


def replaced_in(task: TaskRow, item_no: int | None = None, *, by_it: bool = False) -> Sample:
    """What was replaced in a task or in one of its changes, or with `by_it` what these replaced."""
    with site().db.read() as conn:
        rows = replacements.of_task(conn, task.id, item_no, by_it=by_it, limit=PRODUCTS + 1)
        values = describe(conn, [replacements.values_of(row) for row in rows[:PRODUCTS]])
    proposals = [
        Proposal(row.title, *shown, row.public_id, row.other_item_no, row.task_title, row.operator_id)
        for row, shown in zip(rows, values, strict=False)
    ]
    return Sample(proposals, len(rows) > PRODUCTS)


def overlaps_of_plan(task: TaskRow) -> dict[str, Sample]:
    """By kind of overlap, the changes that wait now and that a task's plan is about too."""
    with site().db.read() as conn:
        return _by_kind(conn, overlaps.of_plan(conn, task))


def overlaps_of_edit(
    merchant_id: int,
    key: str,
    live: PublishedProduct | None,
    patch: Patch,
    counts: Sequence[staging.StagedCount] = (),
    *,
    may_replace: bool = True,
) -> dict[str, Sample]:
    """By kind of overlap, the changes that wait now and that the user's unsent edit is about too."""
    key = fold(key)
    newer = StagedChange(0, 0, key, live.id if live else None, live.version if live else None, patch, [0], list(counts))
    with site().db.read() as conn:
        waiting, published = change_requests.waiting_for(conn, merchant_id, [key]), {key: live} if live else {}
        found = overlaps.to_announce(conn, Sender(actor().name, may_replace), {key: newer}, waiting, published)
        return _by_kind(conn, found)


class _AnnouncedForm(forms.PostForm):
    replaces = forms.Text()  # the ids of the tasks that the page warned of


def refuse_unannounced(found: Mapping[str, Sample]) -> None:
    """Refuse a form that would replace a waiting change which its page did not warn of."""
    replaced = {one.task_id for one in found.get(OverlapKind.REPLACED, Sample([])).proposals}
    announced = _AnnouncedForm().replaces
    if announced.raw_data and not replaced <= set(announced.data.split()):
        raise ReviewCode.REPLACEMENT_UNANNOUNCED.refusal()


def scheduled_for(live: PublishedProduct) -> list[tuple[datetime | None, Proposal]]:
    """The changes of a product that wait for their time, each with that time."""
    with site().db.read() as conn:
        rows = listings.scheduled_for_product(conn, live.merchant_id, live.key)
        stored = staging.of_changes(conn, rows)
        values = describe(conn, [stored.get((row.task_id, row.item_no)) for row in rows], with_stock_now=True)
    return [
        (stages.run_at(row.options), Proposal(live.key, *shown, row.public_id, row.item_no, row.title, row.operator_id))
        for row, shown in zip(rows, values, strict=True)
    ]


def describe(
    conn: Connection, staged: Sequence[StagedChange | None], *, with_stock_now: bool = False
) -> list[tuple[list[Value], bool]]:
    """For each change, its first values, and whether it has more. A pruned one, which is None, has none."""
    versions = [(one.spu_id or 0, one.base_version or 0) if one else (0, 0) for one in staged]
    bases = catalog.documents(conn, versions)
    counted = [count.sku_id for one in staged if one and with_stock_now for count in one.live_counts]
    balances = inventory.balances(conn, counted)
    stock = {sku_id: inventory.on_hand(balances, sku_id) for sku_id in counted}
    found = [
        list(islice(_values(one, bases.get(version), stock), _VALUES + 1)) if one else []
        for one, version in zip(staged, versions, strict=True)
    ]
    return [(values[:_VALUES], len(values) > _VALUES) for values in found]


def _by_kind(conn: Connection, found: Iterable[Overlap]) -> dict[str, Sample]:
    grouped: dict[str, list[Overlap]] = {}
    for one in found:
        grouped.setdefault(one.kind, []).append(one)
    samples = {}
    for kind, some in grouped.items():
        values = describe(conn, [one.part for one in some[:PRODUCTS]])
        proposals = [
            Proposal(
                one.change.title, *shown, one.task.public_id, one.part.item_no, one.task.title, one.task.operator_id
            )
            for one, shown in zip(some, values, strict=False)
        ]
        samples[kind] = Sample(proposals, len(some) > PRODUCTS)
    return samples


def _values(staged: StagedChange, base: Product | None, stock: Mapping[int, Count]) -> Iterator[Value]:
    skus = {sku.id: sku for sku in base.skus} if base else {}
    names = {sku_id: sku.code or sku.label for sku_id, sku in skus.items()}
    names |= {sku_id: staged.patch.skus[sku_id].get("code") or _("New variant") for sku_id in staged.patch.new_sku_ids}

    def label(sku_id: int | None, name: str) -> str:
        word = labels.word(name, "field")
        return f"{word} ({names[sku_id]})" if sku_id and len(names) > 1 and names.get(sku_id) else word

    for sku_id, name, value in staged.patch.entries():
        was = skus.get(sku_id) if sku_id else base
        if was or name in _MAIN_FIELDS:
            before = fields_of(was) if was else {}
            after = before | staged.patch.skus.get(sku_id or 0, {})
            old = diffs.value_text(name, before.get(name), before.get("currency"))
            yield Value(label(sku_id, name), old, diffs.value_text(name, value, after.get("currency")))
    for count in staged.counts:
        now = _count_text(stock[count.sku_id]) if count.sku_id in stock else ""
        yield Value(label(count.sku_id, "stock"), now, _count_text(count.on_hand))


def _count_text(count: Count) -> str:
    return _("Not counted") if count == UNCOUNTED else template_helpers.number(count)


TEMPLATE_GLOBALS = (replaced_in, overlaps_of_plan, overlaps_of_edit, scheduled_for)
