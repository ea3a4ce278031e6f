"""Checks a supplier's changes against its products' overrides, under their locks in the publish transaction."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog import Publication, PublishedProduct
from shelfgate.catalog.authorship import Place
from shelfgate.errors import OwnershipCode, Problem
from shelfgate.infra.db import TaskRow
from shelfgate.model import paths
from shelfgate.model.diff import diff
from shelfgate.model.document import Status
from shelfgate.model.fields import MEMBERS, column_name
from shelfgate.model.patch import Patch, is_sale_field
from shelfgate.pipeline.field_protection import is_person
from shelfgate.pipeline.ownership import rules, store
from shelfgate.pipeline.ownership.rules import FieldValues, Override, OverrideKind, OwnershipSplit
from shelfgate.pipeline.risk import Assessment, Assessor, Rule
from shelfgate.pipeline.risk.rules import PRICE_RULES
from shelfgate.pipeline.staging import PublishedByKey, StagedChange

HAND_BACK = "hand_back"  # the option of the task that applies recorded values


class AllowedChange(NamedTuple):
    staged: StagedChange  # without what is withheld
    warnings: list[Problem]
    new_values: dict[Place, Patch]  # for protected fields, the values that the supplier has not sent before


def split_patch(
    assessor: Assessor, live: PublishedProduct | None, patch: Patch, lifted: Collection[Place] = ()
) -> OwnershipSplit:
    template = assessor.templates.get(live.product.category if live else patch.product.get("category", ""))
    if template is None:
        return OwnershipSplit(patch)
    now, overrides = clock.now(), assessor.overrides.get(live.id, {}) if live else {}
    protected = {place for place, override in overrides.items() if override.protects(now) and place not in lifted}
    return rules.split_by_owner(live.product if live else None, patch, template, protected)


class Guard:
    """Keeps one batch of a supplier's changes from writing protected fields, and records what it withholds."""

    def __init__(
        self,
        conn: Connection,
        task: TaskRow,
        assessor: Assessor,
        published: PublishedByKey,
        staged: Sequence[StagedChange],
    ) -> None:
        self._task, self._assessor, self._published, self._now = task, assessor, published, clock.now()
        self._overrides = assessor.overrides
        self._saved: dict[tuple[int, Place], Override] = {}
        self._ended: dict[tuple[int, Place], Override] = {}
        if HAND_BACK not in task.options:
            self._adopt_offline(conn, staged)

    def restrict(self, change: StagedChange, approved: Assessment | None = None) -> AllowedChange:
        """Take out of a change what the supplier may not write, and record it in the overrides.

        `approved` is the assessment that a reviewer saw. It lifts each protection that it names, unless that is newer.
        """
        live = self._published.get(change.key)
        overrides = self._overrides.get(live.id, {}) if live else {}
        named = {(f.sku_id, f.params["name"]) for f in (approved.flags if approved else ()) if f.rule == Rule.CLASH}
        named = {(sku_id, path) for sku_id, name in named for path in MEMBERS.get(name, [name])}
        lifted = [at for at in named if at in overrides and overrides[at].version <= (change.base_version or 0)]
        split = split_patch(self._assessor, live, change.patch, lifted)
        warnings = [OwnershipCode.SYSTEM_FIELD_LEFT_OUT.warning(column_name(name)) for _, name in split.dropped]
        restated, new_values = list(change.restated), dict[Place, Patch]()
        if live and (overrides or split.withheld):
            values = FieldValues(live.product)
            if approved is None:
                self._record_agreeing_values(live, change, values)
            for place, offered in split.withheld.items():
                old = overrides.get(place)
                if not (old and old.protects(self._now)):
                    old = replace(self._blank(live, place, OverrideKind.OPS), offered=old.offered if old else None)
                is_new = old.offered is None or values.changes(offered) != values.changes(old.offered)
                recorded = self._record(old, offered, values)
                warnings += [_warning(recorded)] if recorded.clashes else []
                if is_new:
                    restated += rules.places(offered)  # an older value that waits for review is out of date
                    if recorded.kind == OverrideKind.PROTECTED and recorded.clashes:
                        new_values[place] = offered
            # The supplier has sent a newer value since these expired, so their recorded one must not be applied.
            for place in (*rules.places(split.allowed), *change.restated):
                if place in overrides and not overrides[place].protects(self._now):
                    self._ended[live.id, place] = overrides[place]
        distinct = list({(warning.code, warning.field): warning for warning in warnings}.values())
        return AllowedChange(replace(change, patch=split.allowed, restated=restated), distinct, new_values)

    def write(self, conn: Connection, publications: Iterable[Publication]) -> None:
        """Store the overrides, and end those whose field the supplier has now published."""
        for before, after in ((publication.before, publication.after) for publication in publications):
            if before and (overrides := self._overrides.get(after.id)):
                written = ((change.sku_id, change.field) for change in diff(before.product, after.product))
                self._ended |= {(after.id, place): overrides[place] for place in written if place in overrides}
        store.write(conn, (saved for at, saved in self._saved.items() if at not in self._ended), self._ended.values())

    def _record_agreeing_values(self, live: PublishedProduct, change: StagedChange, values: FieldValues) -> None:
        """Record the fields that the supplier restates at their live value, which no longer clash."""
        overrides = self._overrides.get(live.id, {})
        current = {at: old for at, old in overrides.items() if old.version <= (change.base_version or 0)}
        for sku_id, name in current.keys() & set(change.restated):
            agreed = Patch()
            agreed.set(sku_id, name, values.of(sku_id).get(name))
            self._record(current[sku_id, name], agreed, values)
        whole = current.get((None, "status"))
        if whole and whole.offered and live.product.status == Status.OFFLINE and "status" not in change.patch.product:
            # To delist a SKU of a product that is offline changes nothing now, but it must not come back later.
            gone = {s: {"status": Status.OFFLINE.value} for s, name in change.restated if s and name == "status"}
            if gone and (None, "status") not in change.restated:
                self._record(whole, rules.join_patches([whole.offered, Patch(skus=gone)]), values)

    def _record(self, old: Override, offered: Patch, values: FieldValues) -> Override:
        new = replace(old, offered=offered, offered_at=self._now, clashes=values.differ_from(offered))
        new = self._saved[old.spu_id, old.place] = replace(new, supplier_id=int(self._task.source_id))
        return new

    def _blank(self, live: PublishedProduct, place: Place, kind: OverrideKind) -> Override:
        return Override(live.id, *place, live.merchant_id, int(self._task.source_id), kind, live.version)

    def _adopt_offline(self, conn: Connection, staged: Sequence[StagedChange]) -> None:
        """Add overrides, from the change log, for what a person took offline before any supplier listed it."""
        returning = []
        for change in staged:
            if live := self._published.get(change.key):
                values, overrides = FieldValues(live.product), self._overrides.get(live.id, {})
                returning += [
                    (live, (sku_id, name))
                    for sku_id, name in rules.places(change.patch)
                    if name == "status"
                    and (sku_id, name) not in overrides
                    and values.of(sku_id).get(name) == Status.OFFLINE
                ]
        writers = store.LastWriters(conn, (live.id for live, _ in returning))
        for live, place in returning:
            if (entry := writers.of(live.id, place)) and is_person(entry.source_type, entry.author):
                about = {"author": entry.author, "reason": entry.title, "task_id": entry.task_id}
                adopted = replace(self._blank(live, place, OverrideKind.OFFLINE), version=entry.version, **about)
                self._overrides.setdefault(live.id, {})[place] = adopted


def risky_part(new_values: Mapping[Place, Patch], assessment: Assessment) -> Patch:
    """Return those of the new values that trip a rule or take something offline. `assessment` covers them all."""
    priced = {flag.sku_id for flag in assessment.flags if flag.rule in PRICE_RULES}
    guarded = {flag.rule.lower() for flag in assessment.flags}
    return rules.join_patches(
        offered
        for (sku_id, name), offered in new_values.items()
        if (sku_id in priced and (name in rules.MONEY or is_sale_field(name)))
        or paths.first(name) in guarded
        or (name == "status" and Status.OFFLINE in (value for _, _, value in offered.entries()))
    )


def _warning(override: Override) -> Problem:
    name = column_name(override.field)
    if override.kind == OverrideKind.OPS:
        return OwnershipCode.FIELD_OWNED_BY_OPS.warning(name)
    code = OwnershipCode.KEPT_OFFLINE if override.kind == OverrideKind.OFFLINE else OwnershipCode.FIELD_PROTECTED
    return code.warning(name, author=override.author)
