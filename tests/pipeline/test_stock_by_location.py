"""Sheets that give a SKU's stock location by location."""

import pytest

from shelfgate.stock import queries as stock_queries
from tests.formats.support import look
from tests.support.history import undo
from tests.support.stock import Stock

CAPS = "product,sku,title,option:Size,price,stock\ncap,S,Cap,S,10,1\ncap,M,Cap,M,10,1\n"
SHOPIFY = "Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,"
SHEETS = {
    "plain": "SKU,Warehouse,Qty\nS,Quay,4\nM,Quay,0\nS,Hill,4\nM,Hill,3\n",
    "available": "Item code,Location,On hand,Available\nS,Quay,9,5\nS,Hill,3,3\nM,Hill,7,3\n",
    "reserved": "SKU,Store,Bin,Stock,Reserved\nS,Quay,a,6,2\nS,Quay,b,4,\nM,Quay,a,3,0\n",
    "numbered": "sku,store_id,Warehouse location,qty\nS,1,A,4\nS,1,B,2\nS,2,A,2\nM,2,A,3\n",
    "german": "Artikelnummer;Lager;Menge\nS;Kai;5\nS;Berg;3\nM;Kai;3\n",
    "with prices": "sku,price,location,stock\nS,10,Quay,4\nS,,Hill,4\nM,10,Quay,3\nM,10,Hill,sold out\n",
    "magento": "source_code,sku,status,quantity\nquay,S,1,8\nhill,S,0,5\nquay,M,0,0\nhill,M,1,3.0000\n",
    "shopify": SHOPIFY + "Location,Committed (not editable),Available (not editable),On hand (current),On hand (new)\n"
    "cap,Old,Size,S,S,,,Quay,1,2,3,7\ncap,Old,Size,S,S,,,Hill,0,2,2,\n"
    "cap,Old,Size,M,,,,Quay,2,3,5,\ncap,Old,Size,M,,,,Hill,not stocked,not stocked,not stocked,\n",
    "shopify columns": SHOPIFY + "Quay,Hill\ncap,Old,Size,S,S,,,5,3\ncap,Old,Size,M,M,,,not stocked,3\n",
}


def counts(shop):
    return [line["stock"] for line in shop.lines()]


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("sheet", SHEETS)
def test_what_can_be_sold_at_each_location_adds_up(shop, sheet):
    shop.upload(CAPS)
    task = shop.upload(SHEETS[sheet])
    assert (list(task.counts), task.warnings, counts(shop)) == (["published"], [], [8, 3])
    assert {(line["status"], line["version"]) for line in shop.lines()} == {("online", 1)}
    assert list(shop.upload(SHEETS[sheet]).counts) == ["unchanged"]


def test_a_new_sku_may_be_listed_by_location(shop):
    assert shop.upload("sku,title,price,location,stock\nA,Mug,5,Quay,2\nA,Mug,5,Hill,2\n").counts == {"published": 2}
    assert counts(shop) == [4]


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("rows", "errors"),
    [
        ("S,Quay,4,\nS,Hill,lots,\n", ["LOCATION_FAILED", "STOCK_INVALID"]),
        ("S,Quay,4,\nS,quay,5,\nS,Hill,1,\n", ["DUPLICATE_KEY", "DUPLICATE_KEY", "LOCATION_FAILED"]),
        ("S,Quay,4,10\nS,Hill,4,11\n", ["DUPLICATE_KEY", "DUPLICATE_KEY"]),
    ],
)
def test_a_part_of_a_skus_locations_is_never_its_stock(shop, rows, errors):
    shop.upload(CAPS)
    task = shop.upload("sku,location,stock,price\n" + rows + "M,Quay,2,\n")
    assert ([code for _, code in task.errors], counts(shop)) == (errors, [1, 2])


@pytest.mark.only("sqlite")
def test_equal_counts_are_no_repeat_if_an_unread_column_tells_them_apart(shop):
    shop.upload(CAPS)
    task = shop.upload("sku,Van,stock\nS,Blue,4\nS,Red,4\nM,Red,2\nM,Red,2\n")
    assert (task.errors, counts(shop)) == ([(2, "DUPLICATE_KEY"), (3, "DUPLICATE_KEY")], [1, 2])


@pytest.mark.parametrize(("header", "cell"), [("Show in store", "no"), ("Store price", "4.50"), ("Shop notes", "new")])
def test_a_header_that_only_mentions_a_store_is_no_location(header, cell):
    columns = look(f"sku,title,price,stock,{header}\nA,Mug,5,1,{cell}\nB,Cup,5,1,{cell}\n").columns
    assert columns[-1].fields == ()


def test_a_sku_that_is_kept_by_store_takes_each_count_and_an_undo_takes_them_back(shop):
    def by_store():
        with shop.site.db.read() as conn:
            return {code: one.on_hand for code, one in stock_queries.by_store(conn, shop.sku("S")["sku_id"]).items()}

    shop.upload(CAPS)
    Stock(shop).keep_by_store("S", "QUAY", "HILL", "PORT")
    first = shop.upload("sku,location,stock\nS,Quay,4\nS,Hill,2\nS,Port,1\nS,Moon,9\nM,Quay,2\nM,Moon,2\n")
    assert (first.errors, by_store(), counts(shop)) == (
        [(5, "STORE_UNKNOWN")],
        {"HILL": 2, "PORT": 1, "QUAY": 4},
        [7, 4],
    )
    moved = "sku,location,stock\nS,Quay,0\nS,Hill,6\n"
    task = shop.upload(moved)
    assert (task.counts, by_store()) == ({"published": 2}, {"HILL": 6, "PORT": 1, "QUAY": 0})
    assert undo(task).warnings == []
    assert by_store() == {"HILL": 2, "PORT": 1, "QUAY": 4}
    assert shop.upload("sku,location,stock\nS,Quay,4\n").counts == {"unchanged": 1}


@pytest.mark.parametrize("some", ["SKU,Warehouse,Qty\nS,quay,6\n", SHOPIFY + "Quay\ncap,Old,Size,S,S,,,6\n"])
def test_a_file_that_lacks_a_location_of_the_last_one_asks(shop, some):
    shop.upload(CAPS)
    shop.upload(SHEETS["plain"])
    (question,) = shop.upload(some).row.refusal["questions"]
    assert (question["problem"]["params"], counts(shop)) == ({"names": "Hill"}, [8, 3])
    shop.upload(some, mapping=[question["answers"][0][0].split("=")])
    assert (counts(shop), list(shop.upload(some).counts)) == ([6, 3], ["unchanged"])
