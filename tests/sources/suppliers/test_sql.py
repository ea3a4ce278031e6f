"""The SQL connector on a shop's own tables."""

import json
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from shelfgate.sources.suppliers.connectors import FetchRequest
from shelfgate.sources.suppliers.connectors.sql import SqlConnector
from shelfgate.sources.suppliers.setup import shop_tables
from tests.support.servers import MysqlDatabase
from tests.support.suppliers import Supplier

_STAMP = "updated_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)"
_TABLES = (
    f"""CREATE TABLE pms_sku (sku_id BIGINT UNSIGNED PRIMARY KEY, spu_id BIGINT NOT NULL DEFAULT 1,
        title VARCHAR(255) NOT NULL, brand_id BIGINT, gtin13 CHAR(13), mpn VARCHAR(64), main_image VARCHAR(512),
        description MEDIUMTEXT, status TINYINT NOT NULL DEFAULT 1, {_STAMP}, KEY (updated_at, sku_id))""",
    f"""CREATE TABLE pms_price (sku_id BIGINT UNSIGNED PRIMARY KEY, sale_price DECIMAL(12,2) NOT NULL,
        currency CHAR(3) NOT NULL DEFAULT 'CNY', price_valid_to DATE, stock_qty INT NOT NULL DEFAULT 0, {_STAMP},
        KEY (updated_at))""",
)


class Source:
    def __init__(self, url):
        self.url, self.engine = url, sa.create_engine(url, poolclass=sa.NullPool)

    def run(self, *statements):
        with self.engine.begin() as conn:
            for statement in statements:
                conn.exec_driver_sql(statement)

    def fill(self, count, at="2020-01-01 08:00:00"):
        numbers = range(1, count + 1)
        skus = ",".join(f"({n}, '商品 {n}', '{at}')" for n in numbers)
        prices = ",".join(f"({n}, 19.90, '{at}')" for n in numbers)
        self.run(
            f"INSERT INTO pms_sku (sku_id, title, updated_at) VALUES {skus}",
            f"INSERT INTO pms_price (sku_id, sale_price, updated_at) VALUES {prices}",
        )


@pytest.fixture
def source(tmp_path):
    database = MysqlDatabase(tmp_path, "source", migrate=False)
    made = Source(database.url)
    made.run(*_TABLES)
    yield made
    database.drop()


def read(url, since=None, **settings):
    """Each page on a connection of its own, from a cursor that has been stored, as after a crash."""
    setup, cursor, pages = shop_tables().model_copy(update=settings), {}, []
    while cursor is not None:
        with closing(SqlConnector(setup, url)) as tables:
            pages.append(tables.fetch(FetchRequest(since), json.loads(json.dumps(cursor))))
        cursor = pages[-1].following
    return [record for page in pages for record in json.loads(page.body)], pages[0].watermark


def test_no_row_is_lost_when_12000_share_one_timestamp(source):
    source.fill(12_000)
    source.run("UPDATE pms_price SET sale_price = 21")
    records, _watermark = read(source.url, "2020-01-02 00:00:00")
    assert [record["sku_id"] for record in records] == list(range(1, 12_001))
    ((price, _at),) = {(record["pms_price"]["sale_price"], record["pms_price"]["updated_at"]) for record in records}
    assert price == "21.00"


@pytest.mark.only("mysql")
def test_a_price_alone_and_a_late_commit_are_found_and_a_full_run_catches_the_rest(shop, source):
    source.fill(7)
    supplier = Supplier(shop, shop_tables().model_copy(update={"page_size": 3}), source.url)
    assert supplier.changes().counts == {"published": 7}

    with source.engine.begin() as slow:
        slow.exec_driver_sql(
            "UPDATE pms_sku SET title = 'Late', updated_at = NOW() - INTERVAL 4 MINUTE WHERE sku_id = 1"
        )
        source.run("UPDATE pms_price SET sale_price = 21 WHERE sku_id = 2")
        assert (supplier.changes().counts, shop.sku("2")["price"]) == ({"published": 1}, "21.00")
    run = supplier.changes()
    assert (run.row.record_count, run.counts, shop.sku("1")["title"]) == (2, {"published": 1}, "Late")

    # A row that is dated in the future must not carry the watermark past the changes that are still to come.
    source.run("UPDATE pms_price SET stock_qty = 9, updated_at = '2999-01-01' WHERE sku_id = 3")
    supplier.changes()
    source.run(
        "UPDATE pms_price SET stock_qty = 4 WHERE sku_id = 4",
        "UPDATE pms_sku SET title = 'Too late', updated_at = NOW() - INTERVAL 1 HOUR WHERE sku_id = 5",
        "DELETE FROM pms_sku WHERE sku_id = 6",
    )
    assert (supplier.changes().counts, shop.sku("4")["stock"]) == ({"published": 1}, 4)
    assert supplier.full().counts == {"published": 2}
    assert (shop.sku("5")["title"], shop.sku("6")["status"]) == ("Too late", "offline")

    source.run(f"CREATE TABLE pms_brand (id BIGINT PRIMARY KEY, name TEXT, {_STAMP})")
    source.run("UPDATE pms_sku SET brand_id = 1, updated_at = updated_at WHERE sku_id = 7")
    source.run("INSERT INTO pms_brand (id, name) VALUES (1, 'Oka')")
    assert (supplier.changes().counts["published"], shop.sku("7")["brand"]) == (1, "Oka")
    assert supplier.refresh("7x").outcome == ("DONE", "SUPPLIER_PRODUCT_UNKNOWN")

    source.run("DROP TABLE pms_price")
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_TABLE_MISSING")


@pytest.mark.only("sqlite")
def test_a_wrong_password_is_reported_without_itself(shop, source):
    url = sa.make_url(source.url).set(username="nobody", password="hunter2hunter2")
    supplier = Supplier(shop, shop_tables(), url.render_as_string(hide_password=False))
    run = supplier.full()
    assert run.outcome == ("FAILED", "SUPPLIER_REFUSES")
    assert not any(word in str([run.row, supplier.row]) for word in ("hunter2", "nobody"))


_SQLITE = """
CREATE TABLE pms_sku (sku_id INTEGER PRIMARY KEY, spu_id, title, brand_id, gtin13, mpn, main_image, description,
                      status, updated_at DATETIME);
CREATE TABLE pms_price (sku_id INTEGER PRIMARY KEY, sale_price DECIMAL(12,2), currency, price_valid_to DATE,
                        stock_qty, updated_at DATETIME);
"""


@pytest.mark.parametrize(
    ("early", "late", "latest"),
    [
        ("2020-01-01 07:00:00", "2020-01-01 08:00:00.000", "2020-01-01 08:05:00.000"),
        ("2019-12-31T07:00:00Z", "2020-01-01T08:00:00Z", "2020-01-01T08:05:00Z"),
        (1577862000, 1577865600, 1577865900),
    ],
)
def test_sqlite_may_spell_its_times_in_any_usual_way(tmp_path, early, late, latest):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db, db:
        db.executescript(_SQLITE)
        db.executemany("INSERT INTO pms_sku (sku_id, updated_at) VALUES (?, ?)", enumerate([early, late, late, latest]))
        db.execute("INSERT INTO pms_price (sku_id, updated_at) SELECT sku_id, ? FROM pms_sku", [early])
    url = f"sqlite:///{tmp_path}/shop.db"
    assert [record["sku_id"] for record in read(url, read(url)[1], page_size=1)[0]] == [1, 2, 3]


@pytest.mark.only("sqlite")
def test_the_commands_give_a_shop_its_json_ld(shop, commands, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(
            f"""{_SQLITE}
            CREATE TABLE pms_brand (brand_id INTEGER PRIMARY KEY, brand_name);
            INSERT INTO pms_brand VALUES (5, 'Oka');
            INSERT INTO pms_sku SELECT column1, 1, '茶壶 ' || column1, 5, '4006381333931', NULL,
                'https://cdn.example.com/a.jpg', '<p>Tea</p>', column1, datetime() FROM (VALUES (1), (2), (3));
            UPDATE pms_sku SET sku_id = 7001 WHERE sku_id = 3;
            INSERT INTO pms_price SELECT sku_id, 1299.5, 'cny', '2999-01-31', 3, datetime() FROM pms_sku;
            INSERT INTO pms_sku (sku_id, title, status, updated_at) VALUES (4, 'No price', 1, datetime());"""
        )
    commands.env["SHELFGATE_SITE_URL"] = "https://shop.example.com"
    assert (
        commands.run("supplier", "add", "own", "--merchant", "acme", "--sql-url", "sqlite:///shop.db").returncode == 0
    )
    done = commands.run("supplier", "sync", "own", "--json")
    told = json.loads(done.stdout)
    assert (done.returncode, told["total"], told["published"], told["failed"]) == (3, 4, 3, 1)
    assert [line["status"] for line in shop.lines()] == ["online", "offline", "preorder"]
    assert commands.run("jsonld", "build").returncode == 0
    sold, announced = map(json.loads, commands.run("jsonld", "dump").stdout.splitlines())
    assert (sold["name"], sold["brand"]["name"], sold["gtin13"]) == ("茶壶 1", "Oka", "4006381333931")
    offer = {"price": "1299.50", "priceCurrency": "CNY", "priceValidUntil": "2999-01-31"}
    assert offer.items() <= sold["offers"].items()
    assert announced["offers"]["availability"] == "https://schema.org/PreOrder"
    assert announced["url"].endswith("/p/7001.html"), "the shop's own page, not that of Shelfgate's id"
