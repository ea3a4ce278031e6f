"""Joins the rows of a product into one patch, noting which rows each part of it came from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from shelfgate import clock
from shelfgate.errors import RowCode, SaleCode
from shelfgate.model import resource
from shelfgate.model.document import Product, Sku, Status, combined
from shelfgate.model.fields import PRICE_FIELDS, column_name
from shelfgate.model.money import price_text
from shelfgate.model.offer import current_sales
from shelfgate.model.patch import ATTRIBUTE, SALE, Patch, canonical, differing, fields_of
from shelfgate.model.rule_codes import RULES
from shelfgate.model.source import Fields
from shelfgate.model.template import CategoryTemplate
from shelfgate.pipeline.plan import defaults
from shelfgate.pipeline.plan.sales import resolve_sales
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.pipeline.statuses import ImportMode

_ABOUT_OWN_SALES = (SaleCode.SALE_ENDED_BY_SHOP, SaleCode.COMING_SALE_KEPT)


@dataclass
class ComposedPatch:
    patch: Patch = field(default_factory=Patch)
    authors: dict[str, list[PlanItem]] = field(default_factory=lambda: defaultdict(list))  # by product field
    changing: set[PlanItem] = field(default_factory=set)
    restated: list[tuple[int | None, str]] = field(default_factory=list)


def compose(lines: Sequence[PlanItem], live: Product | None, context: PlanContext) -> ComposedPatch:
    result, literal = ComposedPatch(), lines[0].row.literal
    wanted = _product_fields(lines, live, result)
    template = _category(wanted, live, context, result, literal=literal)
    current = fields_of(live) if live else {}
    if live is None:
        wanted["key"] = lines[0].row.product_key or lines[0].row.sku_code
    elif context.mode == ImportMode.CREATE:
        wanted = {}
    for problem in defaults.drop_foreign(wanted, template, "product"):
        result.authors[f"{ATTRIBUTE}{problem.field}"][0].report(problem)
    base = lines[0].baseline.fields(None) if literal and lines[0].baseline else current
    _complete_objects(wanted, base, template, result)
    defaults.resolve(wanted, current, template, context.known, from_file=not literal)
    if literal:  # a code or a word may have turned out to be the base's value
        wanted = differing(base, wanted)
    result.patch.product = differing(current, wanted)
    result.restated += [(None, name) for name in wanted if name not in result.patch.product]
    result.changing.update(line for name in result.patch.product for line in result.authors[name])

    live_skus = {sku.id: sku for sku in live.skus} if live else {}
    sibling_currencies = {sku.currency for sku in live_skus.values()}
    currency = sibling_currencies.pop() if len(sibling_currencies) == 1 else context.default_currency
    sku_lines = {line.sku_id: line for line in lines if line.sku_id is not None and line.counts}
    for sku_id, line in sku_lines.items():
        wanted = _sku_fields(line, live_skus.get(sku_id), template, currency, context)
        fields = differing(fields_of(live_skus[sku_id]) if sku_id > 0 else {}, wanted)
        result.restated += [(sku_id, name) for name in wanted if name not in fields]
        if fields or sku_id < 0:
            result.patch.skus[sku_id] = fields
            result.changing.add(line)
    for line in lines:
        for sku_id, wanted in line.other_skus.items() if line.counts else ():
            fields = differing(fields_of(live_skus[sku_id]), wanted)
            result.restated += [(sku_id, name) for name in wanted if name not in fields]
            if fields:
                result.patch.skus.setdefault(sku_id, {}).update(fields)
                result.changing.add(line)
    if not literal:
        _settle_status(sku_lines, live, result)
    if "category" in result.patch.product:
        defaults.follow_category(result.patch, live, template, context.templates)
    return result


def _product_fields(lines: Sequence[PlanItem], live: Product | None, result: ComposedPatch) -> Fields:
    """The first row to give a field wins, except that the pictures of all rows are joined.

    A failed variant's row still lends its product fields to a new product, or the first variant could not
    fail alone. On a live product it lends none, yet no later row takes its place: the same file must give
    the same result twice.
    """
    wanted: Fields = {}
    for line in lines:
        for name, value in line.row.product.items():
            if wanted.setdefault(name, value) == value:
                result.authors[name].append(line)
            elif name == "images" and value and not line.row.exported:
                wanted[name] = list(dict.fromkeys([*(wanted[name] or ()), *value]))
                result.authors[name].append(line)
            elif line.counts:
                first = result.authors[name][0].row.row_no
                line.report(RowCode.PRODUCT_FIELD_DIFFERS.warning(column_name(name), row=first))
    pictured = [line for line in lines if line.row.gallery]
    if pictured and "images" not in wanted:
        pictured.sort(key=lambda line: (line.row.gallery_position is None, line.row.gallery_position))
        whole = "title" in wanted and not any(line.row.partial for line in lines)
        kept = [] if whole or live is None else live.images
        wanted["images"] = list(dict.fromkeys([*kept, *(url for line in pictured for url in line.row.gallery)]))
        result.authors["images"] = pictured
    if live is None or all(line.counts for line in lines):
        return wanted
    return {name: value for name, value in wanted.items() if any(line.counts for line in result.authors[name])}


def _complete_objects(wanted: Fields, current: Fields, template: CategoryTemplate, result: ComposedPatch) -> None:
    """Turn the columns of rule codes into rules, and give a resource the members that it must have."""
    for name in RULES:
        if (column := f"{name}.code") in wanted:
            code = wanted.pop(column)
            wanted[name], result.authors[name] = code and {"code": code}, result.authors[column]
    for path, value in resource.required_members(wanted, current, template.resource_kind).items():
        wanted[path] = value
        result.authors[path] = [line for member in resource.PATHS for line in result.authors.get(member, ())]


def _category(
    wanted: Fields, live: Product | None, context: PlanContext, result: ComposedPatch, *, literal: bool
) -> CategoryTemplate:
    """Replace what the rows call the category by its code. The task's category is only for new products."""
    fallback = live.category if live else context.category
    if literal and wanted.get("category"):  # validation refuses a code that no category has
        return context.templates.get(wanted["category"], context.templates[fallback])
    named = wanted.pop("category", None)
    code = named and defaults.category_named(named, context.templates[fallback], context.templates, context.known)
    if named and not code and live is None:
        problem = RowCode.CATEGORY_UNKNOWN.warning("category", value=named[:120], category=fallback)
        result.authors["category"][0].report(problem)
    if code or live is None:
        wanted["category"] = code or fallback
    return context.templates[code or fallback]


def _sku_fields(
    line: PlanItem, live: Sku | None, template: CategoryTemplate, currency: str | None, context: PlanContext
) -> Fields:
    wanted = {name: value for name, value in line.row.sku.items() if name != "status" or line.row.literal}
    for problem in defaults.drop_foreign(wanted, template, "sku"):
        line.report(problem)
    if not (wanted.get("currency") or line.row.literal):
        wanted.pop("currency", None)
    if not line.row.sales_resolved:
        wanted, warnings = resolve_sales(live, wanted, clock.now(), whole_offer=line.row.whole_offer)
        # The protection of fields decides whether a supplier ends a person's sale, and says so itself.
        for warning in warnings:
            if not (context.from_supplier and warning.code in _ABOUT_OWN_SALES):
                line.report(warning)
    if live is None:
        return {"currency": currency, "stock_kind": template.stock_kind.value} | wanted
    if wanted.get("currency", live.currency) != live.currency:
        amounts = [name for name in (*PRICE_FIELDS, "rate_plans") if getattr(live, name) not in (None, ())]
        amounts += [SALE + key for key, sale in live.sales.items() if not sale.is_over(clock.now())]
        for name in dict.fromkeys(column_name(name) for name in amounts if name not in wanted):
            line.report(RowCode.CURRENCY_WITHOUT_PRICE.warning(name, before=live.currency, after=wanted["currency"]))
    else:
        _tell_of_kept_reductions(line, live, wanted)
    return wanted


def _tell_of_kept_reductions(line: PlanItem, live: Sku, wanted: Fields) -> None:
    """Warn of a sale or compare-at price that an empty cell keeps, in a sheet that is no platform's export."""
    for name in line.row.left_empty:
        sale_prices = (sale.price for sale in current_sales(live, clock.now()))
        kept = next(sale_prices, None) if name == "sale_price" else getattr(live, name)
        if kept is None or not (price := wanted.get("price", live.price)):
            continue
        value = price_text(kept, live.currency)
        if name == "compare_at_price" and kept > Decimal(price):
            line.report(RowCode.COMPARE_AT_KEPT.warning(name, value=value))
        elif name == "sale_price":
            line.report(RowCode.SALE_KEPT.warning(name, value=value))


def _settle_status(sku_lines: Mapping[int, PlanItem], live: Product | None, result: ComposedPatch) -> None:
    """A row gives the status that its SKU should end up with, which the product's own status bears on."""
    stated = {sku_id: line.row.sku["status"] for sku_id, line in sku_lines.items() if "status" in line.row.sku}
    asked = {sku_id: Status(word or "online") for sku_id, word in stated.items()}
    for sku in live.skus if live else ():
        if (
            sku.id in sku_lines
            and sku_lines[sku.id].row.ends_preorder
            and live
            and live.status_of(sku) == Status.PREORDER
        ):
            asked.setdefault(sku.id, Status.ONLINE)
    if not asked:
        return
    own = {sku.id: sku.status for sku in live.skus} if live else {}
    own |= dict.fromkeys(result.patch.new_sku_ids, Status.ONLINE)
    if result.authors.get("status"):
        # The source has a status for the product as well, so each row's is the SKU's own.
        statuses, changed = asked, [sku_id for sku_id in asked if asked[sku_id] != own[sku_id]]
        result.restated += [(sku_id, "status") for sku_id in asked if sku_id not in changed]
    else:
        product_status = live.status if live else Status.ONLINE
        now = {sku_id: combined(product_status, status) for sku_id, status in own.items()}
        changed = [sku_id for sku_id in asked if asked[sku_id] != now[sku_id]]
        result.restated += [(sku_id, "status") for sku_id in asked if sku_id not in changed]
        statuses = now | asked
        shared, *others = set(statuses.values())
        wanted = Status.ONLINE if others else shared
        if wanted == product_status and set(asked.values()) - {Status.OFFLINE}:
            result.restated.append((None, "status"))  # which replaces a waiting change that takes it all offline
        if not changed:
            return
        if not others:
            statuses = {} if shared == Status.OFFLINE else dict.fromkeys(own, Status.ONLINE)
        if wanted != product_status:
            result.patch.set(None, "status", canonical("status", wanted.value))
    for sku_id, status in statuses.items():
        if status != own[sku_id]:
            result.patch.set(sku_id, "status", canonical("status", status.value))
    result.changing.update(sku_lines[sku_id] for sku_id in changed)
