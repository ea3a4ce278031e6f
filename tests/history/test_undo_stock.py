import pytest

from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.history import preview_undo, spared, undo
from tests.support.shop import COLLEAGUE
from tests.support.stock import Stock

sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture(autouse=True)
def catalog(shop):
    shop.upload("sku,title,price,stock\nA,Apron,100,10\n")
    shop.upload("sku,title,price\nU,Uncounted,100\n")


def move(shop, code, quantity):
    """A ledger line that is no count: goods that came in, or were sold."""
    told = Stock(shop).send("restock" if quantity > 0 else "consume", code, abs(quantity), direct="yes")
    assert told["outcome"] == "applied"


@pytest.mark.parametrize("later", [40, 50], ids=["another figure", "the same figure"])
def test_a_later_count_is_spared(shop, later):
    bad = shop.upload("sku,stock\nA,50\n")
    shop.upload(f"sku,stock\nA,{later}\n", by=COLLEAGUE)
    assert (spared(undo(bad)), shop.sku("A")["stock"]) == ([("A", "stock", "colleague")], later)


def test_a_count_after_the_preview_is_spared_even_an_edit_that_agrees(shop):
    undoing = preview_undo(shop.upload("sku,stock\nA,50\n"))
    shop.edit(Edit("A", 1, Patch(), {shop.sku("A")["sku_id"]: 50}), by=COLLEAGUE)
    assert (spared(undoing.confirm()), shop.sku("A")["stock"]) == ([("A", "stock", "colleague")], 50)


def test_what_came_in_or_was_sold_since_stands_also_after_the_preview(shop):
    bad = shop.upload("sku,stock\nA,50\n")
    move(shop, "A", +7)
    undoing = preview_undo(bad)
    move(shop, "A", -2)
    undoing.confirm()
    assert shop.sku("A")["stock"] == 15


@sqlite_only
def test_selling_more_than_there_was_leaves_nothing(shop):
    bad = shop.upload("sku,stock\nA,50\n")
    move(shop, "A", -30)
    undo(bad)
    assert shop.sku("A")["stock"] == 0


@pytest.mark.parametrize(("moves", "left"), [((), None), ((-2,), None), ((+6, -2), 4)])
@sqlite_only
def test_stock_that_the_task_began_to_count_is_uncounted_again_unless_goods_came_in(shop, moves, left):
    bad = shop.upload("sku,stock\nU,50\n")
    for quantity in moves:
        move(shop, "U", quantity)
    undo(bad)
    assert shop.sku("U")["stock"] == left


@sqlite_only
def test_stock_that_the_task_stopped_counting_is_counted_again(shop):
    undo(shop.edit(Edit("A", 1, Patch(), {shop.sku("A")["sku_id"]: "uncounted"})))
    assert shop.sku("A")["stock"] == 10


@sqlite_only
def test_the_count_of_a_row_that_waits_for_review_is_reversed(shop):
    bad = shop.upload("sku,price,stock\nA,1,50\n")
    assert (bad.counts, shop.sku("A")["stock"]) == ({"in_review": 1}, 50)
    undo(bad)
    assert shop.sku("A")["stock"] == 10


def test_a_count_that_agreed_when_planned_still_beats_an_older_one_confirmed_meanwhile(shop):
    older = shop.upload("sku,stock\nA,3\n", confirmed=False)
    newer = shop.upload("sku,stock\nA,10\n", confirmed=False)
    older.confirm()
    assert newer.confirm().warnings == [(2, "COUNT_APPLIED_AFTER_ALL")]
    assert shop.sku("A")["stock"] == 10
    undo(newer)
    assert shop.sku("A")["stock"] == 3


def test_a_count_that_agreed_when_planned_does_not_wipe_a_sale_since(shop):
    draft = shop.upload("sku,stock\nA,10\n", confirmed=False)
    move(shop, "A", -1)
    draft.confirm()
    assert shop.sku("A")["stock"] == 9
