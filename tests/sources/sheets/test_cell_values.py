"""Single values on their way from a file or an edit to the catalog."""

import pytest

from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.validation import document

A, B = "https://img.example.org/a.jpg", "https://img.example.org/b.jpg"
pytestmark = pytest.mark.only("sqlite")


def test_only_money_in_use_prices_a_new_product(shop):
    codes = ["FRF", "XXX", "XAU", "LTL", "CNH", "XTS", "XCG", "KWD"]
    task = shop.upload("sku,title,price,currency\n" + "".join(f"{code}1,Mug,10,{code}\n" for code in codes))
    assert task.errors == [(row, "CURRENCY_NOT_IN_USE") for row in range(2, 8)]
    assert shop.upload("sku,title,price\nM,Mug,10 FRF\n").errors == [(2, "CURRENCY_NOT_IN_USE")]
    edit = Edit("N", None, Patch({"title": "Mug"}, {-1: {"code": "N", "price": "10", "currency": "FRF"}}))
    assert [code for _, code in shop.edit(edit).errors] == ["CURRENCY_NOT_IN_USE"]
    assert [line["currency"] for line in shop.lines()] == ["KWD", "XCG"]


def test_a_product_stored_in_a_former_currency_is_exported_and_edited(shop, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(document, "current_currencies", lambda: {"LTL"})
        shop.upload("product,sku,title,price,currency,option:Size\nmug,S,Mug,10,LTL,S\n")
    assert shop.upload(shop.export("xlsx")).counts == {"unchanged": 1}
    assert shop.upload("product,sku,price,option:Size\nmug,S,11,S\nmug,M,12,M\n").counts == {"published": 2}
    assert [(line["price"], line["currency"]) for line in shop.lines()] == [("11.00", "LTL"), ("12.00", "LTL")]


@pytest.mark.parametrize(
    "sheet",
    [
        "sku,price,images\nS,11,new.jpg\n",
        f"sku,price,images\nS,11,{B}|C:\\photos\\new.jpg\n",
        "sku,price,variant_image\nS,11,see folder\n",
        f"Handle,Title,Variant SKU,Variant Price,Image Src\nmug,Mug,S,11,{B}\nmug,,,,new.jpg\n",
    ],
)
def test_a_file_name_replaces_no_working_picture(shop, sheet):
    shop.upload(f"product,sku,title,price,images\nmug,S,Mug,10,{A}\n")
    task = shop.upload(sheet)
    assert (shop.sku("S")["price"], shop.sku("S")["images"]) == ("11.00", [A])
    assert [code for _, code in task.warnings] == ["PICTURES_KEPT"]
