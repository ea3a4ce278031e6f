"""Path expressions, which select a value in a JSON record.

name.first          a nested value; `tags.0` is a list's first entry
images[].url        that of each entry; under the variants list, that of the row's own variant
ean | upc | =none   the first that has a value; `=` begins a constant
{id}-{#}            text with values in it; `#` is the variant's number
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Final

ABSENT: Final = object()  # the record lacks the value, which is not the same as null
_PLACE = re.compile(r"\{([^{}]+)\}")
_DEEPEST = 6


@dataclass(frozen=True, slots=True)
class Scope:
    """A record, and the variant in it that a row is about."""

    record: Any
    variants: str = ""
    variant: Any = ABSENT
    number: Any = ABSENT

    def value(self, source: str) -> Any:
        if "{" in source:
            return self._filled(source)
        found = ABSENT
        for choice in [source] if source.startswith("=") else map(str.strip, source.split("|")):
            value = choice[1:] if choice.startswith("=") else self._at(choice)
            if not is_empty(value):
                return value
            found = found if value is ABSENT else None
        return found

    def _at(self, path: str) -> Any:
        if path == "#":
            return self.number
        if self.variants and path.startswith(self.variants + "[]"):
            return at(self.variant, path[len(self.variants) + 2 :])
        return at(self.record, path)

    def _filled(self, template: str) -> Any:
        """Fill a template's placeholders. If one is empty there is no value, since half a key or link is wrong."""
        values = {place: self.value(place) for place in _PLACE.findall(template)}
        if any(map(is_empty, values.values())):
            return ABSENT if ABSENT in values.values() else None
        return _PLACE.sub(lambda place: text_of(values[place[1]]), template)


def scopes(record: Any, variants: str) -> list[Scope]:
    """Return a scope for each row that the record makes: one for each variant, or one for the record itself."""
    listed = at(record, variants) if variants else None
    if not isinstance(listed, list) or not listed:
        return [Scope(record, variants)]
    return [Scope(record, variants, variant, number) for number, variant in enumerate(listed, 1)]


def at(value: Any, path: str) -> Any:
    return _follow(value, [step for step in path.replace("[]", ".[]").split(".") if step])


def _follow(value: Any, steps: list[str]) -> Any:
    for index, step in enumerate(steps):
        if value is None:
            return None
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and step == "[]":
            each = [_follow(entry, steps[index + 1 :]) for entry in value]
            return ABSENT if each and all(v is ABSENT for v in each) else [v for v in each if not is_empty(v)]
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return ABSENT
    return value


def first_path(source: str) -> str:
    """Return the first placeholder of a template, or any other expression unchanged."""
    place = _PLACE.search(source)
    return place[1] if place else source


def is_empty(value: Any) -> bool:
    return value is None or value is ABSENT or value == [] or (isinstance(value, str) and not value.strip())


def text_of(value: Any, separator: str = ", ") -> str:
    if isinstance(value, list | dict):
        entries = value.values() if isinstance(value, dict) else value
        return separator.join(text_of(entry) for entry in entries if not is_empty(entry))
    return str(value).lower() if isinstance(value, bool) else str(value)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each path that a record has, with a value found there."""
    if isinstance(value, dict) and path.count(".") < _DEEPEST:
        for name, inner in value.items():
            yield from leaves(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
        for entry in value[:3]:
            yield from leaves(entry, f"{path}[]")
    elif path and not isinstance(value, dict):
        yield path, value
