"""Two suppliers of one merchant whose codes meet."""

import pytest

from tests.support.shop import OPERATOR
from tests.support.stock import Stock
from tests.support.suppliers import FLAT, Catalog, Supplier, record

pytestmark = pytest.mark.only("sqlite")
MAPPING = (*FLAT, ("stock", "left"))


@pytest.fixture
def first(shop, server):
    server.records = [record(1, left=10), record(2, left=10)]
    supplier = Supplier(shop, server.setup(mapping=MAPPING))
    supplier.full()
    return supplier


@pytest.fixture
def second(shop, first):
    """Its server is `second.server`. It also lists an S9, which is its own."""
    server = Catalog([record(9)])
    supplier = Supplier(shop, server.setup(mapping=MAPPING), name="second")
    supplier.server = server
    yield supplier
    server.stop()


def state(shop):
    return tuple(shop.sku("S1")[name] for name in ("title", "price", "stock", "status"))


UNTOUCHED = ("Thing 1", "10.00", 10, "online")


@pytest.mark.parametrize("theirs", [record(1, 11, name="Thing 1 b", left=0), record(1, left=3)], ids=["all", "stock"])
def test_neither_the_fields_nor_the_count_of_the_second_go_live_before_a_review(shop, second, theirs):
    second.server.records.append(theirs)
    run = second.full()
    assert (run.counts, state(shop)) == ({"published": 1, "in_review": 1}, UNTOUCHED)
    run.task.reject("Another product", item_no=1)
    assert state(shop) == UNTOUCHED

    second.full(OPERATOR).task.approve()
    assert state(shop) == (theirs["name"], f"{theirs['price']['amount']}.00", theirs["left"], "online")


def test_a_row_that_agrees_with_the_catalog_gives_no_right_to_change_it(shop, second):
    second.server.records.append(record(1, left=10))
    second.full()
    Stock(shop).send("consume", "S1", 4, direct="true")
    second.full(OPERATOR)
    assert state(shop)[2] == 6
    second.server.records[1]["left"] = 0
    assert (second.full().counts, state(shop)[2]) == ({"in_review": 1}, 6)


def test_the_second_takes_nothing_offline_that_it_never_wrote(shop, second):
    shop.upload("sku,title,price\nS5,Our own,10\n")
    second.server.records += [record(1, 11), record(5, 11), *map(record, range(10, 20))]
    second.full()
    del second.server.records[1:3]
    second.full()
    assert (state(shop), shop.sku("S5")["status"]) == (UNTOUCHED, "online")


def test_a_sku_that_both_deliver_stays_on_sale_until_neither_lists_it(shop, server, first, second):
    second.server.records.append(record(1, 11))
    second.full().task.approve()
    del second.server.records[1]
    second.full()
    first.full()
    assert state(shop) == UNTOUCHED, "the one that is left states the offer again"
    del server.records[0]
    first.full()
    assert state(shop)[3] == "offline"
