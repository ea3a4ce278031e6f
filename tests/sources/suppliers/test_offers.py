"""What a supplier's source has ended, or lets expire, does not stay on sale."""

import json
from datetime import timedelta
from itertools import permutations

import pytest

from shelfgate import clock
from shelfgate.sources.suppliers import push
from shelfgate.sources.suppliers.setup import shop_tables
from tests.sources.suppliers.test_sql import Source
from tests.support.servers import MysqlDatabase
from tests.support.suppliers import FLAT, Run, Supplier, record
from tests.support.websites import answering

sqlite = pytest.mark.only("sqlite")
LONG_AGO = "2020-01-01 08:00:00"
TABLES = (
    "CREATE TABLE pms_sku (sku_id BIGINT PRIMARY KEY, title TEXT, status INT DEFAULT 1, updated_at DATETIME(3))",
    """CREATE TABLE pms_price (sku_id BIGINT, sale_price DECIMAL(12,2), currency CHAR(3) DEFAULT 'EUR',
        price_valid_from DATE, price_valid_to DATE, stock_qty INT DEFAULT 5, updated_at DATETIME(3))""",
)


class PriceTables(Source):
    """A shop's tables that can have several price rows for a SKU. Days are counted from today."""

    def __init__(self, url):
        super().__init__(url)
        self.run(*TABLES)
        # The watermark, so that no other row is read again for lying in the overlap.
        self.add(99, (10, None, None), at="2020-06-01 08:00:00")

    def add(self, sku_id, *prices, at=LONG_AGO):
        self.run(f"INSERT INTO pms_sku (sku_id, title, updated_at) VALUES ({sku_id}, 'Thing {sku_id}', '{at}')")
        for price in prices:
            self.price(sku_id, *price)

    def price(self, sku_id, amount, first, last, at=LONG_AGO):
        days = ", ".join("NULL" if n is None else f"'{day(n)}'" for n in (first, last))
        columns = "sku_id, sale_price, price_valid_from, price_valid_to, updated_at"
        self.run(f"INSERT INTO pms_price ({columns}) VALUES ({sku_id}, {amount}, {days}, '{at}')")


def day(days):
    return (clock.now() + timedelta(days=days)).date().isoformat()


@pytest.fixture
def tables(database, tmp_path):
    if database == "sqlite":
        yield PriceTables(f"sqlite:///{tmp_path}/shop.db")
        return
    made = MysqlDatabase(tmp_path, "source", migrate=False)
    yield PriceTables(made.url)
    made.drop()


def offers(shop):
    return {line["sku"]: line["price"] for line in shop.lines() if line["status"] != "offline" and line["sku"] != "99"}


@sqlite
def test_the_price_row_that_is_valid_now_wins_in_any_order_and_by_the_clock(shop, tables, travel):
    expired, running, coming = (5, None, -1, "2020-03-01 08:00:00"), (9, None, 0), (11, 3, None)
    for sku_id, rows in enumerate(permutations([expired, running, (10, None, None)]), 1):
        tables.add(sku_id, *rows)
    tables.add(7, (10, None, 0), coming)
    supplier = Supplier(shop, shop_tables().model_copy(update={"page_size": 2}), tables.url)
    supplier.full()
    assert offers(shop) == dict.fromkeys("123456", "9.00") | {"7": "10.00"}

    travel(days=1)
    run = supplier.changes()
    assert (run.row.kind, offers(shop)) == ("INCREMENTAL", dict.fromkeys("123456", "10.00"))
    assert ([code for _row, code in run.task.warnings], shop.sku("1")["price_valid_until"]) == (
        ["NO_VALID_PRICE"],
        None,
    )
    travel(days=2)
    supplier.changes()
    assert offers(shop)["7"] == "11.00"


def test_a_sku_whose_price_row_is_deleted_is_off_sale_until_it_has_one(shop, tables):
    for sku_id in (1, 2, 3):
        tables.add(sku_id, (10, None, None))
    without_status = tuple(line for line in shop_tables().mapping if line[0] != "status")
    supplier = Supplier(shop, shop_tables().model_copy(update={"mapping": without_status, "page_size": 1}), tables.url)
    supplier.full()

    tables.run("DELETE FROM pms_price WHERE sku_id IN (1, 3)")
    assert (supplier.changes().counts, offers(shop)) == ({"published": 2}, {"2": "10.00"})
    assert supplier.changes().row.record_count == 1, "those known to have no price are not fetched each time"
    tables.price(1, 11, None, None, at="2020-07-01 08:00:00")
    supplier.changes()
    assert offers(shop) == {"1": "11.00", "2": "10.00"}


@sqlite
def test_of_open_ended_prices_the_latest_wins_and_a_tie_is_not_guessed(shop, tables):
    tables.add(1, (12, None, None, "2020-02-01 08:00:00"), (10, None, None))
    tables.add(2, (10, None, None), (12, None, None))
    tables.add(3, (10, None, None), (10, None, None))
    tables.add(4, (10, None, -1))
    run = Supplier(shop, shop_tables(), tables.url).full()
    assert offers(shop) == {"1": "12.00", "3": "10.00"}
    assert run.task.errors == [(2, "PRICE_INVALID"), (4, "PRICE_MISSING")]
    assert "10 or 12" in run.task.problems()[0][1].message


@sqlite
def test_a_fetched_record_states_the_whole_offer_and_a_pushed_one_what_has_changed(shop, server):
    def on_sale():
        return [record(n, sale=9, was=12) for n in (1, 2, 3, 4)]

    def prices():
        return [(line["price"], line["compare_at_price"]) for line in shop.lines()]

    server.records = on_sale()
    supplier = Supplier(shop, server.setup(mapping=(*FLAT, ("sale_price", "sale"), ("compare_at_price", "was"))))
    supplier.full()
    body = json.dumps({"data": record(1)}).encode()
    Run(supplier, push.receive(shop.site, supplier.row, "event", body)[0]).finish()
    assert prices() == [("9.00", "10.00")] * 4

    server.records = [
        record(1),
        record(2, sale=None, was=12),
        record(3, sale=0, was=0),
        {"id": "S4", "name": "Thing 4"},
    ]
    supplier.full()
    assert prices() == [("10.00", None), ("10.00", "12.00"), ("10.00", None), ("9.00", "10.00")]


@sqlite
def test_a_fetched_null_price_takes_a_sku_off_sale_and_a_push_without_one_does_not_return_it(shop, server):
    server.records = [record(1), record(2)]
    supplier = Supplier(shop, server.setup(mapping=(*(line for line in FLAT[1:]), ("status", "state"))))
    supplier.full()
    server.records[0] = record(1, None, state="online")
    supplier.full()
    for number, (data, codes) in enumerate((({"id": "S1", "state": "online"}, {"S2"}), (record(1), {"S1", "S2"}))):
        body = json.dumps({"data": data}).encode()
        Run(supplier, push.receive(shop.site, supplier.row, str(number), body)[0]).finish()
        assert supplier.on_sale() == codes


@sqlite
def test_a_platforms_feed_ends_its_sale_and_lets_its_item_expire(shop, server, travel):
    supplier = Supplier(shop, {"connector": "feed", "address": f"{server.url}/feed", "per_minute": 60_000})
    header = "id\ttitle\tlink\timage_link\tavailability\tprice\tsale_price\texpiration_date\n"
    row = f"A\tMug\thttps://shop.example/a\thttps://shop.example/a.jpg\tin_stock\t10.00 EUR\t{{}}\t{day(1)}\n"
    for sale, price in (("9.00 EUR", "9.00"), ("", "10.00")):
        server.app = answering(header + row.format(sale))
        assert (supplier.full().task.row.dialect, offers(shop)) == ("google", {"A": price})
    travel(days=3)
    supplier.full()
    assert offers(shop) == {}


def test_deleting_the_price_row_in_force_is_seen_by_the_next_incremental_run(shop, tables):
    for sku_id in (1, 2, 3):
        tables.add(sku_id, (10, None, None), (9, None, 30))
    supplier = Supplier(shop, shop_tables().model_copy(update={"page_size": 2}), tables.url)
    supplier.full()
    tables.run("DELETE FROM pms_price WHERE sku_id = 3 AND sale_price = 9")
    run = supplier.changes()
    assert (run.row.kind, run.counts) == ("INCREMENTAL", {"published": 1})
    assert offers(shop) == {"1": "9.00", "2": "9.00", "3": "10.00"}
    assert supplier.changes().row.record_count == 1, "only the row at the watermark is read again"


@sqlite
def test_a_sku_that_is_withdrawn_with_a_price_of_zero_goes_offline_and_comes_back(shop, tables):
    tables.add(1, (10, None, None))
    tables.add(2, (10, None, None))
    supplier = Supplier(shop, shop_tables(), tables.url)
    supplier.full()
    tables.run("UPDATE pms_sku SET status = 2 WHERE sku_id = 1", "UPDATE pms_price SET sale_price = 0 WHERE sku_id < 3")
    run = supplier.full()
    assert (offers(shop), [code for _, code in run.task.errors]) == ({"2": "10.00"}, ["PRICE_TOO_LOW"])
    tables.run("UPDATE pms_sku SET status = 1", "UPDATE pms_price SET sale_price = 10")
    supplier.full()
    assert offers(shop) == {"1": "10.00", "2": "10.00"}
