"""Which changes publish themselves and which wait for a reviewer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any

from shelfgate.errors import RowCode
from shelfgate.i18n import N_, _
from shelfgate.model.document import Product, Sku
from shelfgate.model.money import price_text

MAX_PRICE_MOVE = Decimal("0.20")
WHOLE_TASK_MIN_ROWS = 100
FLOOR = RowCode.PRICE_TOO_LOW.name  # it blocks its row in validation, and counts toward holding a task


class Rule(StrEnum):
    PRICE_MOVE = "PRICE_MOVE"
    DEEP_SALE = "DEEP_SALE"
    CURRENCY = "CURRENCY"
    CATEGORY = "CATEGORY"
    RESOURCE = "RESOURCE"
    REFUND_RULE = "REFUND_RULE"
    FULFILMENT_RULE = "FULFILMENT_RULE"
    UNTRUSTED_NEW = "UNTRUSTED_NEW"
    WHOLE_TASK = "WHOLE_TASK"


# A title, and a sentence with the flag's parameters.
_WORDS = {
    Rule.PRICE_MOVE: (
        N_("Large price move"),
        N_("The price moves by %(percent)s, from %(before)s to %(after)s."),
    ),
    Rule.DEEP_SALE: (N_("Deep sale"), N_("The sale price of %(after)s is %(percent)s from %(before)s.")),
    Rule.CURRENCY: (N_("Currency changed"), N_("The currency changes from %(before)s to %(after)s.")),
    Rule.CATEGORY: (N_("Category changed"), N_("The product moves to another category.")),
    Rule.RESOURCE: (N_("Resource changed"), N_("The hotel, store or other resource changes.")),
    Rule.REFUND_RULE: (N_("Refund rule changed"), N_("The refund rule changes.")),
    Rule.FULFILMENT_RULE: (N_("Fulfilment rule changed"), N_("The fulfilment rule changes.")),
    Rule.UNTRUSTED_NEW: (
        N_("New, from an untrusted source"),
        N_("New products of this merchant are reviewed."),
    ),
    Rule.WHOLE_TASK: (N_("The whole task is held"), N_("Over half of the task's rows trip one rule.")),
}
_GUARDED = {
    "category": Rule.CATEGORY,
    "resource": Rule.RESOURCE,
    "refund_rule": Rule.REFUND_RULE,
    "fulfilment_rule": Rule.FULFILMENT_RULE,
}


def rule_title(name: str) -> str:
    return _(RowCode.PRICE_TOO_LOW.title if name == FLOOR else _WORDS[Rule(name)][0])


@dataclass(frozen=True)
class Flag:
    """A rule that fired."""

    rule: Rule
    sku_id: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return rule_title(self.rule)

    @property
    def message(self) -> str:
        return _(_WORDS[self.rule][1], **self.params)


@dataclass(frozen=True)
class Assessment:
    flags: tuple[Flag, ...] = ()

    @property
    def needs_review(self) -> bool:
        return bool(self.flags)

    @property
    def level(self) -> str:
        return "HIGH" if self.flags else "LOW"

    def within(self, approved: Assessment) -> bool:
        """True if a reviewer who saw `approved` has seen all that is risky here."""
        return all(flag in approved.flags for flag in self.flags)

    def to_json(self) -> dict[str, Any]:
        return {"flags": [vars(flag) for flag in self.flags]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Assessment:
        return cls(tuple(Flag(Rule(flag["rule"]), flag["sku_id"], flag["params"]) for flag in data["flags"]))


def assess(before: Product | None, after: Product, *, trusted: bool, task_held: bool = False) -> Assessment:
    flags = [*_product_flags(before, after, trusted), *([Flag(Rule.WHOLE_TASK)] if task_held else [])]
    return Assessment(tuple(flags))


def holds_whole_task(rows_by_rule: Mapping[str, int], total: int) -> str | None:
    """The rule that most of a large task trips. That is more likely a wrong column than a decision."""
    rule = max(rows_by_rule, key=lambda name: rows_by_rule[name], default=None)
    return rule if rule and total >= WHOLE_TASK_MIN_ROWS and rows_by_rule[rule] * 2 > total else None


def _product_flags(before: Product | None, after: Product, trusted: bool) -> Iterator[Flag]:
    if before is None:
        if not trusted:
            yield Flag(Rule.UNTRUSTED_NEW)
        return
    yield from (Flag(rule) for name, rule in _GUARDED.items() if getattr(before, name) != getattr(after, name))
    old_skus = {sku.id: sku for sku in before.skus}
    for sku in after.skus:
        if sku.id in old_skus:
            yield from _offer_flags(old_skus[sku.id], sku)
        elif not trusted:
            yield Flag(Rule.UNTRUSTED_NEW, sku.id)


def _offer_flags(old: Sku, new: Sku) -> Iterator[Flag]:
    if old.currency != new.currency:
        yield Flag(Rule.CURRENCY, new.id, {"before": old.currency, "after": new.currency})
        return
    yield from _move(Rule.PRICE_MOVE, new, old.price, new.price)
    same_window = (old.sale_from, old.sale_until) == (new.sale_from, new.sale_until)
    # A running sale is compared with itself; a new or a longer one with the regular price.
    yield from _move(Rule.DEEP_SALE, new, (same_window and old.sale_price) or old.price, new.sale_price)
    old_plans = {plan.name: plan.price for plan in old.rate_plans}
    for plan in new.rate_plans:
        yield from _move(Rule.PRICE_MOVE, new, old_plans.get(plan.name), plan.price)


def _move(rule: Rule, sku: Sku, before: Decimal | None, after: Decimal | None) -> Iterator[Flag]:
    if before and after is not None and abs(after - before) > before * MAX_PRICE_MOVE:
        amounts = {"before": price_text(before, sku.currency), "after": price_text(after, sku.currency)}
        yield Flag(rule, sku.id, amounts | {"percent": f"{(after - before) / before:+.1%}"})
