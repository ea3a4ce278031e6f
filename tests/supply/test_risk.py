import pytest

from shelfgate.db import tables
from tests.support.shop import Shop

MUG = "sku,title,price,stock\nA1,Mug,100,4\n"


def many(price, rows=100, changed=100):
    return "sku,title,price\n" + "".join(f"S{n},Thing,{price if n < changed else 101}\n" for n in range(rows))


@pytest.mark.parametrize(
    ("sheet", "outcome"),
    [
        ("sku,price\nA1,120", "published"),
        ("sku,price\nA1,80", "published"),
        ("sku,price\nA1,120.01", "in_review"),
        ("sku,price\nA1,79.99", "in_review"),
        ("sku,sale_price\nA1,85", "published"),
        ("sku,sale_price\nA1,50", "in_review"),
        ("sku,price,sale_price\nA1,85,72", "in_review"),
        ("sku,price,currency\nA1,100,USD", "in_review"),
        ("sku,title,images\nA1,Cup,https://cdn.example.com/a.jpg", "published"),
        ("sku,stock\nA1,90000", "published"),
        ("sku,price\nA1,0", "failed"),
        ("sku,sale_price\nA1,0", "failed"),
    ],
)
def test_the_default_rules(shop, sheet, outcome):
    shop.upload(MUG)
    before = shop.lines()
    assert shop.upload(sheet).counts == {outcome: 1}
    assert (shop.lines() == before) == (outcome != "published")


def test_approving_with_the_import_is_audited_and_never_lifts_a_block(shop):
    shop.upload(MUG + "A2,Cup,100,4\n")
    task = shop.upload("sku,price\nA1,10\nA2,0\n", approve=True)
    assert (task.counts, task.errors) == ({"published": 1, "failed": 1}, [(3, "PRICE_TOO_LOW")])
    (entry,) = shop.rows(tables.audit_log, tables.audit_log.c.action == "change.approved")
    assert (entry.actor, entry.detail["own"], entry.trace_id) == ("operator", True, task.row.trace_id)


def test_new_products_of_an_untrusted_source_wait_and_create_nothing_meanwhile(site):
    shop = Shop(site, trusted=False)
    task = shop.upload("sku,title,brand,price,stock\nA1,Mug,Oka,10,4\n")
    assert (task.status, shop.lines(), shop.count(tables.brand)) == ("REVIEWING", [], 0)
    assert task.approve().counts == {"published": 1}
    assert (shop.sku("A1")["stock"], shop.count(tables.brand)) == (4, 1)


@pytest.mark.parametrize(
    ("rows", "changed", "counts"),
    [
        (100, 51, {"in_review": 100}),
        (100, 50, {"in_review": 50, "published": 50}),
        (99, 98, {"in_review": 98, "published": 1}),
    ],
)
def test_a_whole_task_waits_when_over_half_of_a_hundred_rows_trip_one_rule(shop, rows, changed, counts):
    shop.upload(many(100))
    task = shop.upload(many(10, rows, changed))
    assert task.counts == counts
    assert task.approve().counts == {"published": rows}


def test_a_column_of_zeros_holds_the_rest_of_its_task(shop):
    shop.upload(many(100))
    assert shop.upload(many(0, changed=60)).counts == {"failed": 60, "in_review": 40}
