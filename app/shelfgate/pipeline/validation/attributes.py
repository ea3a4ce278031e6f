"""The template layer: a category's own fields."""

from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal, InvalidOperation

from shelfgate.errors import CategoryCode, Problem, RowCode
from shelfgate.model.document import Attribute
from shelfgate.model.money import decimal_text
from shelfgate.model.source import Fields
from shelfgate.model.template import CategoryTemplate, FieldSpec


def problems(
    values: Mapping[str, Attribute], fields: Fields, template: CategoryTemplate, scope: str, whole: bool
) -> Iterator[Problem]:
    for spec in template.fields:
        if spec.scope != scope or not (whole or spec.path in fields):
            continue
        if spec.name not in values:
            if spec.required:
                yield RowCode.REQUIRED_FIELD_MISSING.error(spec.name, category=template.code)
        elif not _fits(spec, values[spec.name]):
            yield RowCode.VALUE_INVALID.error(spec.name, value=str(values[spec.name])[:120])
        elif spec.type in ("integer", "decimal"):
            yield from _limits(spec, values[spec.name])


def _fits(spec: FieldSpec, value: Attribute) -> bool:
    if spec.type in ("boolean", "integer"):
        return type(value) is (bool if spec.type == "boolean" else int)
    if not isinstance(value, str):
        return False
    try:
        if spec.type == "decimal":
            return Decimal(value).is_finite()
        if spec.type == "date":
            date.fromisoformat(value)
    except (InvalidOperation, ValueError):
        return False
    return spec.type != "choice" or value in spec.choices


def _limits(spec: FieldSpec, value: Attribute) -> Iterator[Problem]:
    if spec.minimum is not None and Decimal(value) < spec.minimum:
        yield CategoryCode.VALUE_TOO_SMALL.error(spec.name, value=str(value)[:40], limit=decimal_text(spec.minimum))
    if spec.maximum is not None and Decimal(value) > spec.maximum:
        yield CategoryCode.VALUE_TOO_LARGE.error(spec.name, value=str(value)[:40], limit=decimal_text(spec.maximum))
