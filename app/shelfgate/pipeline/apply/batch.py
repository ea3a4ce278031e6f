"""One publish transaction: live rows, snapshots, change log, stock, items and outbox commit together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import catalog, clock, stock
from shelfgate.catalog import Publication, outbox, stock_holds
from shelfgate.catalog.authorship import Place
from shelfgate.catalog.outbox.events import Event, stock_events
from shelfgate.errors import Problem, RowCode
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import audit
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.db.tables import change_request
from shelfgate.model.patch import Patch
from shelfgate.pipeline import field_protection, figures, mapping_holds, ownership_guard, risk, staging, undo_link
from shelfgate.pipeline.apply import reassess, unchanged_counts
from shelfgate.pipeline.apply.offline import tell_reasons
from shelfgate.pipeline.apply.prepared_batch import PreparedBatch, read_context
from shelfgate.pipeline.apply.revisions import revision_of
from shelfgate.pipeline.apply.supersede import supersede
from shelfgate.pipeline.apply.verdict import Verdict, judge
from shelfgate.pipeline.changes import change_requests, duplicate_requests, effects
from shelfgate.pipeline.changes.held_counts import with_counts_held
from shelfgate.pipeline.dead_letters import create
from shelfgate.pipeline.ownership import rules
from shelfgate.pipeline.risk import Assessment
from shelfgate.pipeline.staging import StagedChange, StagedCount
from shelfgate.pipeline.statuses import ChangeStatus, ItemStatus
from shelfgate.pipeline.stock import counts, kinds
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.pipeline.undo import keep_later_edits

_UNDECIDED = {
    **dict.fromkeys(("group_key", "price_move", "sale_starts_at", "queue_position")),
    **dict.fromkeys(("published_version", "reviewer_id", "review_note", "queued_at", "decided_at")),
}


class Batch:
    """Locks come in one order: the lease, products by key, their children, the queue, tasks, the outbox."""

    def __init__(
        self, conn: Connection, task: TaskRow, staged: Sequence[StagedChange], prepared: PreparedBatch
    ) -> None:
        self._conn, self._task, self._staged, self._ids = conn, task, staged, prepared.ids
        self._updates = TaskUpdates(conn)
        self._published = catalog.lock(conn, task.merchant_id, staging.addresses(staged), prepared.published.values())
        self._assessor, self._known = context = read_context(conn, task, staged, self._published)
        self._templates = self._assessor.templates
        self._prepared = prepared.still_valid(self._published, context)
        moved = [one for one in staged if one.spu_id and self._published[one.key].version != one.base_version]
        self._bases = catalog.documents(conn, ((one.spu_id or 0, one.base_version or 0) for one in moved))
        self._spared = keep_later_edits.without_later_edits(
            conn, task, {one.key: one for one in moved}, self._published
        )
        from_supplier = task.source_type == "SUPPLIER"
        self._guard = (
            ownership_guard.Guard(conn, task, self._assessor, self._published, staged) if from_supplier else None
        )
        self._publications: list[Publication] = []
        self._requests: list[dict[str, Any]] = []
        self._restaged: list[StagedChange] = []
        self._letters: list[dead_letters.NewDeadLetter] = []
        self._offline: list[tuple[Sequence[int], Sequence[Problem]]] = []
        self._audit: list[audit.AuditEntry] = []
        self._events: list[Event] = []
        self._counts: list[tuple[str, StagedCount]] = []  # with their product's key
        self._kept_anew: set[int] = set()  # the SKUs that were counted, and now have another kind of stock

    def apply_plan(self, agreed_counts: Sequence[StagedCount]) -> None:
        """Publish what is safe, and queue the rest for review."""
        task = self._task
        waiting = change_requests.waiting_for(
            self._conn, task.merchant_id, (one.key for one in self._staged), lock=True
        )
        queued = {change_requests.proposal(row) for row in waiting}
        joined, published = set(), set()
        clashes = self._admit_all()
        for one in self._staged:
            if not one.holds_counts:  # a count for a live SKU does not wait for the rest of its row
                self._counts += [(one.key, count) for count in one.live_counts]
            if not (one.patch or one.holds_counts or one.key in clashes):
                continue
            verdict = clashes.get(one.key) or self._judge(one)
            proposal = (task.merchant_id, one.key, verdict.staged.base_version, verdict.fingerprint)
            request = self._request(verdict)
            if verdict.errors:
                self._fail(verdict, request, ItemStatus.STAGING)
            elif verdict.assessment.needs_review and not task.approve_all:
                self._queue(one, verdict, request, ItemStatus.STAGING, joins=proposal in queued)
                joined.add(proposal)
            else:
                if verdict.assessment.needs_review:
                    self._approve_as_asked(verdict, request)
                self._counts += [(one.key, count) for count in one.held_counts]
                self._publish(one, verdict, request, ItemStatus.STAGING)
                published.add(proposal)
        alike = [row for row in waiting if change_requests.proposal(row) in published]
        change_requests.approve(self._conn, self._updates, alike, task.operator_id)
        others = [row for row in waiting if change_requests.proposal(row) not in joined | published]
        failed = {request["product_key"] for request in self._requests if request["status"] == ChangeStatus.FAILED}
        newer = {one.key: one for one in self._staged if one.key not in failed}
        supersede(self._conn, self._updates, task, newer, others, self._published)
        self._tell_of_earlier_rejections()
        if task.approve_all or not task.held_by_rule:
            self._events += unchanged_counts.confirm(self._conn, self._updates, task, agreed_counts)
        self._commit(settle_stock_rows=True)

    def publish_approved(self) -> None:
        rows = {row.item_no: row for row in change_requests.fetch(self._conn, self._staged, lock=True)}
        spent = duplicate_requests.spent(self._conn, self._staged, rows, self._published)
        for one in self._staged:
            row = rows[one.item_no]
            if row.status != ChangeStatus.APPROVED or not one.has_fingerprint(row.payload_hash):
                continue  # another job has dealt with it since we read it
            verdict = self._judge(self._admit(spent.get(one.key, one), Assessment.from_json(row.risk)).staged)
            request = self._request(verdict)
            if not verdict.errors and not verdict.assessment.within(Assessment.from_json(row.risk)):
                change_requests.void_verdict(self._updates, row)
                self._queue(one, verdict, request, ItemStatus.PUBLISHING, joins=False)
                continue
            decided = (
                "reviewer_id",
                "review_note",
                "queued_at",
                "decided_at",
                "review_policy",
                "risk_level",
                "risk_score",
                "risk",
            )
            request |= {name: getattr(row, name) for name in decided}
            self._counts += [(one.key, count) for count in one.held_counts]
            if verdict.errors:
                self._fail(verdict, request, ItemStatus.PUBLISHING)
            else:
                self._publish(one, verdict, request, ItemStatus.PUBLISHING)
        self._commit(settle_stock_rows=False)

    def _admit_all(self) -> dict[str, Verdict]:
        """Mark the counts that wait, and take out of a supplier's patches what it may not write.

        Returns, by key, the risky clashes for review.
        """
        if self._guard is None:
            self._staged = [self._held(one) for one in self._staged]
            return {}
        staged, clashes = [], {}
        for planned in self._staged:
            one, _warnings, news = self._admit(planned)
            if news and not self._task.approve_all and (verdict := self._with_risky(self._held(one), news)):
                clashes[one.key] = verdict
            elif not one.patch:
                idle = set(one.items) - {count.item_no for count in one.counts}
                self._updates.move(one.task_id, idle, ItemStatus.STAGING, ItemStatus.SKIPPED)
                one = replace(one, items=[])
            staged.append(self._held(one))
        self._staged = staged
        return clashes

    def _held(self, one: StagedChange) -> StagedChange:
        return one if self._task.approve_all else with_counts_held(one, self._published.get(one.key), self._assessor)

    def _admit(self, one: StagedChange, approved: Assessment | None = None) -> ownership_guard.Admitted:
        admitted = self._guard.admit(one, approved) if self._guard else ownership_guard.Admitted(one, [], {})
        self._updates.note(one.task_id, one.items[0] if one.items else one.item_no, admitted.warnings)
        return admitted

    def _with_risky(self, one: StagedChange, news: Mapping[Place, Patch]) -> Verdict | None:
        """The rest is moved onto the live version first, since the person's edit may be what it has missed."""
        rest = self._judge(one)
        if rest.errors:
            return None

        def judged(more: Iterable[Patch]) -> Verdict:
            return self._judge(replace(rest.staged, patch=rules.joined([rest.staged.patch, *more])))

        risky = ownership_guard.risky(news, judged(news.values()).assessment)
        verdict = judged([risky]) if risky else None
        return verdict if verdict and not verdict.errors else None

    def _judge(self, one: StagedChange) -> Verdict:
        if one.key in self._spared:
            spared, warnings = self._spared[one.key]
            one = replace(one, patch=spared.patch)
            self._updates.note(one.task_id, one.item_no, warnings)
        base = self._bases.get((one.spu_id or 0, one.base_version or 0))
        live = self._published.get(one.key)
        ahead = self._prepared.get(one.key)
        is_prepared = ahead and ahead.verdict.staged is one
        verdict = ahead.verdict if ahead and is_prepared else judge(one, base, live, self._assessor, self._known)
        if live and verdict.after and (sku_ids := kinds.skus_setting_kind(verdict.staged.patch)):
            locked = stock.locked_units(self._conn, sku_ids, for_update=True)
            verdict.errors += kinds.open_lock_errors(live.product, verdict.staged.patch, verdict.after, locked)
        return verdict

    def _request(self, verdict: Verdict) -> dict[str, Any]:
        staged, assessment, live = verdict.staged, verdict.assessment, self._published.get(verdict.staged.key)
        product = live.product if live else verdict.after
        self._requests.append(
            {
                "task_id": staged.task_id,
                "item_no": staged.item_no,
                "merchant_id": self._task.merchant_id,
                "product_key": staged.key,
                "spu_id": live.id if live else None,
                "title": ((product.title if product else None) or staged.key)[:255],
                "base_version": staged.base_version,
                "payload_hash": verdict.fingerprint,
                "row_count": len(staged.items),
                "review_policy": "MANUAL_REVIEW" if assessment.needs_review else "AUTO_APPROVE",
            }
            | change_requests.risk_columns(assessment)
            | _UNDECIDED
        )
        return self._requests[-1]

    def _fail(self, verdict: Verdict, request: dict[str, Any], old: ItemStatus) -> None:
        task, staged = self._task, verdict.staged
        request["status"] = ChangeStatus.FAILED
        self._updates.end(task.id, staged.items, old, ItemStatus.FAILED, *verdict.errors[:10])
        about = (verdict.errors[0], staged.key, staged.item_no, request["spu_id"])
        self._letters.append(create.letter_for(task, dead_letters.ErrorStage.PUBLISH, *about))

    def _queue(
        self, planned: StagedChange, verdict: Verdict, request: dict[str, Any], old: ItemStatus, *, joins: bool
    ) -> None:
        live = self._published.get(planned.key)
        request |= effects.columns(live.product if live else None, verdict.staged, verdict.after)
        request |= {"status": ChangeStatus.JOINED if joins else ChangeStatus.PENDING, "queued_at": clock.now()}
        request["sale_starts_at"] = verdict.after and effects.sale_start(verdict.staged.patch, verdict.after)
        self._updates.increment(self._task.id, figures.SALES_QUEUED, request["sale_starts_at"] is not None)
        self._restaged.append(verdict.staged)
        if not planned.holds_counts:
            self._count_new_skus(planned, verdict.staged, {})
        self._updates.move(self._task.id, verdict.staged.items, old, ItemStatus.REVIEWING)

    def _approve_as_asked(self, verdict: Verdict, request: dict[str, Any]) -> None:
        task = self._task
        request |= {"reviewer_id": task.operator_id, "decided_at": clock.now()}
        about = (task.merchant_id, task.id, verdict.staged.item_no, request["spu_id"], task.trace_id)
        self._audit.append(
            audit.AuditEntry(task.operator_id, "change.approved", {"own": True, "with_import": True}, *about)
        )

    def _publish(self, planned: StagedChange, verdict: Verdict, request: dict[str, Any], old: ItemStatus) -> None:
        staged, before = verdict.staged, self._published.get(planned.key)
        ids = self._ids[planned.key]
        if verdict.after:
            ahead = self._prepared.get(planned.key)
            revision = ahead.revision if ahead and ahead.verdict is verdict else None
            revision = revision or revision_of(verdict, before, ids, self._task.merchant_id, self._templates)
            after = self._published[staged.key] = revision.after
            if anew := kinds.changed_skus(before.product if before else None, staged.patch, after.product):
                counted = stock.balances(self._conn, (sku.id for sku in anew))
                self._kept_anew |= counted.keys()
            self._offline += [(staged.items, after.unsellable)] if after.unsellable else []
            self._publications.append(Publication(revision, staged.item_no, request["reviewer_id"]))
            request |= {"spu_id": after.id, "published_version": after.version}
            self._updates.increment(self._task.id, figures.VERSIONS)
            has_image = after.product.images or any(sku.image for sku in after.product.skus)
            self._updates.increment(self._task.id, figures.NO_IMAGE, not has_image)
            self._updates.increment(self._task.id, figures.AUTO_APPROVED, request["reviewer_id"] is None)
        request["status"] = ChangeStatus.PUBLISHED
        # With nothing left to change, someone else has published the very same meanwhile.
        outcome = ItemStatus.SKIPPED if verdict.after is None and old == ItemStatus.STAGING else ItemStatus.SUCCESS
        self._updates.move(self._task.id, staged.items, old, outcome)
        self._count_new_skus(planned, staged, ids.for_new_skus(staged.patch))

    def _count_new_skus(self, planned: StagedChange, rebased: StagedChange, ids: dict[int, int]) -> None:
        """The count of a new SKU applies once that SKU is live, by this change or by another."""
        for was, now in zip(planned.counts, rebased.counts, strict=True):
            sku_id = ids.get(now.sku_id, now.sku_id)
            if was.sku_id < 0 < sku_id:
                self._counts.append((planned.key, now._replace(sku_id=sku_id)))

    def _tell_of_earlier_rejections(self) -> None:
        queued = {r["product_key"]: r for r in self._requests if r["queued_at"]}
        query = select(change_request).where(change_request.c.merchant_id == self._task.merchant_id)
        earlier = fetch_in(self._conn, query, change_request.c.product_key, queued)
        rejections = {
            row.product_key: row
            for row in earlier
            if row.status == ChangeStatus.REJECTED and row.payload_hash == queued[row.product_key]["payload_hash"]
        }
        for staged in self._restaged:
            if row := rejections.get(staged.key):
                warning = RowCode.REJECTED_BEFORE.warning(reviewer=row.reviewer_id, reason=row.review_note)
                self._updates.note(staged.task_id, staged.items[0], [warning])

    def _commit(self, *, settle_stock_rows: bool) -> None:
        conn, task = self._conn, self._task
        if self._guard:
            self._guard.write(conn, self._publications)
        field_protection.protect(conn, task, self._publications, self._templates)
        events = catalog.publish(
            conn, self._publications, task_id=task.id, author=task.operator_id, trace_id=task.trace_id
        )
        events += self._record_stock(settle_stock_rows) + self._hold_without_stock()
        self._open_kept_anew()
        risk.remember_prices(conn, self._assessor.reviewed, self._publications)
        reassess.reassess_waiting(conn, task.merchant_id, {one.after.key: one.after for one in self._publications})
        staging.save(conn, self._restaged)
        change_requests.save(conn, self._requests)
        mapping_holds.note_letters(conn, self._letters)
        create.post(conn, task, self._letters)
        tell_reasons(conn, self._updates, task.id, self._offline)
        audit.record_all(conn, self._audit)
        self._updates.close(working_on=task.id)
        outbox.append(conn, events + self._events)

    def _open_kept_anew(self) -> None:
        """What was counted must not read as unlimited until it is counted the new way. A held product sells nothing."""
        if not self._kept_anew:
            return
        counted = stock.balances(self._conn, self._kept_anew)
        empty = {
            sku.id: sku.stock_kind
            for live in self._published.values()
            for sku in live.product.skus
            if sku.id in self._kept_anew
            and sku.id not in counted
            and not catalog.must_count(sku, self._templates[live.product.category])
        }
        stock.open_empty(self._conn, empty, self._task.id)

    def _hold_without_stock(self) -> list[Event]:
        settled = stock_holds.settle(self._conn, self._published.values(), self._templates, self._task)
        for one in self._staged if settled.held else ():
            if (live := self._published.get(one.key)) and live.id in settled.held and one.items:
                self._offline.append((one.items, settled.held[live.id]))
        return settled.events

    def _record_stock(self, settle_rows: bool) -> list[Event]:
        task = self._task
        if undo_link.undone_id(task):
            tallied = keep_later_edits.reverse_stock(
                self._conn, self._updates, task, self._counts, self._published.values()
            )
        else:
            tallied = counts.record(self._conn, self._updates, task, self._counts, self._published.values())
        counts.warn_below_locked(self._updates, task.id, self._counts, self._published, tallied)
        in_patches = {item_no for one in self._staged for item_no in one.items}
        effective = {count.item_no for _, count in self._counts if count.sku_id in tallied.changed}
        unpublished = {r["product_key"] for r in self._requests if r["status"] != ChangeStatus.PUBLISHED}
        events = []
        for key, count in self._counts:
            if count.sku_id in tallied.changed:
                if key in unpublished and count.item_no in in_patches:
                    self._updates.increment(task.id, figures.EARLY_COUNTS)
                live, types = (
                    self._published[key],
                    stock_events(availability_changed=count.sku_id in tallied.availability_changed),
                )
                events.append(Event(live.id, live.version, types, task.trace_id))
            elif count.sku_id in tallied.outdated:
                self._updates.note(
                    task.id, count.item_no, [RowCode.LATER_COUNT_KEPT.warning("stock", count=count.on_hand)]
                )
            if settle_rows and count.item_no not in in_patches:
                outcome = ItemStatus.SUCCESS if count.item_no in effective else ItemStatus.SKIPPED
                self._updates.move(task.id, [count.item_no], ItemStatus.STAGING, outcome)
        return events
