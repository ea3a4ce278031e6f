"""Turns a source's words into master data, and gives what is new the defaults of its category.

A word that means nothing is left as it was written, for validation to name.
"""

from shelfgate.catalog.categories import MasterDataKind, MasterDataLookup, Templates
from shelfgate.errors import Problem, RowCode
from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.parts import DEGREES, PIECES, RULES, bare_code, coordinate
from shelfgate.model.patch import ATTRIBUTE, Patch, canonical, fields_of
from shelfgate.model.source import Fields
from shelfgate.model.template import CategoryTemplate
from shelfgate.pipeline.product_plan import PlanContext

_RESOURCE_ORDER = ("kind", "name", "city_code", "address", "latitude", "longitude")


def category_named(word: str, fallback: CategoryTemplate, templates: Templates, known: MasterDataLookup) -> str | None:
    """A code to the letter, or a mapped word. A shop's own shelf called “Apparel” must not bring in stricter rules."""
    if word in templates:
        return word
    is_fallback = fold(word) in (fold(fallback.code), fold(fallback.name))
    return known.target(MasterDataKind.CATEGORY, word) or (fallback.code if is_fallback else None)


def complete_edit(patch: Patch, base: Product | None, context: PlanContext) -> tuple[Patch, list[Problem]]:
    """The same for a ready-made patch as a file's rows get, with the warnings that it earns."""
    patch = Patch(dict(patch.product), {sku_id: dict(fields) for sku_id, fields in patch.skus.items()})
    code = patch.product.get("category") or (base.category if base else context.category)
    template = context.templates.get(str(code))
    if template is None:
        return patch, []
    warnings = drop_foreign(patch.product, template, "product")
    for sku_id, fields in patch.skus.items():
        warnings += drop_foreign(fields, template, "sku")
        if sku_id < 0:
            fields.setdefault("stock_kind", template.stock_kind.value)
    resolve(patch.product, fields_of(base) if base else {}, template, context.known, from_file=False)
    follow_category(patch, base, template, context.templates)
    return patch, warnings


def drop_foreign(wanted: Fields, template: CategoryTemplate, scope: str) -> list[Problem]:
    """Leave out the values for fields that the category does not have."""
    own = {spec.path for spec in template.fields if spec.scope == scope}
    others = [name for name in wanted if "." in name and name not in own]
    foreign = [name for name in others if name.startswith(ATTRIBUTE) and wanted[name] is not None]
    for name in foreign:
        del wanted[name]
    return [RowCode.FIELD_NOT_IN_CATEGORY.warning(n.removeprefix(ATTRIBUTE), category=template.code) for n in foreign]


def join_pieces(wanted: Fields, current: Fields, template: CategoryTemplate) -> list[tuple[str, str]]:
    """Replace a row's pieces by the parts that they make, and say which went where. A piece left out stays."""
    place: Fields = {}
    joined = [(name, name.partition(".")[0]) for name in wanted if name in PIECES]
    for name, whole in joined:
        piece, value = name.partition(".")[2], wanted.pop(name)
        if whole == "resource":
            place[piece] = value
        else:
            wanted[whole] = value and {piece: value}
    if place:
        place = {name: value for name, value in (current.get("resource", {}) | place).items() if value}
        whole_place = {
            "kind": template.resource_kind,
            "name": wanted.get("title") or current.get("title") or "",
        } | place
        ordered = {name: whole_place[name] for name in _RESOURCE_ORDER if name in whole_place}
        wanted["resource"] = ordered if place.keys() - {"kind"} else None
    return joined


def resolve(
    wanted: Fields, current: Fields, template: CategoryTemplate, known: MasterDataLookup, *, from_file: bool
) -> None:
    """`current` is empty for a new product."""
    _resolve_brand(wanted, current, template, known, from_file)
    if isinstance(place := wanted.get("resource"), dict):
        place = wanted["resource"] = dict(place)
        if isinstance(word := place.get("city_code"), str) and word != current.get("resource", {}).get("city_code"):
            place["city_code"] = known.meaning(MasterDataKind.CITY, word) or word
        for name in DEGREES:
            if isinstance(place.get(name), str):
                place[name] = coordinate(place[name]) or place[name]

    if not current:
        _add_defaults(wanted, template)
    for name in RULES:
        if (code := bare_code(wanted.get(name))) is not None:
            wanted[name] = known.rule(name, code) or _if_same(current.get(name), code) or wanted[name]


def follow_category(patch: Patch, live: Product | None, template: CategoryTemplate, templates: Templates) -> None:
    """When a product moves, the SKUs that kept stock as their category does go on doing so."""
    if live is None or live.category == template.code:
        return
    usual = templates[live.category].stock_kind
    for sku in live.skus:
        if sku.stock_kind == usual != template.stock_kind and "stock_kind" not in patch.skus.get(sku.id, ()):
            patch.set(sku.id, "stock_kind", canonical("stock_kind", template.stock_kind.value))


def _resolve_brand(
    wanted: Fields, current: Fields, template: CategoryTemplate, known: MasterDataLookup, from_file: bool
) -> None:
    """A mapping translates all that a file says. An edit, such as a rollback, means a known brand to the letter."""
    strict, kept = not template.creates_brands, current.get("brand")
    moves = current.get("category", template.code) != template.code
    brand = wanted.get("brand", kept if strict and moves else None)
    if not isinstance(brand, str):
        return
    mapped, listed = known.target(MasterDataKind.BRAND, brand), known.entry(MasterDataKind.BRAND, brand)
    if mapped and (not listed or (from_file and "brand" in wanted)):
        wanted["brand"] = mapped
    elif listed and strict and from_file and brand != kept:
        wanted["brand"] = listed


def _if_same(rule: Fields | None, code: str) -> Fields | None:
    """A product keeps its copy of a template that has been removed."""
    return rule if rule and fold(rule["code"]) == fold(code) else None


def _add_defaults(wanted: Fields, template: CategoryTemplate) -> None:
    for name, code in (("fulfilment_rule", template.default_fulfilment), ("refund_rule", template.default_refund)):
        if code:
            wanted.setdefault(name, {"code": code})
    if template.default_input_schema:
        inputs = [one.model_dump(mode="json", exclude_defaults=True) for one in template.default_input_schema]
        wanted.setdefault("input_schema", inputs)
