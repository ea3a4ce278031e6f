"""A category template as the texts of its form, and back."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from shelfgate.catalog.categories import MasterData
from shelfgate.catalog.categories.list_entries import checked_code
from shelfgate.channels.jsonld.mapping.attributes import PROPERTIES, TYPES
from shelfgate.errors import Problem, SetupCode
from shelfgate.formats.fields import RESERVED
from shelfgate.i18n import N_, _
from shelfgate.model.document import InputField, Part
from shelfgate.model.keys import fold
from shelfgate.model.template import CategoryTemplate, FieldSpec
from shelfgate.web.categories.form_parser import Inputs
from shelfgate.web.categories.labels import CHOICES, CORE_LABELS, FIELD_SETTINGS, SETTINGS

Texts = dict[str, str]

_MAX_ROWS = 200
_INPUT_SETTINGS = {"label": N_("Label"), "name": N_("Name in orders"), "kind": N_("Kind"), "required": N_("Required")}
_ROW_SETTINGS = {"fields": FIELD_SETTINGS, "inputs": _INPUT_SETTINGS}
_BLANK_ROWS: dict[str, Part] = {"fields": FieldSpec(name="", label=""), "inputs": InputField(name="", label="")}
_LISTS = ("required_objects", "default_input_schema", "ops_fields", "system_fields")
_OWNERS = {f"owner-{name}": label for name, label in CORE_LABELS.items()}
_PLAIN = ("code", *(name for name in SETTINGS if name not in _LISTS), *_OWNERS)


@dataclass
class CategoryForm:
    settings: Texts
    required_objects: list[str]
    rows: dict[str, list[Texts]]  # the fields, and the buyer's inputs
    opened: set[str] = field(default_factory=set)  # the rows to show unfolded

    @classmethod
    def of(cls, template: CategoryTemplate) -> Self:
        rows = {
            "fields": list(map(_texts, template.fields)),
            "inputs": list(map(_texts, template.default_input_schema)),
        }
        settings = _texts(template) | {"options": ", ".join(template.options)}
        settings |= {f"owner-{name}": template.owner_of(name) for name in CORE_LABELS}
        return cls(settings, list(template.required_objects), rows)

    @classmethod
    def sent(cls, form: MultiDict[str, str]) -> Self:
        rows = {
            group: [
                {name: form.get(f"{group}-{index}-{name}", "") for name in names}
                for index in range(_MAX_ROWS)
                if f"{group}-{index}-label" in form
            ]
            for group, names in _ROW_SETTINGS.items()
        }
        return cls({name: form.get(name, "") for name in _PLAIN}, form.getlist("required_objects"), rows)

    def is_open(self, row_id: str, problems: list[Problem]) -> bool:
        return row_id in self.opened or any((problem.field or "").startswith(f"{row_id}-") for problem in problems)

    def rearrange(self, step: str) -> None:
        """A step is `add`, `remove`, `up` or `down`, then a group, then a row's index: `up-fields-2`."""
        match = re.fullmatch(r"(add|remove|up|down)-(fields|inputs)-([0-9]{1,3})", step)
        if not match:
            return
        action, group, index = match[1], match[2], int(match[3])
        rows = self.rows[group]
        if action == "add" and len(rows) < _MAX_ROWS:
            self.opened.add(f"{group}-{len(rows)}")
            rows.append(_texts(_BLANK_ROWS[group]))
        elif action != "add" and index < len(rows):
            row = rows.pop(index)
            if action != "remove":
                place = max(0, min(len(rows), index + (1 if action == "down" else -1)))
                rows.insert(place, row)
                self.opened.add(f"{group}-{place}")

    def read(self, base: CategoryTemplate | None, master: MasterData) -> tuple[CategoryTemplate | None, list[Problem]]:
        """The template, at the version of `base`; or else why there is none."""
        problems: list[Problem] = []
        typed = Inputs(self.settings, SETTINGS, problems)
        values: dict[str, Any] = {
            "name": typed.text("name", required=True, limit=80),
            "code": base.code if base else typed.checked("code", checked_code),
            "options": tuple({fold(name): name for name in typed.lines("options", ",")}.values()),
            "fields": self._read_rows("fields", problems),
            "required_objects": [name for name in CHOICES["required_objects"] if name in self.required_objects],
            "resource_kind": typed.text("resource_kind", limit=40) or "place",
            "price_floor": typed.number("price_floor") or 0,
            "risk_weight": typed.whole("risk_weight", 0, 100) or 0,
            "creates_brands": typed.choice("creates_brands", CHOICES["creates_brands"]) == "yes",
            "counts_stock": typed.choice("counts_stock", CHOICES["counts_stock"], required=False) == "yes",
            "stock_kind": typed.choice("stock_kind", CHOICES["stock_kind"]),
            "jsonld_type": typed.choice("jsonld_type", TYPES),
            "default_fulfilment": typed.choice("default_fulfilment", master.fulfilment, required=False),
            "default_refund": typed.choice("default_refund", master.refund, required=False),
            "default_input_schema": self._read_rows("inputs", problems),
        }
        values |= _core_owners(Inputs(self.settings, _OWNERS, problems))
        if base and set(base.required_objects) == set(values["required_objects"]):
            values["required_objects"] = base.required_objects  # their order means nothing
        _check_defaults(values, master, typed)
        if problems:
            return None, problems
        return CategoryTemplate.model_validate((dict(base) if base else {"version": 0}) | values), []

    def _read_rows(self, group: str, problems: list[Problem]) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for index, row in enumerate(self.rows[group]):
            prefix = f"{group}-{index}-"
            typed = Inputs(row, _ROW_SETTINGS[group], problems, prefix)
            label = typed.text("label", required=True, limit=80)
            name = typed.name("name", [other["name"] for other in found]) if label or row["name"] else ""
            if group == "fields" and name in RESERVED:
                problems.append(SetupCode.FIELD_NAME_RESERVED.error(prefix + "name", value=name))
            more = _field_settings(typed) if group == "fields" else {"kind": typed.choice("kind", CHOICES["kind"])}
            if more.get("owner") == "SYSTEM" and row["required"] == "yes":
                typed.refuse("owner", _("Nobody can write a field of the system, so it cannot be required."))
            found.append({"name": name, "label": label, "required": row["required"] == "yes"} | more)
        return found


def _core_owners(typed: Inputs) -> dict[str, list[str]]:
    owners = {name: typed.choice(f"owner-{name}", CHOICES["owner"], required=False) for name in CORE_LABELS}
    if owners["status"] == "SYSTEM":
        typed.refuse("owner-status", _("Nobody could take a product offline."))
    return {f"{kind.lower()}_fields": [name for name in owners if owners[name] == kind] for kind in ("OPS", "SYSTEM")}


def _field_settings(typed: Inputs) -> dict[str, Any]:
    kind = typed.choice("type", CHOICES["type"])
    settings: dict[str, Any] = {
        "type": kind,
        "scope": typed.choice("scope", CHOICES["scope"]),
        "owner": typed.choice("owner", CHOICES["owner"]),
        "help": typed.text("help"),
        "jsonld": typed.choice("jsonld", PROPERTIES, required=False),
    }
    if kind == "choice" and typed.text("choices", required=True, limit=20_000):
        settings["choices"] = typed.lines("choices", "\n")
    if kind in ("integer", "decimal"):
        least, most = typed.number("minimum", signed=True), typed.number("maximum", signed=True)
        if least is not None and most is not None and least > most:
            typed.refuse("maximum", _("It is below the least value."))
        unit = typed.text("unit").upper()
        if unit and not re.fullmatch("[A-Z0-9]{2,3}", unit):
            typed.refuse("unit", _("Use a UN/CEFACT code, such as GRM for grams or CMT for centimetres."))
        settings |= {"minimum": least, "maximum": most, "unit": unit or None}
    return settings


def _check_defaults(values: dict[str, Any], master: MasterData, typed: Inputs) -> None:
    """Defaults that break the trade contract would fail every new product."""
    rule = master.fulfilment.get(values["default_fulfilment"])
    if rule and (rule.method == "code") != (values["stock_kind"] == "code_pool"):
        typed.refuse("default_fulfilment", _("Sending a code and a pool of codes as the stock go together."))


def _texts(part: Part) -> Texts:
    def text(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "\n".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)

    return {name: text(value) for name, value in part.model_dump(mode="json").items()}
