"""The product form as a template can place it: a page of variants, and each problem in words beside its input."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from shelfgate.errors import EditCode, Layer
from shelfgate.i18n import _
from shelfgate.sources.forms.parser import InputProblem
from shelfgate.sources.forms.state import Owner, ProductForm, Slot, group_name
from shelfgate.sources.forms.validation import FormCheck
from shelfgate.web.common import diffs

VARIANTS_A_PAGE = 20


class Note(NamedTuple):
    place: str
    text: str
    level: str  # error, warning, or needed for an empty input that nobody has reached yet
    slot: Slot | None


@dataclass
class Block:
    """The inputs of the product, or of one variant."""

    owner: Owner
    title: str
    sections: dict[str, list[Slot]]
    lists: list[str]  # the lists that it offers, even if they have no row now

    def rows(self, name: str) -> dict[int | None, list[Slot]]:
        rows = defaultdict(list)
        for slot in self.sections[name]:
            rows[slot.row].append(slot)
        return rows


def block(form: ProductForm, owner: Owner) -> Block:
    sections = defaultdict(list)
    for slot in form.slots(owner):
        sections[slot.input.section].append(slot)
    name = "input_schema" if owner is None else "rate_plans"
    return Block(owner, _title(form, owner), sections, [name] if form.offers(name, form.original(owner)) else [])


def page_count(variant_ids: list[int]) -> int:
    return max(-(-len(variant_ids) // VARIANTS_A_PAGE), 1)


def page_with(form: ProductForm, owner: Owner) -> int:
    return form.variant_ids.index(owner) // VARIANTS_A_PAGE + 1 if owner in form.variant_ids and owner else 1


def on_page(variant_ids: list[int], page: int) -> list[int]:
    return variant_ids[(page - 1) * VARIANTS_A_PAGE : page * VARIANTS_A_PAGE]


def notes(form: ProductForm, checked: FormCheck) -> list[Note]:
    return [_note(form, mark) for mark in checked.marks]


def _note(form: ProductForm, mark: InputProblem) -> Note:
    problem, slot = mark
    if problem.code is EditCode.TYPED_OVER_A_CHANGE:
        values = {name: diffs.value_text(problem.field or "", value)[:200] for name, value in problem.params.items()}
        problem = replace(problem, params=values)
    # The other remedies speak of files and their columns.
    advises = isinstance(problem.code, EditCode) or problem.code.layer in (Layer.MASTER_DATA, Layer.RISK)
    text = f"{problem.message} {problem.remedy}" if advises else problem.message
    if slot is None:
        return Note(problem.title, text, "warning" if problem.is_warning else "error", None)
    place = slot.input.label if slot.owner is None else f"{_title(form, slot.owner)}: {slot.input.label}"
    unreached = not (form.typed.insisted or form.text(slot) or slot.initial)
    return Note(place, text, "needed" if unreached else "warning" if problem.is_warning else "error", slot)


def _title(form: ProductForm, owner: Owner) -> str:
    if owner is None:
        return _("Product")
    sku = form.base.sku(owner) if form.base else None
    label = sku.label if sku else form.typed.values.get(group_name(owner, "code"))
    return label or _("Variant %(number)s", number=form.variant_ids.index(owner) + 1)
