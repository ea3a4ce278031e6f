"""The rules. A change that trips one waits for a reviewer, whatever its score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any

from shelfgate.errors import RowCode
from shelfgate.i18n import N_, _
from shelfgate.model.document import Product, Status
from shelfgate.model.money import price_text
from shelfgate.supply.risk.moves import Move
from shelfgate.supply.risk.policy import Policy

FLOOR = RowCode.PRICE_TOO_LOW.name  # it blocks its row in validation, and counts toward holding a task


class Rule(StrEnum):
    PRICE_MOVE = "PRICE_MOVE"
    PRICE_CREEP = "PRICE_CREEP"
    DEEP_SALE = "DEEP_SALE"
    CURRENCY = "CURRENCY"
    CATEGORY = "CATEGORY"
    RESOURCE = "RESOURCE"
    REFUND_RULE = "REFUND_RULE"
    FULFILMENT_RULE = "FULFILMENT_RULE"
    UNTRUSTED_NEW = "UNTRUSTED_NEW"
    MASS_DELISTING = "MASS_DELISTING"
    LARGE_ADJUSTMENT = "LARGE_ADJUSTMENT"
    CLASH = "CLASH"
    HIGH_SCORE = "HIGH_SCORE"
    WHOLE_TASK = "WHOLE_TASK"


# A title, and a sentence with the flag's parameters.
_WORDS = {
    Rule.PRICE_MOVE: (N_("Large price move"), N_("The price moves by %(percent)s, from %(before)s to %(after)s.")),
    Rule.PRICE_CREEP: (
        N_("Creeping price"),
        N_("In small steps, the price has come %(percent)s from the last reviewed %(before)s to %(after)s."),
    ),
    Rule.DEEP_SALE: (N_("Deep sale"), N_("The sale price of %(after)s is %(percent)s from %(before)s.")),
    Rule.CURRENCY: (N_("Currency changed"), N_("The currency changes from %(before)s to %(after)s.")),
    Rule.CATEGORY: (N_("Category changed"), N_("The product moves to another category.")),
    Rule.RESOURCE: (N_("Resource changed"), N_("The hotel, store or other resource changes.")),
    Rule.REFUND_RULE: (N_("Refund rule changed"), N_("The refund rule changes.")),
    Rule.FULFILMENT_RULE: (N_("Fulfilment rule changed"), N_("The fulfilment rule changes.")),
    Rule.UNTRUSTED_NEW: (N_("New, from an untrusted source"), N_("New products from this source are reviewed.")),
    Rule.MASS_DELISTING: (
        N_("Unusually many no longer listed"),
        N_("The supplier no longer lists %(gone)s of its %(listed)s SKUs."),
    ),
    Rule.LARGE_ADJUSTMENT: (
        N_("Large stock adjustment"),
        N_("The stock of %(place)s changes by %(change)s. The reason given: “%(reason)s”"),
    ),
    Rule.CLASH: (
        N_("Clash with a protected field"),
        N_("%(author)s changed the %(field)s (“%(reason)s”). Approving takes the supplier's value instead."),
    ),
    Rule.HIGH_SCORE: (N_("High risk score"), N_("No other rule fired, but the parts of the score add up to high.")),
    Rule.WHOLE_TASK: (N_("The whole task is held"), N_("Too many of the task's rows trip one rule.")),
}
GUARDED = {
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


def fired(
    before: Product | None, after: Product, moves: Sequence[Move], policy: Policy, *, trusted: bool
) -> Iterator[Flag]:
    if before is None:
        if not trusted:
            yield Flag(Rule.UNTRUSTED_NEW)
        return
    for name, rule in GUARDED.items():
        if getattr(before, name) != getattr(after, name) and getattr(policy, f"review_{name}"):
            yield Flag(rule)
    currencies = {sku.id: sku.currency for sku in before.skus}
    for sku in after.skus:
        if sku.id not in currencies:
            if not trusted:
                yield Flag(Rule.UNTRUSTED_NEW, sku.id)
        elif sku.currency != currencies[sku.id] and policy.review_currency:
            yield Flag(Rule.CURRENCY, sku.id, {"before": currencies[sku.id], "after": sku.currency})
    for move in moves:
        if _too_far(move.before, move.after, policy):
            yield _price_flag(Rule.DEEP_SALE if move.is_sale else Rule.PRICE_MOVE, move, move.before)
        elif policy.review_creep and move.steps_away and _too_far(move.reviewed, move.after, policy):
            yield _price_flag(Rule.PRICE_CREEP, move, move.reviewed)


def goes_offline(before: Product, after: Product) -> bool:
    on_sale = {sku.id for sku in before.skus if before.status_of(sku) != Status.OFFLINE}
    return any(sku.id in on_sale and after.status_of(sku) == Status.OFFLINE for sku in after.skus)


def _too_far(start: Decimal, end: Decimal, policy: Policy) -> bool:
    return abs(end - start) * 100 > start * policy.max_price_move


def _price_flag(rule: Rule, move: Move, start: Decimal) -> Flag:
    amounts = {"before": price_text(start, move.sku.currency), "after": price_text(move.after, move.sku.currency)}
    return Flag(rule, move.sku.id, amounts | {"percent": f"{move.after / start - 1:+.1%}"})
