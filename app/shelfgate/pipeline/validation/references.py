"""The master data layer: what a product names must be on the lists."""

from collections.abc import Iterator

from shelfgate.catalog.categories import MasterDataKind, MasterDataLookup
from shelfgate.errors import CategoryCode, Problem
from shelfgate.model.document import Product
from shelfgate.model.keys import MAX_KEY_LENGTH, key_fits
from shelfgate.model.rule_codes import RULES, bare_code
from shelfgate.model.source import Fields
from shelfgate.model.template import CategoryTemplate

# The problems that a mapping solves. Each one's field is named after its kind.
UNMAPPED = {MasterDataKind.BRAND: CategoryCode.BRAND_NOT_FOUND, MasterDataKind.CITY: CategoryCode.CITY_NOT_FOUND}


def unmapped(kind: MasterDataKind, word: str) -> Problem:
    return UNMAPPED[kind].error(kind.value, value=word[:MAX_KEY_LENGTH])


def unresolved_rules(fields: Fields, master_data: MasterDataLookup) -> Iterator[Problem]:
    """Yield an error for each bare rule code. Planning has replaced each code that names a template by a copy."""
    for name in RULES:
        if (code := bare_code(fields.get(name))) is not None:
            yield _no_template(name, code, master_data)


def problems(
    before: Product | None, after: Product, template: CategoryTemplate, master_data: MasterDataLookup
) -> Iterator[Problem]:
    strict = not template.creates_brands
    brand = None if before and (before.brand, before.category) == (after.brand, after.category) else after.brand
    if strict and brand and key_fits(brand) and not master_data.entry(MasterDataKind.BRAND, brand):
        yield unmapped(MasterDataKind.BRAND, brand)
    if (city := _city(after)) and city != _city(before) and master_data.entry(MasterDataKind.CITY, city) != city:
        yield unmapped(MasterDataKind.CITY, city)
    for name in RULES if strict else ():
        rule = getattr(after, name)
        if rule and rule != getattr(before, name, None) and not master_data.rule(name, rule.code):
            yield _no_template(name, rule.code, master_data)


def _city(product: Product | None) -> str | None:
    return product.resource.city_code if product and product.resource else None


def _no_template(name: str, code: str, master_data: MasterDataLookup) -> Problem:
    codes = ", ".join(master_data.rules.get(name, ()))
    return CategoryCode.RULE_NOT_FOUND.error(name, value=code[:120], codes=codes[:400])
