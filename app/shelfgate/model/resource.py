"""A product's resource as patch paths. Each member merges by itself, except when the whole resource comes or goes."""

import re
from decimal import Decimal

from shelfgate.model.fields import MEMBERS
from shelfgate.model.money import decimal_text
from shelfgate.model.source import Fields

PATHS = MEMBERS["resource"]
KIND, NAME, CITY = "resource.kind", "resource.name", "resource.city_code"  # every resource has the first two
DEGREES = {"latitude": 90, "longitude": 180}
COORDINATES = tuple(f"resource.{name}" for name in DEGREES)
_DECIMAL = re.compile(r"[+-]?[0-9]{1,6}(?:\.[0-9]{1,20})?")


def coordinate(text: str) -> str | None:
    """The canonical spelling of a coordinate, or None. It has no thousands, so a comma is a decimal mark."""
    text = text.strip().replace(",", ".").replace("−", "-").removesuffix("°")
    return decimal_text(Decimal(text)) if _DECIMAL.fullmatch(text) else None


def required_members(wanted: Fields, current: Fields, kind: str) -> Fields:
    """The kind and name to write with `wanted`, so that the resource is either complete or gone."""
    if wanted.keys().isdisjoint(PATHS):
        return {}
    after = current | wanted
    if not any(after.get(path) for path in PATHS if path != KIND):
        return {KIND: None}
    defaults = {KIND: kind, NAME: after.get("title") or " "}  # without a title, validation reports only that
    return {path: value for path, value in defaults.items() if not after.get(path)}


def linked_paths(path: str, fields: Fields) -> tuple[str, ...]:
    """The paths to write or leave out together with `path`: all, if `fields` adds or removes the resource."""
    if path not in PATHS:
        return ()
    return PATHS if KIND in fields else COORDINATES if path in COORDINATES else ()


def is_removal_disputed(base: Fields, live: Fields, changes: Fields) -> bool:
    """Whether one side has removed the resource and the other has edited it."""
    if KIND not in base or changes.keys().isdisjoint(PATHS):
        return False
    removes = KIND in changes and changes[KIND] is None
    return KIND not in live or (removes and any(live.get(path) != base.get(path) for path in PATHS))
