from shelfgate.catalog.outbox.events import types_in
from shelfgate.infra.db import tables

MUG = "sku,title,price,stock\nA1,Mug,100,4\n"


def test_a_count_leaves_a_ledger_line_and_an_event_but_no_version(shop):
    shop.upload(MUG)
    assert shop.upload("sku,stock\nA1,-2\n").counts == {"published": 1}
    assert (shop.sku("A1")["stock"], shop.sku("A1")["version"]) == (-2, 1)
    assert [(line.operation, line.on_hand_change) for line in shop.rows(tables.stock_ledger)] == [
        ("INITIALISE", 4),
        ("COUNT", -6),
    ]
    assert "StockChanged" in types_in(shop.rows(tables.outbox_event)[-1].event_types)


def test_a_count_applies_while_the_rest_of_its_row_waits_and_not_again_afterwards(shop):
    shop.upload(MUG)
    waiting = shop.upload("sku,price,stock\nA1,50,9\n")
    assert (waiting.counts, shop.sku("A1")["stock"]) == ({"in_review": 1}, 9)
    shop.upload("sku,stock\nA1,2\n")
    waiting.approve()
    assert (shop.sku("A1")["price"], shop.sku("A1")["stock"]) == ("50.00", 2)


def test_a_count_never_replaces_a_later_one_even_if_that_changed_nothing(shop):
    shop.upload(MUG)
    earlier = shop.upload("sku,stock\nA1,9\n", confirmed=False)
    assert shop.upload("sku,stock\nA1,4\n").counts == {"unchanged": 1}
    assert (earlier.confirm().counts, earlier.warnings) == ({"unchanged": 1}, [(2, "LATER_COUNT_KEPT")])
    assert shop.sku("A1")["stock"] == 4


def test_counting_can_stop_and_start_again(shop):
    shop.upload(MUG)
    shop.upload("sku,stock\nA1,[clear]\n")
    assert (shop.sku("A1")["stock"], shop.sku("A1")["available"]) == (None, None)
    shop.upload("sku,stock\nA1,0\n")
    assert (shop.sku("A1")["stock"], shop.sku("A1")["availability"]) == (0, "out_of_stock")
