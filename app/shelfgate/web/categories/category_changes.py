"""Describes the differences between two versions of a category."""

from typing import Any, NamedTuple

from shelfgate.i18n import _
from shelfgate.model.template import CategoryTemplate
from shelfgate.web.categories.labels import CHOICES, FIELD_SETTINGS, SETTINGS


class Change(NamedTuple):
    label: str
    before: str
    after: str


def changes(before: CategoryTemplate, after: CategoryTemplate) -> list[Change]:
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    found = _setting_changes(SETTINGS, old, new, "")
    old_fields, new_fields = ({spec["name"]: spec for spec in side["fields"]} for side in (old, new))
    for name, spec in (old_fields | new_fields).items():
        if name in old_fields and name in new_fields:
            found += _setting_changes(FIELD_SETTINGS, old_fields[name], spec, f"{spec['label']} · ")
        else:
            sides = ("", _summary(spec)) if name in new_fields else (_summary(spec), "")
            found.append(Change(_("Field “%(label)s”", label=spec["label"]), *sides))
    orders = [[name for name in side if name in old_fields and name in new_fields] for side in (old_fields, new_fields)]
    if orders[0] != orders[1]:
        found.append(Change(_("Order of the fields"), *(", ".join(order) for order in orders)))
    return found


def _setting_changes(labels: dict[str, str], old: dict[str, Any], new: dict[str, Any], prefix: str) -> list[Change]:
    return [
        Change(prefix + _(label), _text(name, old[name]), _text(name, new[name]))
        for name, label in labels.items()
        if old[name] != new[name]
    ]


def _summary(spec: dict[str, Any]) -> str:
    names = (name for name in FIELD_SETTINGS if name != "label" and spec[name])
    return "\n".join(f"{_(FIELD_SETTINGS[name])}: {_text(name, spec[name])}" for name in names)


def _text(name: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_text(name, entry) for entry in value)
    if isinstance(value, dict):  # a buyer's input
        traits = [value["name"], _text("kind", value["kind"]), *([] if value["required"] else [_("optional")])]
        return f"{value['label']} ({', '.join(traits)})"
    if isinstance(value, bool):
        if name not in CHOICES:
            return _("Yes") if value else _("No")
        value = "yes" if value else "no"
    word = CHOICES.get(name, {}).get(value)
    return _(word) if word else "" if value is None else str(value)
