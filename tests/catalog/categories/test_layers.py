"""Each layer of validation, for files and for edits, at planning and again at publishing."""

import pytest

from shelfgate.catalog.categories import brands, rule_templates
from shelfgate.infra.db import tables
from shelfgate.model.document import RefundRule, StockKind
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.categories import HOTEL, add_brand, as_admin, change_category, letters, map_word, shirts

pytestmark = pytest.mark.only("sqlite")

PLACE = {"kind": "hotel", "name": "Tejo", "city_code": "LIS", "latitude": "38.7", "longitude": "-9.1"}
PLAN = {"name": "Flexible", "price": "140"}
# The layer and the code; then the same mistake as a column with its cell, and as the fields of an edit.
MISTAKES = [
    ("SCHEMA", "COORDINATE_INVALID", "latitude", "138.7", {"resource": PLACE | {"latitude": "138.7"}}, {}),
    ("TEMPLATE", "VALUE_TOO_LARGE", "star_rating", "6", {"attributes.star_rating": 6}, {}),
    ("MASTER_DATA", "BRAND_NOT_FOUND", "brand", "Nobody", {"brand": "Nobody"}, {}),
    ("MASTER_DATA", "CITY_NOT_FOUND", "city", "Atlantis", {"resource": PLACE | {"city_code": "Atlantis"}}, {}),
    ("MASTER_DATA", "RULE_NOT_FOUND", "refund_rule", "NEVER", {"refund_rule": {"code": "NEVER"}}, {}),
    ("MODEL", "COORDINATE_ALONE", "longitude", "[clear]", {"resource": PLACE | {"longitude": None}}, {}),
    ("MODEL", "NAME_REPEATED", "rate_plans", "A; 1 | a; 2", {}, {"rate_plans": [PLAN, PLAN]}),
    ("CONTRACT", "STOCK_SOURCE_MISSING", "fulfilment_rule", "CODE", {"fulfilment_rule": {"code": "CODE"}}, {}),
    ("CONTRACT", "BUYER_INPUT_NEEDED", "fulfilment_rule", "TOP_UP", {"fulfilment_rule": {"code": "TOP_UP"}}, {}),
    ("RISK", "PRICE_TOO_LOW", "rate_plans", "Free; 0", {}, {"rate_plans": [PLAN | {"price": "0"}]}),
]


def stored(shop, task):
    results = shop.rows(tables.validation_result, tables.validation_result.c.task_id == task.id)
    return [(row.layer, row.code) for row in results if not row.is_warning]


def test_a_mistake_is_stored_with_its_layer_from_a_file_and_from_an_edit(shop):
    shop.upload(HOTEL.format(city="LIS"), category="HOTEL")
    room = shop.live("tejo").product.skus[0].id
    for layer, code, column, cell, product, sku in MISTAKES:
        from_file = shop.upload(f"sku,{column}\nT-D,{cell}\n", category="HOTEL")
        from_edit = shop.edit(Edit("tejo", 1, Patch(product, {room: sku})))
        assert stored(shop, from_file) == stored(shop, from_edit) == [(layer, code)]
        assert from_file.counts == from_edit.counts == {"failed": 1}
    assert shop.live("tejo").version == 1


def test_a_product_that_cannot_be_sold_is_stored_offline_and_its_row_says_why(shop):
    task = shop.upload("sku,title,price\nH,Half a hotel,90\n", category="HOTEL")
    reasons = ["RESOURCE_MISSING", "RATE_PLAN_MISSING", "REFUND_RULE_MISSING"]
    assert task.counts == {"published": 1}
    assert [p.code.name for _, p in task.problems(warnings=True) if p.code.layer == "SELLABLE"] == reasons
    assert [reason.code.name for reason in shop.live("H").unsellable] == reasons
    assert shop.sku("H")["status"] == "offline"

    shop.upload("sku,city,rate_plans,refund_rule\nH,Paris,Basic; 90,DAYS_14\n", category="HOTEL", approve=True)
    assert [(reason.code.name, reason.field) for reason in shop.live("H").unsellable] == [
        ("LOCATION_MISSING", "latitude")
    ]
    shop.upload('sku,latitude,longitude\nH,"48,856",2.352\n', category="HOTEL", approve=True)
    assert shop.sku("H")["status"] == "online"
    assert shop.live("H").product.resource.model_dump(exclude_none=True) == {
        "kind": "hotel",
        "name": "Half a hotel",
        "city_code": "PAR",
        "latitude": "48.856",
        "longitude": "2.352",
    }


def test_a_refundable_plan_under_a_rule_without_refunds_earns_a_warning(shop):
    task = shop.upload(HOTEL.format(city="LIS").replace("FLEXIBLE", "NO_REFUND"), category="HOTEL")
    assert (2, "REFUND_CONTRADICTED") in task.warnings


def test_a_new_product_gets_its_categorys_defaults_and_a_live_one_never_does(shop):
    fields = {"title": "Top-up", "attributes.carrier": "Roam", "attributes.material": "Air"}
    sku = {"price": "10", "currency": "EUR", "attributes.face_value": "10"}
    task = shop.edit(Edit("top", None, Patch(fields, {-1: sku})), category="TOP_UP")
    product = shop.live("top").product
    assert (product.fulfilment_rule.method, product.refund_rule.policy) == ("top_up", "none")
    assert [one.kind for one in product.input_schema] == ["phone"]
    assert (1, "FIELD_NOT_IN_CATEGORY") in task.warnings

    shop.upload("product,refund_rule\ntop,[clear]\n", approve=True)
    shop.upload("product,title\ntop,Renamed\n", category="TOP_UP")
    assert shop.live("top").product.refund_rule is None


def test_a_move_must_meet_the_new_category_and_takes_its_kind_of_stock(shop):
    shop.upload("sku,title,price\nG,Gift card,50\n")
    assert set(shop.upload("sku,category\nG,VOUCHER\n").errors) == {(2, "REQUIRED_FIELD_MISSING")}
    sheet = "sku,category,face_value,valid_days,fulfilment_rule,refund_rule\nG,VOUCHER,50,365,{},NO_REFUND\n"
    assert shop.upload(sheet.format("PICKUP")).errors == [(2, "FULFILMENT_MISMATCH")]
    assert shop.upload(sheet.format("CODE"), approve=True).counts == {"published": 1}
    assert shop.live("G").product.skus[0].stock_kind == StockKind.CODE_POOL


def test_general_goods_create_a_brand_when_they_are_published_and_not_before(shop):
    task = shop.upload(shirts("Oka"), confirmed=False)
    assert shop.count(tables.brand) == 0
    task.confirm()
    assert [row.name for row in shop.rows(tables.brand)] == ["Oka"]


def test_a_strict_category_takes_a_brands_own_spelling_and_a_mapping_translates_for_all(shop, site):
    add_brand(site, "Oka")
    map_word(site, "brand", "Oka GmbH", "oka")
    map_word(site, "category", "Shirts & Tops", "Apparel")
    shop.upload(shirts("OKA", "oka gmbh"), category="APPAREL")
    shop.upload("sku,title,brand,price,category,material\nG,Mug,Oka GmbH,5,,\nT,Top,,9,shirts & tops,Silk\n")
    assert {line["sku"]: (line["brand"], line["category"]) for line in shop.lines()} == {
        "S0": ("Oka", "APPAREL"),
        "S1": ("Oka", "APPAREL"),
        "G": ("Oka", "GENERAL"),
        "T": (None, "APPAREL"),
    }


def test_a_product_keeps_its_copy_of_a_rule_until_a_change_names_the_template_again(shop, site):
    sheet = "sku,title,price,refund_rule\nM,Mug,5,days_14\n"
    shop.upload(sheet)
    as_admin(site, rule_templates.save, "refund", "Longer", RefundRule(code="DAYS_14", policy="window", days=21), 1)
    assert shop.upload(shop.export("csv")).counts == {"unchanged": 1}
    assert shop.live("M").product.refund_rule.days == 14
    shop.upload(sheet).approve()
    assert shop.live("M").product.refund_rule.days == 21


def test_publishing_checks_the_master_data_again(shop, site):
    add_brand(site, "Oka")
    task = shop.upload(shirts("Oka"), category="APPAREL", confirmed=False)
    as_admin(site, brands.remove, "Oka")
    assert task.confirm().errors == [(2, "BRAND_NOT_FOUND")]
    assert letters(shop) == [("s0", "MAPPING_REQUIRED", "BRAND_NOT_FOUND", "PENDING")]
    assert shop.count(tables.unmapped_value) == 1


def test_publishing_checks_the_template_again(shop, site):
    task = shop.upload("sku,title,price\nA,Cheap,4\nB,Dear,40\n", confirmed=False)
    change_category(site, "GENERAL", price_floor=5, required_objects=["refund_rule"])
    assert task.confirm().errors == [(2, "PRICE_TOO_LOW")]
    assert (3, "REFUND_RULE_MISSING") in task.warnings
    assert shop.sku("B")["status"] == "offline"
