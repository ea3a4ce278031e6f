from decimal import Decimal

import pytest

from shelfgate.infra.db import tables
from shelfgate.model.document import Product, RatePlan, Sku
from shelfgate.sources.bulk_edits.operations import Reprice
from shelfgate.worker import embedded
from tests.support.console import words
from tests.support.editing import bulk_edit, post_bulk
from tests.support.shop import COLLEAGUE, Shop

sqlite = pytest.mark.only("sqlite")
GOODS = "sku,title,price,currency\nA,Red mug,9.99,EUR\nB,Blue mug,995,JPY\nC,Plate,20,EUR\n"
TEN_MORE = {"operation": "price", "direction": "raise", "size": "10", "unit": "percent"}


def prices(shop):
    return [line["price"] for line in shop.lines()]


def test_a_filter_is_previewed_and_then_repriced_in_each_currencys_units(merchant, shop):
    shop.upload(GOODS)
    assert "Preview for 2 products" in merchant.read("/products/bulk?q=mug")
    task = bulk_edit(merchant, shop, "q=mug", **TEN_MORE)
    assert "9.99 EUR10.99 EUR" in merchant.read(f"/tasks/{task.public_id}")
    assert prices(shop) == ["9.99", "995", "20.00"]
    assert task.confirm().counts == {"published": 2}
    assert prices(shop) == ["10.99", "1095", "20.00"]


def test_a_large_selection_is_counted_only_when_asked_and_edited_whole(merchant, console, shop, monkeypatch):
    monkeypatch.setattr("shelfgate.web.editing.bulk.COUNT_LIMIT", 2)
    shop.upload(GOODS + "D,Pan,7,USD\n")
    Shop(shop.site, "other").upload("sku,title,price,currency\nZ,Jug,1,EUR\n")
    Shop(shop.site, "idle")
    assert "Preview for 2 products" in merchant.read("/products/bulk?q=mug")
    assert "Preview for over 2 products" in merchant.read("/products/bulk")
    counted = merchant.read("/products/bulk?count=1")
    assert "Preview for 4 products" in counted and all(code in counted for code in ("EUR", "JPY", "USD"))
    asked = console.sign_in("operator").get("/products/bulk").text
    assert "merchant=other" in asked and "merchant=acme" in asked and "merchant=idle" not in asked
    assert bulk_edit(merchant, shop, **TEN_MORE).confirm().counts == {"published": 4}
    dearer = bulk_edit(merchant, shop, "count=1", operation="price", direction="raise", size="0.1", unit="USD")
    assert dearer.confirm().counts == {"published": 1, "unchanged": 3}


@sqlite
def test_an_amount_moves_only_its_currency_and_never_to_nothing(merchant, shop):
    shop.upload(GOODS)
    task = bulk_edit(merchant, shop, operation="price", direction="lower", size="15", unit="EUR").confirm()
    assert task.counts == {"failed": 1, "unchanged": 1, "in_review": 1}
    assert task.errors == [(1, "PRICE_TOO_LOW")]
    task.approve()
    assert prices(shop) == ["9.99", "995", "5.00"]


def test_rate_plans_move_with_the_price():
    room = Sku(id=1, price=100, currency="EUR", rate_plans=[RatePlan(name="Flex", price="120.55", breakfast=True)])
    patch = Reprice(by=Decimal(-10)).patch(Product(key="h", category="HOTEL", skus=[room]))
    assert patch.skus[1] == {"price": "90", "rate_plans": [{"name": "Flex", "price": "108.5", "breakfast": True}]}


@sqlite
def test_ticked_products_go_offline_and_come_back(merchant, shop):
    shop.upload(GOODS)
    ticked = f"product={shop.live('A').id}&product={shop.live('C').id}"
    bulk_edit(merchant, shop, ticked, operation="offline").confirm()
    assert [line["status"] for line in shop.lines()] == ["offline", "online", "offline"]
    assert bulk_edit(merchant, shop, operation="online").confirm().counts == {"published": 2, "unchanged": 1}
    assert {line["status"] for line in shop.lines()} == {"online"}


@sqlite
@pytest.mark.parametrize("query", ["ticked=1", "product=abc"])
def test_no_tick_does_not_mean_everything(merchant, shop, query):
    shop.upload(GOODS)
    assert post_bulk(merchant, query, operation="offline").status_code == 409


@sqlite
def test_rules_and_categories_change_through_validation_and_review(merchant, shop):
    shop.upload(GOODS)
    bulk_edit(merchant, shop, "q=plate", operation="refund", refund="DAYS_14").confirm().approve()
    task = bulk_edit(merchant, shop, "q=plate", operation="fulfilment", fulfilment="PICKUP").confirm()
    assert task.status == "REVIEWING"
    task.approve()
    plate = shop.live("C").product
    assert (plate.refund_rule.days, plate.fulfilment_rule.method) == (14, "pickup")
    moved = bulk_edit(merchant, shop, "q=plate", operation="category", new_category="APPAREL")
    assert moved.errors == [(1, "REQUIRED_FIELD_MISSING")]
    shop.upload("sku,title,price,material\nD,Scarf,5,Wool\n", category="APPAREL")
    bulk_edit(merchant, shop, "category=APPAREL", operation="category", new_category="GENERAL").confirm().approve()
    assert shop.live("D").product.category == "GENERAL"


@sqlite
def test_a_price_that_changed_after_the_preview_is_not_overwritten(merchant, shop):
    shop.upload(GOODS)
    task = bulk_edit(merchant, shop, **TEN_MORE)
    shop.upload("sku,price\nC,21\n", by=COLLEAGUE)
    assert task.confirm().errors == [(3, "VERSION_CONFLICT")]
    assert prices(shop) == ["10.99", "1095", "21.00"]


@sqlite
def test_bad_input_is_named_and_kept_and_a_double_click_makes_one_task(merchant, shop):
    shop.upload(GOODS)
    response = post_bulk(merchant, **TEN_MORE | {"size": "1,299", "unit": "EUR"})
    assert response.status_code == 422
    assert "could mean 1299 or 1.2990" in words(response)
    assert 'value="1,299"' in response.text
    assert len({bulk_edit(merchant, shop, token="same", **TEN_MORE).id for _ in range(2)}) == 1


def test_staff_are_asked_for_a_merchant_and_a_merchant_reaches_only_their_own(console, merchant, shop):
    other = Shop(shop.site, "other")
    shop.upload(GOODS)
    other.upload("sku,title,price\nX,Green mug,10\n")
    operator = console.sign_in("operator")
    asked = words(post_bulk(operator, "q=mug", **TEN_MORE))
    assert "acme 2 products other 1 product" in asked
    assert post_bulk(merchant, f"product={other.live('X').id}", **TEN_MORE).status_code == 422
    assert shop.count(tables.task) == 2
    bulk_edit(operator, other, "q=mug&merchant=other", **TEN_MORE).confirm()
    assert (prices(other), prices(shop)[0]) == (["11.00"], "9.99")


def test_a_large_selection_is_built_one_batch_for_each_turn_of_its_job(merchant, shop):
    shop.upload("sku,title,price\n" + "".join(f"P{n},Thing,10\n" for n in range(520)))
    assert post_bulk(merchant, **TEN_MORE).status_code == 303
    task_id = shop.rows(tables.task)[-1].id
    totals = []
    for _turn in range(2):
        embedded.run_next(shop.site, task_id=task_id)
        totals.append(shop.rows(tables.task)[-1].total_count)
    assert totals == [500, 520]
    embedded.finish_task(shop.site, task_id)
    assert shop.rows(tables.task)[-1].staged_count == 520
