"""The shipped categories in templates, imports and exports."""

import csv
import io

import openpyxl
import pytest

from shelfgate.infra.db import tables
from shelfgate.sources.sheets import uploads
from tests.support.categories import HOTEL, add_brand
from tests.support.shop import Shop
from tests.support.stock import Stock

OFFER = {"price": 99, "images": "https://cdn.example.com/a.jpg"}
SAMPLES = {
    "GENERAL": {"material": "Oak", "weight": "120", "fulfilment_rule": "STANDARD", "refund_rule": "DAYS_30"},
    "APPAREL": {"brand": "Oka", "option:Size": "M", "material": "Linen", "audience": "unisex"},
    "HOTEL": {
        "option:Room": "Double",
        "resource_name": "Tejo Riverside",
        "city": "Lisbon",
        "address": "12 Quay Street",
        "latitude": "38.707",
        "longitude": "-9.135",
        "star_rating": "4",
        "rate_plans": r"Bed \| board\; late; 140,50; breakfast; refundable | Saver; 1.1255; 2 nights",
        "refund_rule": "FLEXIBLE",
    },
    "VOUCHER": {"face_value": "50", "valid_days": "365", "redeem_by": "2030-12-31"},
    "TOP_UP": {"carrier": "Roam", "face_value": "20", "input_schema": "msisdn; Number; phone | note; Note; optional"},
}


def filled(blank, cells):
    book = openpyxl.load_workbook(io.BytesIO(blank))
    headers = [cell.value.rstrip("*") for cell in book["Products"][1]]
    assert cells.keys() <= set(headers)
    for column, header in enumerate(headers, 1):
        book["Products"].cell(2, column, cells.get(header))
    book.save(out := io.BytesIO())
    return out.getvalue()


def documents(shop):
    products = {code: shop.live(code).product.to_json() for code in SAMPLES}
    return {code: one | {"skus": [sku | {"id": 0} for sku in one["skus"]]} for code, one in products.items()}


def test_each_category_is_imported_from_its_template_and_survives_an_export(console, shop, site):
    add_brand(site, "Oka")
    merchant = console.sign_in("merchant", shop=shop)
    for code, cells in SAMPLES.items():
        sheet = filled(merchant.get(f"/templates/{code}.xlsx").data, {"sku": code, "title": code} | OFFER | cells)
        task = shop.upload(sheet, category=code)
        assert task.errors == []
        shown = uploads.preview(site, shop.rows(tables.upload)[-1], uploads.ImportOptions(category=code))
        assert all(column.samples[0][1] for column in shown.columns if column.header.rstrip("*") in cells)
    Stock(shop).start_generating("VOUCHER", 1).finish()  # it is offline until it has a code
    assert {line["status"] for line in shop.lines()} == {"online"}
    shop.work()
    assert all(merchant.get(f"/jsonld/{line['sku_id']}.json").status_code == 200 for line in shop.lines())
    assert documents(shop)["HOTEL"]["skus"][0]["rate_plans"] == [
        {"name": "Bed | board; late", "price": "140.5", "breakfast": True, "refundable": True},
        {"name": "Saver", "price": "1.1255", "min_nights": 2},
    ]
    assert documents(shop)["TOP_UP"]["input_schema"] == [
        {"name": "msisdn", "label": "Number", "kind": "phone"},
        {"name": "note", "label": "Note", "required": False},
    ]
    for file_format in ("csv", "xlsx"):
        assert shop.upload(shop.export(file_format)).counts == {"unchanged": len(SAMPLES)}
        elsewhere = Shop(site, f"copy-{file_format}")
        assert elsewhere.upload(shop.export(file_format)).errors == []
        assert documents(elsewhere) == documents(shop)


@pytest.mark.only("sqlite")
def test_an_old_export_changes_only_the_piece_of_a_place_that_was_edited(shop):
    shop.upload(HOTEL.format(city="LIS"), category="HOTEL")
    exported = shop.export("csv").decode()
    shop.upload("product,city\ntejo,PAR\n", category="HOTEL", approve=True)
    shop.upload(exported.replace("38.707", "38.8"), approve=True)
    place = shop.live("tejo").product.resource
    assert (place.city_code, place.latitude, place.longitude) == ("PAR", "38.8", "-9.1355")
    assert {code for _, code in shop.upload(exported.replace(",LIS,", ",BER,")).errors} == {"VERSION_CONFLICT"}


@pytest.mark.only("sqlite")
def test_a_list_that_cannot_be_read_fails_its_row_and_is_never_guessed(shop):
    cells = ["Flexible", "Flexible; soon", "Flexible; 1,200", "Flexible; 90; brunch", "; 90"]
    lines = "".join(f'H{number},Hotel,90,"{cell}"\n' for number, cell in enumerate(cells))
    task = shop.upload("sku,title,price,rate_plans\n" + lines, category="HOTEL")
    invalid = "RATE_PLANS_INVALID"
    assert [code for _, code in task.errors] == [invalid, "PRICE_INVALID", "NUMBER_AMBIGUOUS", invalid, invalid]


@pytest.mark.only("sqlite")
def test_general_goods_are_not_troubled_by_the_columns_of_other_categories(shop):
    task = shop.upload("sku,title,price,category,City,Stars,carrier\nM,Mug,5,Hotel,Delft,4.5,By sea\n")
    assert (task.counts, shop.sku("M")["category"]) == ({"published": 1}, "GENERAL")
    headers = next(csv.reader(io.StringIO(shop.export("csv").decode("utf-8-sig"))))
    assert not {"city", "star_rating", "rate_plans", "carrier"} & set(headers)
