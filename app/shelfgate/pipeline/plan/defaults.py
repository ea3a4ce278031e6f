"""Turns a source's words into master data, and gives what is new the defaults of its category.

A word that means nothing is left as it was written, for validation to name.
"""

from shelfgate.catalog.categories import MasterDataKind, MasterDataLookup, Templates
from shelfgate.errors import Problem, RowCode
from shelfgate.model import resource
from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.patch import ATTRIBUTE, Patch, canonical
from shelfgate.model.rule_codes import RULES, bare_code
from shelfgate.model.source import Fields
from shelfgate.model.template import CategoryTemplate


def category_named(
    word: str, fallback: CategoryTemplate, templates: Templates, master_data: MasterDataLookup
) -> str | None:
    """Find a category by exact code, mapping or the fallback's name. A shop's own “Apparel” brings no rules."""
    if word in templates:
        return word
    is_fallback = fold(word) in (fold(fallback.code), fold(fallback.name))
    return master_data.target(MasterDataKind.CATEGORY, word) or (fallback.code if is_fallback else None)


def drop_foreign(wanted: Fields, template: CategoryTemplate, scope: str) -> list[Problem]:
    """Remove from `wanted` the attributes that the category does not have, and return a warning for each."""
    own = {spec.path for spec in template.fields if spec.scope == scope}
    others = [name for name in wanted if "." in name and name not in own]
    foreign = [name for name in others if name.startswith(ATTRIBUTE) and wanted[name] is not None]
    for name in foreign:
        del wanted[name]
    return [RowCode.FIELD_NOT_IN_CATEGORY.warning(n.removeprefix(ATTRIBUTE), category=template.code) for n in foreign]


def resolve(
    wanted: Fields, current: Fields, template: CategoryTemplate, master_data: MasterDataLookup, *, from_file: bool
) -> None:
    """Replace the words in a product's `wanted` fields by master data. `current` is empty for a new product."""
    _resolve_brand(wanted, current, template, master_data, from_file)
    if isinstance(word := wanted.get(resource.CITY), str) and word != current.get(resource.CITY):
        wanted[resource.CITY] = master_data.meaning(MasterDataKind.CITY, word) or word
    for path in resource.COORDINATES:
        if isinstance(wanted.get(path), str):
            wanted[path] = resource.coordinate(wanted[path]) or wanted[path]
    if not current:
        _add_defaults(wanted, template)
    for name in RULES:
        if (code := bare_code(wanted.get(name))) is not None:
            wanted[name] = master_data.rule(name, code) or _if_same(current.get(name), code) or wanted[name]


def follow_category(patch: Patch, live: Product | None, template: CategoryTemplate, templates: Templates) -> None:
    """When a product changes category, give the new kind of stock to the SKUs that had the old category's."""
    if live is None or live.category == template.code:
        return
    usual = templates[live.category].stock_kind
    for sku in live.skus:
        if sku.stock_kind == usual != template.stock_kind and "stock_kind" not in patch.skus.get(sku.id, ()):
            patch.set(sku.id, "stock_kind", canonical("stock_kind", template.stock_kind.value))


def _resolve_brand(
    wanted: Fields, current: Fields, template: CategoryTemplate, master_data: MasterDataLookup, from_file: bool
) -> None:
    """Resolve the wanted brand. A file's brand is always mapped; an edit's only if it is not a listed brand."""
    strict, kept = not template.creates_brands, current.get("brand")
    moves = current.get("category", template.code) != template.code
    brand = wanted.get("brand", kept if strict and moves else None)
    if not isinstance(brand, str):
        return
    mapped, listed = master_data.target(MasterDataKind.BRAND, brand), master_data.entry(MasterDataKind.BRAND, brand)
    if mapped and (not listed or (from_file and "brand" in wanted)):
        wanted["brand"] = mapped
    elif listed and strict and from_file and brand != kept:
        wanted["brand"] = listed


def _if_same(rule: Fields | None, code: str) -> Fields | None:
    """Return a product's rule if it has this code, so that it keeps its copy of a template that was removed."""
    return rule if rule and fold(rule["code"]) == fold(code) else None


def _add_defaults(wanted: Fields, template: CategoryTemplate) -> None:
    for name, code in (("fulfilment_rule", template.default_fulfilment), ("refund_rule", template.default_refund)):
        if code:
            wanted.setdefault(name, {"code": code})
    if template.default_input_schema:
        inputs = [entry.model_dump(mode="json", exclude_defaults=True) for entry in template.default_input_schema]
        wanted.setdefault("input_schema", inputs)
