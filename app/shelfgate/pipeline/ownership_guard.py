"""A supplier's batch meets the overrides of its products, under their locks in the publish transaction."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog import Publication, PublishedProduct
from shelfgate.catalog.authorship import Place
from shelfgate.errors import OwnershipCode, Problem
from shelfgate.infra.db.rows import TaskRow
from shelfgate.model import paths
from shelfgate.model.diff import diff
from shelfgate.model.document import Status
from shelfgate.model.fields import MEMBERS, column_name
from shelfgate.model.patch import Patch, is_sale_field
from shelfgate.pipeline.field_protection import is_person
from shelfgate.pipeline.ownership import rules, store
from shelfgate.pipeline.ownership.rules import Override, OverrideKind, Sifted, Values
from shelfgate.pipeline.risk import Assessment, Assessor, Rule
from shelfgate.pipeline.risk.rules import PRICE_RULES
from shelfgate.pipeline.staging import StagedChange

HAND_BACK = "hand_back"  # the option of the task that applies recorded values


class Admitted(NamedTuple):
    staged: StagedChange  # without what is withheld
    warnings: list[Problem]
    news: dict[Place, Patch]  # for protected fields, the values that the supplier has not sent before


def sift(assessor: Assessor, live: PublishedProduct | None, patch: Patch, lifted: Collection[Place] = ()) -> Sifted:
    template = assessor.templates.get(live.product.category if live else patch.product.get("category", ""))
    if template is None:
        return Sifted(patch)
    now, overrides = clock.now(), assessor.overrides.get(live.id, {}) if live else {}
    protected = {place for place, one in overrides.items() if one.protects(now) and place not in lifted}
    return rules.sift(live.product if live else None, patch, template, protected)


class Guard:
    def __init__(
        self,
        conn: Connection,
        task: TaskRow,
        assessor: Assessor,
        published: Mapping[str, PublishedProduct],
        staged: Sequence[StagedChange],
    ) -> None:
        self._task, self._assessor, self._published, self._now = task, assessor, published, clock.now()
        self._overrides = assessor.overrides
        self._saved: dict[tuple[int, Place], Override] = {}
        self._ended: dict[tuple[int, Place], Override] = {}
        if HAND_BACK not in task.options:
            self._adopt_offline(conn, staged)

    def admit(self, one: StagedChange, approved: Assessment | None = None) -> Admitted:
        """`approved` is what a reviewer has seen. It lifts each protection that it names, unless that is newer."""
        live = self._published.get(one.key)
        overrides = self._overrides.get(live.id, {}) if live else {}
        named = {(f.sku_id, f.params["name"]) for f in (approved.flags if approved else ()) if f.rule == Rule.CLASH}
        named = {(sku_id, path) for sku_id, name in named for path in MEMBERS.get(name, [name])}
        lifted = [at for at in named if at in overrides and overrides[at].version <= (one.base_version or 0)]
        sifted = sift(self._assessor, live, one.patch, lifted)
        warnings = [OwnershipCode.SYSTEM_FIELD_LEFT_OUT.warning(column_name(name)) for _, name in sifted.dropped]
        restated, news = list(one.restated), dict[Place, Patch]()
        if live and (overrides or sifted.withheld):
            values = Values(live.product)
            if approved is None:
                self._hear_agreement(live, one, values)
            for place, offered in sifted.withheld.items():
                old = overrides.get(place)
                if not (old and old.protects(self._now)):
                    old = replace(self._blank(live, place, OverrideKind.OPS), offered=old.offered if old else None)
                is_news = old.offered is None or values.changes(offered) != values.changes(old.offered)
                recorded = self._record(old, offered, values)
                warnings += [_warning(recorded)] if recorded.clashes else []
                if is_news:
                    restated += rules.places(offered)  # an older value that waits for review is out of date
                    news |= {place: offered} if recorded.kind == OverrideKind.PROTECTED and recorded.clashes else {}
            # The supplier has spoken since these ended, so what they recorded must not be handed back.
            for place in (*rules.places(sifted.rest), *one.restated):
                if place in overrides and not overrides[place].protects(self._now):
                    self._ended[live.id, place] = overrides[place]
        told = list({(warning.code, warning.field): warning for warning in warnings}.values())
        return Admitted(replace(one, patch=sifted.rest, restated=restated), told, news)

    def write(self, conn: Connection, publications: Iterable[Publication]) -> None:
        """A field that the supplier has published, with a reviewer's approval, is the supplier's again."""
        for one in publications:
            if one.before and (overrides := self._overrides.get(one.after.id)):
                written = ((change.sku_id, change.field) for change in diff(one.before.product, one.after.product))
                self._ended |= {(one.after.id, place): overrides[place] for place in written if place in overrides}
        store.write(conn, (one for at, one in self._saved.items() if at not in self._ended), self._ended.values())

    def _hear_agreement(self, live: PublishedProduct, one: StagedChange, values: Values) -> None:
        """A field that the supplier restates at its live value no longer clashes."""
        overrides = self._overrides.get(live.id, {})
        current = {at: old for at, old in overrides.items() if old.version <= (one.base_version or 0)}
        for sku_id, name in current.keys() & set(one.restated):
            agreed = Patch()
            agreed.set(sku_id, name, values.of(sku_id).get(name))
            self._record(current[sku_id, name], agreed, values)
        whole = current.get((None, "status"))
        if whole and whole.offered and live.product.status == Status.OFFLINE and "status" not in one.patch.product:
            # To delist a SKU of a product that is offline changes nothing now, but it must not come back later.
            gone = {s: {"status": Status.OFFLINE.value} for s, name in one.restated if s and name == "status"}
            if gone and (None, "status") not in one.restated:
                self._record(whole, rules.joined([whole.offered, Patch(skus=gone)]), values)

    def _record(self, old: Override, offered: Patch, values: Values) -> Override:
        new = replace(old, offered=offered, offered_at=self._now, clashes=values.differ_from(offered))
        new = self._saved[old.spu_id, old.place] = replace(new, supplier_id=int(self._task.source_id))
        return new

    def _blank(self, live: PublishedProduct, place: Place, kind: OverrideKind) -> Override:
        return Override(live.id, *place, live.merchant_id, int(self._task.source_id), kind, live.version)

    def _adopt_offline(self, conn: Connection, staged: Sequence[StagedChange]) -> None:
        """What a person took offline before any supplier listed it has no override yet. The change log knows."""
        returning = []
        for one in staged:
            if live := self._published.get(one.key):
                values, overrides = Values(live.product), self._overrides.get(live.id, {})
                returning += [
                    (live, (sku_id, name))
                    for sku_id, name in rules.places(one.patch)
                    if name == "status"
                    and (sku_id, name) not in overrides
                    and values.of(sku_id).get(name) == Status.OFFLINE
                ]
        writers = store.Writers(conn, (live.id for live, _ in returning))
        for live, place in returning:
            if (entry := writers.of(live.id, place)) and is_person(entry.source_type, entry.author):
                about = {"author": entry.author, "reason": entry.title, "task_id": entry.task_id}
                adopted = replace(self._blank(live, place, OverrideKind.OFFLINE), version=entry.version, **about)
                self._overrides.setdefault(live.id, {})[place] = adopted


def risky(news: Mapping[Place, Patch], assessment: Assessment) -> Patch:
    """The part of the news that trips a rule, or that would stop a sale. `assessment` is that of all of it."""
    priced = {flag.sku_id for flag in assessment.flags if flag.rule in PRICE_RULES}
    guarded = {flag.rule.lower() for flag in assessment.flags}
    return rules.joined(
        offered
        for (sku_id, name), offered in news.items()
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
