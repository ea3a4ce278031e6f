"""A supplier's stock figure is counted once: not again while it stays the same, and not never."""

import json

import pytest

from shelfgate.history import undo_requests
from shelfgate.sources.suppliers import push
from tests.support.shop import OPERATOR, Task
from tests.support.stock import Stock
from tests.support.suppliers import FLAT, Run, Supplier, record
from tests.support.websites import answering

sqlite = pytest.mark.only("sqlite")


@pytest.fixture
def supplier(shop, server):
    """It has stated 10 of each of six SKUs, and 4 of S1 have been sold since."""
    server.records, server.size = [record(n, left=10) for n in range(1, 7)], 100
    made = Supplier(shop, server.setup(mapping=(*FLAT, ("stock", "left"))))
    made.full()
    sell(shop, "S1", 4)
    return made


def sell(shop, code, quantity):
    Stock(shop).send("consume", code, quantity, direct="true")


def test_an_unchanged_figure_brings_no_sold_goods_back_by_any_kind_of_run(shop, server, supplier):
    def pushed(data):
        body = json.dumps({"data": data}).encode()
        return Run(supplier, push.receive(shop.site, supplier.row, str(len(supplier.runs)), body)[0]).finish()

    server.records[0] = first = record(1, 11, left=10, name="Thing 1, new")
    assert supplier.full().counts == {"published": 1}
    assert supplier.full(OPERATOR).replay().counts == {"unchanged": 6}
    supplier.refresh("S1")
    pushed({"id": "S1", "price": {"amount": 12}})
    pushed({"id": "S1", "left": 10})
    del server.records[0]
    supplier.full()
    server.records.insert(0, first)
    supplier.full()
    assert [shop.sku("S1")[name] for name in ("title", "stock", "status")] == ["Thing 1, new", 6, "online"]

    for figure in (6, 10):  # the first agrees with the balance, and is a count all the same
        first["left"] = figure
        supplier.full()
        sell(shop, "S1", 1)
        supplier.full(OPERATOR)
        assert shop.sku("S1")["stock"] == figure - 1
    shop.upload("sku,stock\nS1,2\n")
    supplier.full(OPERATOR)
    assert shop.sku("S1")["stock"] == 2, "a person's count is later than the supplier's figure"


@sqlite
def test_a_figure_whose_row_failed_arrives_with_the_next_good_row(shop, server, supplier):
    server.records[0] = record(1, "ask us", left=20)
    assert (supplier.full().counts, shop.sku("S1")["stock"]) == ({"failed": 1}, 6)
    server.records[0] = record(1, left=20)
    assert (supplier.full().counts, shop.sku("S1")["stock"]) == ({"published": 1}, 20)


@sqlite
def test_a_figure_that_was_counted_is_not_counted_again_when_its_rejected_row_is(shop, server, supplier, travel):
    server.records[0] = record(1, 50, left=20)
    supplier.full().task.reject("Too dear")
    sell(shop, "S1", 5)
    travel(hours=13)
    assert (supplier.full().counts, shop.sku("S1")["stock"]) == ({"in_review": 1}, 15)


@sqlite
def test_figures_that_were_held_and_rejected_arrive_later_or_leave_no_trace(shop, server, supplier):
    def state(figure):
        server.records = [record(n, left=figure) for n in range(1, 31)]
        return supplier.full(OPERATOR).task

    def reject(task):
        assert (task.counts, shop.sku("S1")["stock"]) == ({"in_review": 30}, 6)
        for item_no in range(30):
            task.reject("A fault of theirs", item_no)

    state(10)
    reject(state(0))
    state(10)
    assert shop.sku("S1")["stock"] == 6
    waiting = state(0)
    state(10)
    assert (waiting.counts, shop.sku("S1")["stock"]) == ({"unchanged": 30}, 6)
    reject(state(0))
    state(0).approve()
    assert shop.sku("S1")["stock"] == 0


@sqlite
def test_the_figure_of_a_new_sku_arrives_with_whichever_row_creates_it(shop, server):
    server.records = [record(1, left=10)]
    supplier = Supplier(shop, server.setup(mapping=(*FLAT, ("stock", "left"))), trusted=False)
    supplier.full().task.reject("Not yet")
    supplier.full(OPERATOR)
    server.records[0]["name"] = "Renamed"
    created = supplier.full().task.approve()
    assert shop.sku("S1")["stock"] == 10

    Task(shop, undo_requests.start(shop.site, OPERATOR, created.row)).finish().confirm().approve()
    assert shop.sku("S1")["stock"] is None
    supplier.full(OPERATOR)
    assert shop.sku("S1")["stock"] == 10


@sqlite
def test_each_variant_in_a_feed_has_its_own_figure_also_by_location(shop, server):
    def serve(supplier, text):
        server.app = answering(text)
        assert supplier.full(OPERATOR).task.errors == []
        return [line["stock"] for line in shop.lines()]

    setup = {"connector": "feed", "address": f"{server.url}/feed", "per_minute": 60_000}
    supplier = Supplier(shop, setup)
    header = "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price,Variant Inventory Qty\n"
    assert serve(supplier, header + "tee,Tee,Size,S,T-S,10,8\ntee,,,M,T-M,10,8\n") == [8, 8]
    sell(shop, "T-S", 3)
    assert serve(supplier, header + "tee,Tee,Size,S,T-S,10,8\ntee,,,M,T-M,10,2\n") == [5, 2]

    places = "sku,warehouse,stock\nT-S,North,4\nT-S,South,{}\nT-M,North,2\n"
    assert serve(supplier, places.format(5))[0] == 9
    sell(shop, "T-S", 3)
    assert serve(supplier, places.format(5))[0] == 6
    assert serve(supplier, places.format(7))[0] == 11
