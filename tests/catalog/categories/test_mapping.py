"""Rows that wait for a brand or a city, and the pages that let them go on."""

import pytest

from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from shelfgate.sources.sheets import retry
from tests.support.categories import HOTEL, add_brand, letters, map_word, shirts
from tests.support.console import words
from tests.support.shop import COLLEAGUE, Shop, Task


@pytest.fixture
def operator(console):
    return console.sign_in("olga", "operator")


def settle(operator, shop, action, word, kind="brand", **more):
    response = operator.post("/master-data", action=action, word=word, kind=kind, merchant=shop.merchant.code, **more)
    shop.work()
    return response


def newest_task(shop):
    return Task(shop, shop.rows(tables.task)[-1])


def test_waiting_rows_are_counted_mapped_and_sent_again_in_their_authors_name(operator, shop, site, monkeypatch):
    monkeypatch.setattr("shelfgate.infra.dead_letters.actions.SLICE", 2)
    add_brand(site, "Oka")
    task = shop.upload(shirts("Oka", "Oka Ltd", "OKA LTD", "Other", "Oka Ltd"), category="APPAREL", by=COLLEAGUE)
    assert task.counts == {"published": 1, "failed": 4}
    assert {letter[1:] for letter in letters(shop)} == {("MAPPING_REQUIRED", "BRAND_NOT_FOUND", "PENDING")}
    page = operator.read("/master-data")
    assert page.index("OKA LTD Brand 3 products") < page.index("Other Brand 1 product")

    refused = settle(operator, shop, "map", "Oka Ltd", target="Okay")
    assert refused.status_code == 422
    assert "“Okay” is not on the list" in words(refused)
    settle(operator, shop, "map", "Oka Ltd", target="oka")
    assert {line["sku"]: line["brand"] for line in shop.lines()} == dict.fromkeys(("S0", "S1", "S2", "S4"), "Oka")
    assert [letter[3] for letter in letters(shop)] == ["RESOLVED", "RESOLVED", "PENDING", "RESOLVED"]
    assert newest_task(shop).row.operator_id == "colleague"

    settle(operator, shop, "ignore", "Other")
    assert "Nothing waits for a mapping" in operator.read("/master-data")
    assert shop.live("S3") is None


def test_a_product_goes_on_whole_once_all_its_words_are_known(operator, shop):
    sheet = HOTEL.format(city="Oporto").replace("refund_rule", "refund_rule,brand").replace("FLEXIBLE", "FLEXIBLE,Rio")
    task = shop.upload(sheet, category="HOTEL")
    assert task.errors == [(2, "BRAND_NOT_FOUND"), (2, "CITY_NOT_FOUND"), (3, "PARENT_FAILED")]
    settle(operator, shop, "add", "Rio")
    assert newest_task(shop).id == task.id

    operator.post("/master-data/cities", code="opo", name="Oporto", country="pt")
    assert "Being sent again" in operator.read("/master-data")
    shop.work()
    assert newest_task(shop).counts == {"published": 2}
    assert shop.live("tejo").product.resource.city_code == "OPO"
    assert "Flexible · 140.00 EUR · breakfast · refundable" in operator.read(f"/products/{shop.live('tejo').id}")


@pytest.mark.only("sqlite")
def test_a_plan_that_is_not_confirmed_leaves_nothing_to_send(operator, shop):
    task = shop.upload(shirts("Oka"), category="APPAREL", confirmed=False)
    assert task.errors == [(2, "BRAND_NOT_FOUND")]
    settle(operator, shop, "add", "Oka")
    assert (letters(shop), shop.lines()) == ([], [])


def test_old_rows_wait_to_be_confirmed_if_their_product_has_changed_since(operator, shop):
    shop.upload(shirts("", ""), category="APPAREL")
    shop.upload(shirts("Oka", "Oka", price=31), category="APPAREL")
    shop.upload("sku,price\nS0,33\n", by=COLLEAGUE)
    settle(operator, shop, "add", "Oka")
    assert [(line["brand"], line["price"]) for line in shop.lines()] == [(None, "33.00"), ("Oka", "31.00")]
    assert (newest_task(shop).status, newest_task(shop).row.total_count) == ("DRAFT", 1)


@pytest.mark.only("sqlite")
def test_of_two_waiting_files_only_the_newer_is_applied_unasked(operator, shop):
    for price in (30, 32):
        shop.upload(shirts("Oka", price=price), category="APPAREL")
    settle(operator, shop, "add", "Oka")
    assert (shop.sku("S0")["price"], shop.sku("S0")["version"]) == ("32.00", 1)


@pytest.mark.only("sqlite")
def test_a_crash_after_sending_sends_nothing_twice(operator, shop, monkeypatch, travel):
    shop.upload(shirts("Oka"), category="APPAREL")

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(retry, "link", die)
        with pytest.raises(KeyboardInterrupt):
            settle(operator, shop, "add", "Oka")
    travel(minutes=5)
    shop.work()
    assert shop.count(tables.task) == 2
    assert (letters(shop)[0][3], shop.sku("S0")["brand"]) == ("RESOLVED", "Oka")


@pytest.mark.only("sqlite")
def test_an_edit_waits_and_is_sent_again_too(operator, shop, site):
    add_brand(site, "Oka")
    shop.upload(shirts(""), category="APPAREL")
    assert shop.edit(Edit("S0", 1, Patch({"brand": "Oka Ltd"}))).errors == [(1, "BRAND_NOT_FOUND")]
    settle(operator, shop, "map", "Oka Ltd", target="Oka")
    assert shop.sku("S0")["brand"] == "Oka"


def test_a_merchants_own_mapping_wins_and_reaches_no_other(shop, site):
    other = Shop(site, "other")
    map_word(site, "city", "Home", "BER", shop.merchant.id)
    assert other.upload(HOTEL.format(city="Home"), category="HOTEL").errors[0] == (2, "CITY_NOT_FOUND")
    map_word(site, "city", "home", "Paris")
    for one in (shop, other):
        one.upload(HOTEL.format(city="Home"), category="HOTEL")
    assert [one.live("tejo").product.resource.city_code for one in (shop, other)] == ["BER", "PAR"]


@pytest.mark.only("sqlite")
def test_a_name_that_two_cities_share_is_not_guessed(operator, shop):
    operator.post("/master-data/cities", code="PRX", name="Paris", country="US")
    assert shop.upload(HOTEL.format(city="Paris"), category="HOTEL").errors[0] == (2, "CITY_NOT_FOUND")


def test_the_lists_are_searched_and_keep_what_a_mapping_needs(operator):
    operator.post("/master-data/brands", names="Éclair\n\néclair\n100% Oka")
    assert "Oka" not in operator.read("/master-data/brands?q=ÉCL")
    assert "clair" not in operator.read("/master-data/brands?q=%25")
    operator.post("/master-data/mappings", kind="brand", word="Oka", target="100% oka")
    assert "“Oka” is mapped to 100% Oka" in words(operator.post("/master-data/brands/remove", name="100% Oka"))
    assert 'value="LIS"' in operator.get("/master-data/targets?kind=city&target=lisb").text
    assert "two-letter" in words(operator.post("/master-data/cities", code="X", name="X", country="QQ"))
    assert "already in use" in words(operator.post("/master-data/cities", code="lis", name="X", country=""))
