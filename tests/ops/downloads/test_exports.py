"""An export that comes back applies only what was edited."""

import itertools
import os

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from shelfgate.model.money import decimal_text
from tests.support.sheets import edited, read_csv, write_csv
from tests.support.shop import COLLEAGUE, Shop

CATALOG = (
    "product,sku,title,brand,option:Size,price,stock\n"
    "shirt,A1,Shirt,Oka,M,10,4\nshirt,A2,Shirt,Oka,L,11,5\n,00731,=Best,@home,,5,\n"
)
formats = pytest.mark.parametrize("file_format", ["csv", "xlsx"])


@pytest.fixture(autouse=True)
def catalog(shop):
    shop.upload(CATALOG)


@formats
def test_an_untouched_export_changes_nothing_however_old(shop, file_format):
    export = shop.export(file_format)
    shop.upload("sku,title,price,stock,status\nA1,Linen shirt,9,1,offline\n", by=COLLEAGUE)
    after = shop.lines()
    assert shop.upload(export).counts == {"unchanged": 3}
    assert shop.lines() == after
    assert (shop.sku("00731")["title"], shop.sku("00731")["brand"]) == ("=Best", "@home")


@formats
def test_only_the_edited_cells_apply(shop, file_format):
    export = edited(shop.export(file_format), 2, price=12, brand="Aoi")
    shop.upload("sku,title,stock\nA2,Linen shirt,1\n", by=COLLEAGUE)
    assert shop.upload(export).counts == {"published": 1, "unchanged": 2}
    assert [shop.sku("A2")[name] for name in ("price", "brand", "title", "stock")] == ["12.00", "Aoi", "Linen shirt", 1]
    assert shop.upload(export).counts == {"unchanged": 3}


@pytest.mark.parametrize("field", ["price", "stock"])
def test_a_cell_that_both_changed_is_a_conflict_of_that_row_alone(shop, field):
    export = edited(edited(shop.export("csv"), 1, **{field: 11}), 2, price=12)
    shop.upload(f"sku,{field}\nA1,9\n", by=COLLEAGUE)
    task = shop.upload(export)
    assert [(row, p.code.name, p.field, p.params["live"]) for row, p in task.problems()] == [
        (3, "VERSION_CONFLICT", field, "9")
    ]
    assert (float(shop.sku("A1")[field]), shop.sku("A2")["price"]) == (9, "12.00")


def test_an_edited_code_renames_and_a_copied_row_adds(shop):
    ids = [line["sku_id"] for line in shop.lines()]
    rows = read_csv(edited(shop.export("csv"), 1, sku="B1"))
    shop.upload(write_csv([*rows, rows[2] | {"sku": "A3", "option:Size": "XL"}]))
    assert [line["sku"] for line in shop.lines()] == ["00731", "B1", "A2", "A3"]
    assert [line["sku_id"] for line in shop.lines()][:3] == ids


def test_zeros_that_a_spreadsheet_program_dropped_make_no_new_product(shop):
    assert shop.upload(edited(shop.export("csv"), 0, product="731", sku="731", price=5.5)).counts["published"] == 1
    assert (len(shop.lines()), shop.sku("00731")["price"]) == (3, "5.50")


@formats
def test_an_export_can_found_another_merchants_catalog(shop, file_format):
    other = Shop(shop.site, "other")
    other.upload(shop.export(file_format))
    assert [line | {"sku_id": 0} for line in other.lines()] == [line | {"sku_id": 0} for line in shop.lines()]


text = st.text(st.characters(exclude_categories=["Cs"]), max_size=12) | st.sampled_from(
    ["=1+1", "'a", "-", "007", "1,5"]
)
amount = st.decimals("0.0001", "99999", places=4).map(decimal_text)
variant = st.fixed_dictionaries(
    {
        "sku": text,
        "option:Size": text,
        "price": amount,
        "compare_at_price": st.just("") | amount,
        "sale_price": st.just("") | amount,
        "sale_until": st.sampled_from(["", "2031-04-03", "2031-04-03T10:30:00+02:00"]),
        "stock": st.sampled_from(["", "0", "-3", "1200"]),
        "status": st.sampled_from(["", "online", "offline", "preorder"]),
        "gtin": st.sampled_from(["", "4006381333931", "030955168517", "123"]),
        "mpn": text,
    }
)
product = st.tuples(
    st.fixed_dictionaries({"title": text.map("T{}".format), "description": text, "brand": text, "material": text}),
    st.lists(variant, min_size=1, max_size=3),
)
_numbers = itertools.count()


EXAMPLES = int(os.environ.get("SHELFGATE_TEST_EXAMPLES", 20))


@pytest.mark.only("sqlite")
@formats
@settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(products=st.lists(product, min_size=1, max_size=4))
def test_any_catalog_exported_and_imported_is_unchanged(site, file_format, products):
    shop = Shop(site, f"m{next(_numbers)}")
    rows = [{"product": f"p{n}"} | fields | sku for n, (fields, skus) in enumerate(products) for sku in skus]
    shop.upload(write_csv([*rows, rows[0] | {"product": "sound", "title": "Sound"} | SOUND]), decimal=".")
    before = shop.lines()
    assert before
    assert shop.upload(shop.export(file_format)).counts == {"unchanged": len(before)}
    assert shop.lines() == before


# So that the catalog has a product even if every generated row is refused.
SOUND = dict.fromkeys(["description", "brand", "material", "option:Size", "mpn"], "") | {"sku": "SOUND"}


@pytest.mark.only("sqlite")
def test_a_json_line_is_one_line_for_every_reader(shop):
    shop.upload("sku,description\nA1,a\u2028b\u2029c\x85d\n")
    assert len(shop.export("jsonl").decode().splitlines()) == 3
    assert shop.sku("A1")["description"] == "a\u2028b\u2029c\x85d"
