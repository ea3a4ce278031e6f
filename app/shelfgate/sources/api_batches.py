"""Batches of patches from a program, which names products and SKUs by its own keys and codes."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from shelfgate import catalog, clock
from shelfgate.catalog.categories import current_templates
from shelfgate.errors import ApiCode, Problem, Refusal, RowCode
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.model.document import Product, Sku
from shelfgate.model.keys import MAX_KEY_LENGTH, fold, fold_options, key_fits
from shelfgate.model.merge import identity
from shelfgate.model.money import decimal_text
from shelfgate.model.patch import Patch
from shelfgate.model.source import Count, Fields
from shelfgate.model.template import CategoryTemplate
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan.sales import resolve_sales
from shelfgate.pipeline.row_problems import ambiguous
from shelfgate.pipeline.statuses import ImportMode

_SPELLINGS = {"decimal": re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,10})?"), "date": re.compile(r"[0-9]{4}(-[0-9]{2}){2}")}


@dataclass(frozen=True)
class WantedSku:
    """Without an id, its `code` and `options` find it."""

    sku_id: int | None
    fields: Fields
    stock: Count | None = None


@dataclass(frozen=True)
class Wanted:
    key: str
    base_version: int | None = None  # else the one that is live
    fields: Fields = field(default_factory=dict)
    skus: Sequence[WantedSku] = ()
    problems: Sequence[Problem] = ()  # it could not be read


def submit(
    site: Site,
    actor: Actor,
    merchant: MerchantRow,
    new: tasks.NewTask,
    wanted: Sequence[Wanted],
    *,
    key: str,
    digest: str,
) -> TaskRow:
    """A user's `key` makes one task, however often it is sent. `digest` tells a repeat from another request."""
    with site.db.read() as conn:
        published = catalog.by_key(conn, merchant.id, (fold(one.key) for one in wanted))
        older = [
            (live.id, one.base_version) for one in wanted if one.base_version and (live := published.get(fold(one.key)))
        ]
        versions = catalog.documents(conn, older)
        templates = current_templates(conn)
    repeats = Counter(fold(one.key) for one in wanted)

    def edit_of(one: Wanted) -> Edit:
        if repeats[fold(one.key)] > 1:
            raise ApiCode.PRODUCT_REPEATED.refusal("product", key=one.key)
        live = published.get(fold(one.key))
        base = live.product if live else None
        if one.base_version and not (base := versions.get((live.id if live else 0, one.base_version))):
            raise ApiCode.BASE_VERSION_UNKNOWN.refusal("base_version", key=one.key, version=one.base_version)
        patch, counts = addressed(one, base, new.mode, merchant.currency)
        _spell_attributes(patch, templates.get(one.fields.get("category") or (base.category if base else new.category)))
        warnings = []
        for sku_id, fields in patch.skus.items():
            patch.skus[sku_id], found = resolve_sales(base.sku(sku_id) if base else None, fields, clock.now())
            warnings += found
        version = one.base_version or (live.version if live else None)
        return Edit(one.key, version, patch, counts, warnings=warnings, restates=True)

    def edit_or_refused(one: Wanted) -> Edit:
        try:
            return Edit(one.key, None, Patch(), refused=one.problems) if one.problems else edit_of(one)
        except Refusal as refusal:
            return Edit(one.key, None, Patch(), refused=[refusal.problem])

    trigger_id = "batch:" + hashlib.sha256(f"{actor.name}\n{key}".encode()).hexdigest()
    digest = f"{merchant.id}:{digest}"
    keyed = replace(new, trigger_id=trigger_id, options=new.options | {"digest": digest})
    task = edits.submit(site, actor, keyed, [edit_or_refused(one) for one in wanted])
    if task.options["digest"] != digest:
        raise ApiCode.IDEMPOTENCY_KEY_REUSED.refusal()
    return task


def addressed(
    wanted: Wanted, base: Product | None, mode: ImportMode, default_currency: str | None
) -> tuple[Patch, Mapping[int, Count]]:
    """The patch and the stock counts, by SKU id."""
    if not key_fits(wanted.key):
        raise RowCode.VALUE_TOO_LONG.refusal("product", limit=MAX_KEY_LENGTH)
    if mode == (ImportMode.CREATE if base else ImportMode.UPDATE):
        raise (RowCode.SKU_EXISTS if base else RowCode.SKU_NOT_FOUND).refusal("product", key=wanted.key)
    siblings = base.skus if base else ()
    currencies = {sku.currency for sku in siblings}
    currency = currencies.pop() if len(currencies) == 1 else default_currency
    codes = Counter(identity(one.fields)[0] for one in wanted.skus)
    patch, counts, added = Patch(dict(wanted.fields)), dict[int, Count](), dict[object, int]()
    for one in wanted.skus:
        fields, name = dict(one.fields), one.fields.get("code") or str(one.sku_id or wanted.key)
        if found := _find(one, siblings, wanted.key, shares_code=codes[identity(fields)[0]] > 1):
            sku_id = found.id
            if one.sku_id is None:  # what found it is no change to it
                fields.pop("code", None)
                if fold_options(fields.get("options") or ()) == fold_options(found.options):
                    fields.pop("options", None)
        elif mode == ImportMode.UPDATE:
            raise RowCode.SKU_NOT_FOUND.refusal("sku", key=name)
        else:
            sku_id = added.setdefault(identity(fields), -len(added) - 1)
            fields.setdefault("currency", currency)
        if sku_id in patch.skus:
            raise ApiCode.SKU_REPEATED.refusal("sku", key=name)
        patch.skus[sku_id] = fields
        if one.stock is not None:
            counts[sku_id] = one.stock
    return patch, counts


def _find(wanted: WantedSku, siblings: Sequence[Sku], key: str, *, shares_code: bool) -> Sku | None:
    """Shops repeat codes. Where they do, and where there is none, the options decide."""
    if wanted.sku_id is not None:
        if found := next((sku for sku in siblings if sku.id == wanted.sku_id), None):
            return found
        raise ApiCode.SKU_ID_UNKNOWN.refusal("sku_id", key=key, sku_id=wanted.sku_id)
    code, options = identity(wanted.fields)
    fitting = [sku for sku in siblings if not code or (sku.code and fold(sku.code) == code)]
    if options and (not code or shares_code or len(fitting) > 1):
        fitting = [sku for sku in fitting if fold_options(sku.options) == options]
    if len(fitting) > 1:
        raise Refusal(ambiguous(wanted.fields.get("code") or key, [sku.label or f"#{sku.id}" for sku in fitting]))
    return fitting[0] if fitting else None


def _spell_attributes(patch: Patch, template: CategoryTemplate | None) -> None:
    """A document has one spelling for each number and date, so that equal values are equal as text."""
    for spec in template.fields if template else ():
        for fields in (patch.product, *patch.skus.values()) if spec.type in _SPELLINGS else ():
            if (value := fields.get(spec.path)) is None:
                continue
            if not _SPELLINGS[spec.type].fullmatch(str(value)):
                raise RowCode.VALUE_INVALID.refusal(spec.name, value=str(value)[:120])
            fields[spec.path] = decimal_text(Decimal(value)) if spec.type == "decimal" else value
