"""The rows of one product make one change, and a bad one fails alone."""

from shelfgate.infra.db import tables
from shelfgate.pipeline.stages import BATCH

HEAD = "Handle,Title,Published,Option1 Name,Option1 Value,Variant SKU,Variant Price,Image Src\n"
PICTURE = "https://cdn.example.com/{}.jpg".format


def tee(first="10", second="11"):
    return HEAD + (
        f"tee,Tee,true,Size,S,T-S,{first},{PICTURE(1)}\ntee,,,,M,T-M,{second},{PICTURE(2)}\ntee,,,,,,,{PICTURE(3)}\n"
    )


def test_variant_rows_and_image_rows_make_one_product(shop):
    task = shop.upload(tee())
    assert (task.counts, len(task.changes)) == ({"published": 3}, 1)
    assert [(line["options"], line["images"]) for line in shop.lines()] == [
        ({"Size": size}, [PICTURE(1), PICTURE(2), PICTURE(3)]) for size in "SM"
    ]


def test_a_bad_first_variant_fails_alone_though_it_carries_the_title(shop):
    assert shop.upload(tee(first="0")).errors == [(2, "PRICE_TOO_LOW")]
    assert [(line["sku"], line["title"]) for line in shop.lines()] == [("T-M", "Tee")]
    assert shop.upload(tee(first="0")).counts == {"unchanged": 2, "failed": 1}


def test_the_rest_fail_as_parent_failed_when_no_sku_is_left(shop):
    task = shop.upload(tee(first="0", second=""))
    assert task.errors == [(2, "PRICE_TOO_LOW"), (3, "PRICE_MISSING"), (4, "PARENT_FAILED")]
    assert task.problems()[2][1].params == {"row": 2}
    assert (task.status, shop.lines()) == ("FAILED", [])


def test_a_product_without_a_title_fails_whole(shop):
    task = shop.upload("product,sku,title,option:Size,price\ntee,T-S,,S,5\ntee,T-M,,M,5\nmug,M1,Mug,,5\n")
    assert task.errors == [(2, "TITLE_MISSING"), (3, "PARENT_FAILED")]
    assert [line["sku"] for line in shop.lines()] == ["M1"]


def test_a_failed_row_changes_nothing_of_a_live_product(shop):
    shop.upload(tee())
    task = shop.upload(tee(first="call us", second="12").replace("Tee", "Renamed"))
    assert task.counts == {"published": 1, "unchanged": 1, "failed": 1}
    assert [(line["title"], line["price"], len(line["images"])) for line in shop.lines()] == [
        ("Tee", "10.00", 3),
        ("Tee", "12.00", 3),
    ]


def test_handle_and_options_identify_a_variant_whose_code_repeats_or_changes(shop):
    shop.upload(tee().replace("T-M", "T-S"))
    ids = [line["sku_id"] for line in shop.lines()]
    shop.upload(tee(second="12").replace("T-M", "NEW"))
    assert [(line["sku_id"], line["sku"], line["price"]) for line in shop.lines()] == [
        (ids[0], "T-S", "10.00"),
        (ids[1], "NEW", "12.00"),
    ]


def test_rows_that_disagree_on_a_product_field_are_reported_and_stable(shop):
    sheet = "product,sku,title,option:Size,price\ntee,T-S,Tee,S,5\ntee,T-M,Shirt,M,5\n"
    assert (3, "PRODUCT_FIELD_DIFFERS") in shop.upload(sheet).warnings
    assert shop.upload(sheet).counts == {"unchanged": 2}
    assert shop.sku("T-M")["title"] == "Tee"


def test_rows_of_a_product_that_are_batches_apart_still_make_one_version(shop):
    filler = "".join(f"p{n},P{n},Thing,,5\n" for n in range(BATCH + 20))
    task = shop.upload(f"product,sku,title,option:Size,price\ntee,T-S,Tee,S,5\n{filler}tee,T-M,,M,6\n")
    assert task.counts == {"published": BATCH + 22}
    assert (shop.live("tee").version, len(shop.live("tee").product.skus)) == (1, 2)


def test_too_many_variants_fail_that_product_only(shop):
    variants = "".join(f"tee,T{n},Tee,{n},5\n" for n in range(2049))
    task = shop.upload(f"product,sku,title,option:Size,price\n{variants}mug,M1,Mug,,5\n")
    assert task.counts == {"published": 1, "failed": 2049}
    assert task.errors[0] == (2, "TOO_MANY_VARIANTS")


def test_values_too_long_for_their_column_fail_their_row_only(shop):
    long = "x" * 1001
    task = shop.upload(f"sku,title,brand,price\n{long},A,,5\nB,{long},,5\nC,C,{long},5\nD,D,,5\n")
    assert task.errors == [(row, "VALUE_TOO_LONG") for row in (2, 3, 4)]
    assert shop.count(tables.sku) == 1
