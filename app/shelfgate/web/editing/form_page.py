"""Lays out the product form for its template: the groups of inputs, the pages of variants, and the problems."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from shelfgate.errors import EditCode, Layer
from shelfgate.i18n import _
from shelfgate.sources.forms.parser import InputProblem
from shelfgate.sources.forms.state import BoundInput, InputOwner, ProductForm, group_name
from shelfgate.sources.forms.validation import FormCheck
from shelfgate.web.common import diffs

PAGE_SIZE = 20


class InputMessage(NamedTuple):
    """A problem of the draft, worded for the form."""

    label: str  # of its input, or the problem's title if it has no input
    text: str
    level: str  # "error", "warning", or "needed" for an empty input that the user has not filled in yet
    slot: BoundInput | None


@dataclass
class InputGroup:
    """The inputs of the product, or of one variant."""

    owner: InputOwner
    title: str
    sections: dict[str, list[BoundInput]]
    lists: list[str]  # the names of the list fields that the group shows, even with no rows

    def rows(self, name: str) -> dict[int | None, list[BoundInput]]:
        rows = defaultdict(list)
        for slot in self.sections[name]:
            rows[slot.row].append(slot)
        return rows


def input_group(form: ProductForm, owner: InputOwner) -> InputGroup:
    sections = defaultdict(list)
    for slot in form.slots(owner):
        sections[slot.input.section].append(slot)
    name = "input_schema" if owner is None else "rate_plans"
    return InputGroup(owner, _title(form, owner), sections, [name] if form.offers(name, form.original(owner)) else [])


def page_count(variant_ids: list[int]) -> int:
    return max(-(-len(variant_ids) // PAGE_SIZE), 1)


def page_of_variant(form: ProductForm, owner: InputOwner) -> int:
    return form.variant_ids.index(owner) // PAGE_SIZE + 1 if owner in form.variant_ids and owner else 1


def variants_on_page(variant_ids: list[int], page: int) -> list[int]:
    return variant_ids[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]


def messages(form: ProductForm, checked: FormCheck) -> list[InputMessage]:
    return [_message(form, input_problem) for input_problem in checked.problems]


def _message(form: ProductForm, input_problem: InputProblem) -> InputMessage:
    problem, slot = input_problem
    if problem.code is EditCode.TYPED_OVER_A_CHANGE:
        values = {name: diffs.value_text(problem.field or "", value)[:200] for name, value in problem.params.items()}
        problem = replace(problem, params=values)
    # The remedies of other codes refer to files and their columns.
    shows_remedy = isinstance(problem.code, EditCode) or problem.code.layer in (Layer.MASTER_DATA, Layer.RISK)
    text = f"{problem.message} {problem.remedy}" if shows_remedy else problem.message
    if slot is None:
        return InputMessage(problem.title, text, "warning" if problem.is_warning else "error", None)
    label = slot.input.label if slot.owner is None else f"{_title(form, slot.owner)}: {slot.input.label}"
    is_untouched = not (form.typed.insisted or form.text(slot) or slot.initial)
    return InputMessage(label, text, "needed" if is_untouched else "warning" if problem.is_warning else "error", slot)


def _title(form: ProductForm, owner: InputOwner) -> str:
    if owner is None:
        return _("Product")
    sku = form.base.sku(owner) if form.base else None
    label = sku.label if sku else form.typed.values.get(group_name(owner, "code"))
    return label or _("Variant %(number)s", number=form.variant_ids.index(owner) + 1)
