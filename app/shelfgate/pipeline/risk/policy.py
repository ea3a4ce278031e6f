"""The weights and thresholds that an admin can change."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from shelfgate.errors import ReviewCode
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.site import store_setting, stored_setting

_SETTING = "risk"


class RiskPolicy(NamedTuple):
    """The limits of the rules and the weights of the score. Only values that differ from these defaults are stored."""

    medium_from: int = 30
    high_from: int = 100

    max_price_move: int = 20
    max_compare_at_factor: int = 3
    max_variant_factor: int = 5
    long_description: int = 200
    max_description_loss: int = 75
    max_stock_adjustment: int = 100
    whole_task_rows: int = 100
    whole_task_share: int = 50
    mass_skus: int = 20
    mass_share: int = 20
    mass_price_move: int = 10
    review_creep: bool = True
    review_currency: bool = True
    review_category: bool = True
    review_resource: bool = True
    review_refund_rule: bool = True
    review_fulfilment_rule: bool = True
    review_barcode_replaced: bool = True
    review_barcode_in_use: bool = True
    review_first_write: bool = True

    field_content: int = 5
    field_new: int = 10
    field_status: int = 10
    field_identity: int = 15
    field_price: int = 20
    field_currency: int = 80
    field_category: int = 60
    field_resource: int = 60
    field_refund_rule: int = 60
    field_fulfilment_rule: int = 60

    size_per_ten_percent: int = 10
    size_most: int = 80
    category_most: int = 15
    heat_most: int = 15
    heat_per_percent: int = 4
    history_most: int = 10
    untrusted: int = 10


class Setting(NamedTuple):
    label: str
    lowest: int = 0
    highest: int = 1000


SETTINGS = {
    "medium_from": Setting(N_("Medium risk begins at"), 1),
    "high_from": Setting(N_("High risk begins at"), 1),
    "max_price_move": Setting(N_("Largest price move, in percent")),
    "max_compare_at_factor": Setting(N_("Highest compare-at price, in times the price"), 1),
    "max_variant_factor": Setting(N_("A new variant's price: at most this many times off"), 1),
    "long_description": Setting(N_("A description is long from this many characters"), 1, 1_000_000),
    "max_description_loss": Setting(N_("Largest loss of a long description, in percent"), 0, 100),
    "max_stock_adjustment": Setting(N_("Largest stock adjustment, in units"), 0, 1_000_000_000),
    "whole_task_rows": Setting(N_("Hold a task from this many rows"), 1, 10_000_000),
    "whole_task_share": Setting(N_("If over this percent trip a rule"), 1, 100),
    "mass_skus": Setting(N_("Hold a task that harms this many online SKUs"), 1, 10_000_000),
    "mass_share": Setting(N_("If they are over this percent of all online SKUs"), 0, 100),
    "mass_price_move": Setting(N_("A price move counts when over this percent")),
    "review_creep": Setting(N_("A price that creeps past the largest move in small steps")),
    "review_currency": Setting(N_("A change of currency")),
    "review_category": Setting(N_("A change of category")),
    "review_resource": Setting(N_("A change of resource")),
    "review_refund_rule": Setting(N_("A change of refund rule")),
    "review_fulfilment_rule": Setting(N_("A change of fulfilment rule")),
    "review_barcode_replaced": Setting(N_("A barcode that is replaced")),
    "review_barcode_in_use": Setting(N_("A new SKU with the barcode of one that is online")),
    "review_first_write": Setting(N_("A supplier's first change to a product that someone else made")),
    "field_content": Setting(N_("Text, image or other detail")),
    "field_new": Setting(N_("New product or variant")),
    "field_status": Setting(N_("Status or availability")),
    "field_identity": Setting(N_("Code, barcode or options")),
    "field_price": Setting(N_("Price or sale")),
    "field_currency": Setting(N_("Currency")),
    "field_category": Setting(N_("Category")),
    "field_resource": Setting(N_("Resource")),
    "field_refund_rule": Setting(N_("Refund rule")),
    "field_fulfilment_rule": Setting(N_("Fulfilment rule")),
    "size_per_ten_percent": Setting(N_("Size: per 10 percent moved")),
    "size_most": Setting(N_("Size: at most")),
    "category_most": Setting(N_("Category's own weight: at most")),
    "heat_most": Setting(N_("Heat: for a product at 100")),
    "heat_per_percent": Setting(N_("Heat at 100: per percent that a price moves")),
    "history_most": Setting(N_("Sender's history: at most")),
    "untrusted": Setting(N_("Untrusted source")),
}
SWITCHES = tuple(name for name, default in RiskPolicy._field_defaults.items() if isinstance(default, bool))


def current_policy(conn: Connection) -> RiskPolicy:
    stored = stored_setting(conn, _SETTING, {})
    return RiskPolicy(**{name: value for name, value in stored.items() if name in SETTINGS})


def save_policy(conn: Connection, by: Actor, policy: RiskPolicy) -> None:
    if policy.high_from < policy.medium_from:
        raise ReviewCode.RISK_LEVELS_CROSS.refusal("high_from")
    old = current_policy(conn)._asdict()
    if changed := {name: [old[name], value] for name, value in policy._asdict().items() if value != old[name]}:
        defaults = RiskPolicy._field_defaults
        store_setting(conn, _SETTING, {name: n for name, n in policy._asdict().items() if n != defaults[name]})
        audit.record(conn, by.name, "risk.changed", **changed)


def read_policy(typed: Mapping[str, str]) -> RiskPolicy:
    """From a form, which leaves out the switches that are off."""
    return RiskPolicy._make(name in typed if name in SWITCHES else _number(name, typed) for name in RiskPolicy._fields)


def _number(name: str, typed: Mapping[str, str]) -> int:
    text, (label, lowest, highest) = typed.get(name, "").strip(), SETTINGS[name]
    if not (text.isdecimal() and len(text) < 12 and lowest <= int(text) <= highest):
        raise ReviewCode.RISK_SETTING_INVALID.refusal(name, label=_(label), lowest=lowest, highest=highest)
    return int(text)
