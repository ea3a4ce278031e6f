import pytest

from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.history import undo
from tests.support.stock import MUG, failure

UNCOUNTED_MUG = "sku,title,price\nMUG,Mug,10\n"


def figures(shop):
    line = shop.sku("MUG")
    return line["stock"], line["available"], line["shortfall"]


def test_a_count_below_the_locks_leaves_none_available_and_a_shortfall(shop, stock):
    shop.upload(MUG)
    stock.send("lock", "MUG", 8)
    assert shop.upload("sku,stock\nMUG,3\n").warnings == [(2, "STOCK_BELOW_LOCKED")]
    assert figures(shop) == (3, 0, 5)
    assert failure(stock.send("lock", "MUG", 1)) == "STOCK_INSUFFICIENT"

    told = stock.send("set", "MUG", 2, "recount")
    assert (told["outcome"], told["available"], told["shortfall"]) == ("applied", 0, 6)
    assert told["problem"]["code"] == "STOCK_BELOW_LOCKED"
    stock.send("consume", "MUG", 2)
    assert failure(stock.send("consume", "MUG", 1)) == "STOCK_INSUFFICIENT"
    stock.send("restock", "MUG", 7)
    assert figures(shop) == (7, 1, 0)
    assert stock.send("set", "MUG", 2, "recount") == told


def test_an_undo_below_the_locks_leaves_a_shortfall(shop, stock):
    shop.upload(MUG.replace("10,10", "10,3"))
    count = shop.upload("sku,stock\nMUG,10\n")
    stock.send("lock", "MUG", 8)
    assert [code for _, code in undo(count).warnings] == ["STOCK_BELOW_LOCKED"]
    assert figures(shop) == (3, 0, 5)


@pytest.mark.only("sqlite")
def test_a_negative_count_is_a_shortfall_that_the_console_shows(console, shop):
    shop.upload(MUG.replace("10,10", "10,-2"))
    assert figures(shop) == (-2, 0, 2)
    merchant = console.sign_in("merchant", shop=shop)
    assert "2 Shortfall" in merchant.read(merchant.get("/stock?sku=MUG").location)
    assert "2 short" in merchant.read(f"/products/{shop.live('MUG').id}")


def test_one_stores_shortfall_takes_nothing_from_another(shop, stock):
    shop.upload(MUG)
    stock.keep_by_store("MUG", "LIS", "BER")
    stock.send("set", "MUG", 10, store="LIS")
    stock.send("set", "MUG", 4, store="BER")
    stock.send("lock", "MUG", 8, store="LIS")
    stock.send("set", "MUG", 1, store="LIS")
    assert figures(shop) == (5, 4, 7)


@pytest.mark.parametrize("availability", ["", "out_of_stock"])
def test_a_consume_releases_its_lock_while_the_stock_is_not_counted(shop, stock, availability):
    shop.upload(MUG)
    stock.send("lock", "MUG", 4)
    shop.upload(f"sku,stock,availability\nMUG,not counted,{availability}\n")
    assert stock.send("consume", "MUG", 4)["outcome"] == "applied"
    shop.upload("sku,stock\nMUG,6\n")
    assert stock.of("MUG") == (6, 0)


def test_a_lock_from_before_the_first_count_holds_and_can_be_consumed(shop, stock):
    shop.upload(UNCOUNTED_MUG)
    assert stock.send("lock", "MUG", 4)["outcome"] == "applied"
    stock.send("unlock", "MUG", 1)
    assert shop.upload("sku,stock\nMUG,not counted\n").counts == {"unchanged": 1}
    assert figures(shop) == (None, None, None)
    assert stock.send("set", "MUG", 6)["available"] == 3
    stock.send("consume", "MUG", 3)
    assert stock.of("MUG") == (3, 0)


def test_what_is_consumed_while_not_counted_comes_back_with_neither_an_undo_nor_an_older_count(shop, stock):
    shop.upload(MUG)
    stock.send("lock", "MUG", 6)
    untracking = shop.upload("sku,stock\nMUG,not counted\n")
    stock.send("consume", "MUG", 4)
    undo(untracking)
    assert stock.of("MUG") == (6, 2)

    shop.upload("sku,stock\nMUG,not counted\n")
    count = shop.upload("sku,stock\nMUG,7\n", confirmed=False)
    stock.send("consume", "MUG", 2)
    count.confirm()
    assert stock.of("MUG") == (5, 0)


@pytest.mark.only("sqlite")
def test_in_a_file_orders_are_unlimited_only_until_the_first_count(shop, stock):
    shop.upload(UNCOUNTED_MUG)
    task = stock.start_file("sku,operation,quantity\nMUG,lock,4\nMUG,set,5\nMUG,lock,2\n").finish()
    assert (task.errors, stock.of("MUG")) == ([(4, "STOCK_INSUFFICIENT")], (5, 4))


@pytest.mark.only("sqlite")
def test_locks_on_stock_that_is_not_counted_keep_its_kind_from_changing(shop, stock):
    shop.upload(UNCOUNTED_MUG)
    stock.send("lock", "MUG", 1)
    target = stock.target("MUG")
    task = shop.edit(Edit(target.product_key, target.version, Patch(skus={target.id: {"stock_kind": "per_store"}})))
    assert [code for _, code in task.errors] == ["STOCK_KIND_FIXED"]
