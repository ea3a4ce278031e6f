from datetime import UTC, datetime
from decimal import Decimal

import pytest

from shelfgate.model.diff import diff
from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.merge import Conflict, rebase
from shelfgate.model.money import decimal_text, price_text
from shelfgate.model.offer import price_at
from shelfgate.model.patch import Patch, apply

BASE = Product.model_validate(
    {
        "key": "mug",
        "category": "GENERAL",
        "title": "Mug",
        "brand": "Oka",
        "skus": [
            {"id": 1, "code": "S", "price": "9", "currency": "EUR"},
            {"id": 2, "code": "L", "price": "12", "currency": "EUR"},
        ],
    }
)


def test_a_patch_sets_clears_and_leaves_the_rest():
    after = apply(BASE, Patch({"brand": None, "attributes.material": "Clay"}, {2: {"price": "13"}}))
    assert diff(BASE, after) == [
        (None, "attributes.material", None, "Clay"),
        (None, "brand", "Oka", None),
        (2, "price", "12", "13"),
    ]


def test_a_patch_of_other_fields_moves_onto_the_live_version():
    live = apply(BASE, Patch({"title": "Big mug"}, {1: {"price": "10"}}))
    rebased = rebase(BASE, live, Patch({"brand": "Aoi"}, {2: {"price": "13"}}))
    assert rebased.conflicts == []
    merged = apply(live, rebased.patch)
    assert (merged.title, merged.brand, [sku.price for sku in merged.skus]) == ("Big mug", "Aoi", [10, 13])


def test_the_same_field_changed_two_ways_is_a_conflict():
    live = apply(BASE, Patch(skus={1: {"price": "10"}}))
    assert rebase(BASE, live, Patch(skus={1: {"price": "11"}})).conflicts == [Conflict(1, "price", "9", "10", "11")]


def test_the_same_change_made_twice_is_no_conflict_and_no_change():
    patch = Patch(skus={1: {"price": "10"}})
    rebased = rebase(BASE, apply(BASE, patch), patch)
    assert not rebased.conflicts
    assert not rebased.patch


@pytest.mark.parametrize(
    ("theirs", "ours"), [({"currency": "USD"}, {"price": "10"}), ({"price": "10"}, {"currency": "USD"})]
)
def test_an_amount_and_its_currency_conflict_as_one_field(theirs, ours):
    assert rebase(BASE, apply(BASE, Patch(skus={1: theirs})), Patch(skus={1: ours})).conflicts


def test_a_sku_that_both_sides_added_is_added_once():
    ours = Patch(skus={-1: {"code": "l", "price": "12", "currency": "EUR", "mpn": "X"}})
    rebased = rebase(BASE.model_copy(update={"skus": BASE.skus[:1]}), BASE, ours)
    assert (rebased.adopted, rebased.patch.skus, rebased.conflicts) == ({-1: 2}, {2: {"mpn": "X"}}, [])


def test_keys_ignore_case_space_and_composition_but_not_accents():
    assert fold(" Café ") == fold("CAFE\u0301") != fold("cafe")
    assert fold("Straße") == fold("STRASSE")


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [("39", "EUR", "39.00"), ("0.1250", "EUR", "0.125"), ("5E+2", "JPY", "500"), ("1.5", "KWD", "1.500")],
)
def test_prices_are_padded_and_never_rounded(amount, currency, text):
    assert price_text(Decimal(amount), currency) == text
    assert Decimal(decimal_text(Decimal(amount))) == Decimal(amount)


@pytest.mark.parametrize(("day", "paid", "struck"), [(1, 9, None), (2, 7, 9), (3, 9, None)])
def test_a_sale_starts_and_ends_by_the_clock(day, paid, struck):
    sale = {"sale_price": "7", "sale_from": "2027-01-02T00:00:00Z", "sale_until": "2027-01-03T00:00:00Z"}
    sku = apply(BASE, Patch(skus={1: sale})).skus[0]
    assert price_at(sku, datetime(2027, 1, day, tzinfo=UTC))[:2] == (paid, struck)
