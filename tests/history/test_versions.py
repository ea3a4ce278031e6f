import pytest

from shelfgate.errors import Refusal
from tests.support.console import form_values, words
from tests.support.history import edit_sku, roll_back, values
from tests.support.shop import COLLEAGUE

HEAD = "product,sku,title,description,option:Size,price,stock\n"
sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture
def page(shop):
    """Three versions: created, retitled with a second size, and repriced."""
    shop.upload(HEAD + "shirt,S,Shirt,,S,100,5\n")
    shop.upload(HEAD + "shirt,S,Linen shirt,Cool,S,100,8\nshirt,M,Linen shirt,Cool,M,100,2\n", by=COLLEAGUE)
    shop.upload("sku,price\nS,110\n")
    return f"/products/{shop.live('shirt').id}"


def test_a_rollback_is_a_new_version_that_keeps_newer_skus_offline_and_the_stock(shop, page):
    assert roll_back(shop, "shirt", 1).counts == {"published": 1}
    assert values(shop, "S", "title", "description", "price", "stock", "version") == ("Shirt", None, "100.00", 8, 4)
    assert values(shop, "M", "status") == ("offline",)
    with pytest.raises(Refusal, match="NOTHING_TO_ROLL_BACK"):
        roll_back(shop, "shirt", 1)
    roll_back(shop, "shirt", 3)
    assert [(line["price"], line["status"]) for line in shop.lines()] == [("110.00", "online"), ("100.00", "online")]


@sqlite_only
def test_a_risky_rollback_waits_for_review(shop, page):
    shop.upload("sku,price\nS,500\n").approve()
    task = roll_back(shop, "shirt", 3)
    assert (task.counts, values(shop, "S", "price")) == ({"in_review": 1}, ("500.00",))
    task.approve()
    assert values(shop, "S", "price") == ("110.00",)


@sqlite_only
def test_a_rollback_does_not_overwrite_what_was_edited_after_its_diff_was_shown(shop, page):
    edit_sku(shop, "shirt", price="111")
    assert roll_back(shop, "shirt", 1, seen=3).errors == [(1, "VERSION_CONFLICT")]


@sqlite_only
def test_the_rollback_page_shows_the_diff_first_and_a_double_click_makes_one_task(shop, console, page):
    merchant, url = console.sign_in("merchant", shop=shop), f"{page}/versions/1/rollback"
    shown = merchant.get(url)
    assert "110.00 EUR" in words(shown)
    assert "1 SKU was added since" in words(shown)
    assert shop.live("shirt").version == 3
    form = {name: form_values(shown)[name][0] for name in ("seen", "token")}
    assert merchant.post(url, **form).location == merchant.post(url, **form).location
    shop.work()
    assert shop.live("shirt").version == 4
    assert "There is nothing to roll back" in merchant.read(url)
    assert merchant.post(url, seen=99).status_code == 404


@sqlite_only
def test_any_two_versions_compare_in_either_direction(console, page):
    support = console.sign_in("support")
    forward, back = support.read(f"{page}/compare?from=1&to=3"), support.read(f"{page}/compare?from=3&to=1")
    assert all(text in forward for text in ("Linen shirt", "+10.0%", "Size: M", "2 changes in between"))
    assert "-9.1%" in back
    assert "+10.0%" not in support.read(f"{page}/compare?from=1&to=2")
    assert "No difference" in support.read(f"{page}/compare?from=2&to=2")
    assert support.get(f"{page}/compare?from=1&to=4").status_code == 404


def test_each_field_names_who_set_it_last(shop, console, page):
    edit_sku(shop, "shirt", mpn="X")
    edit_sku(shop, "shirt", mpn=None)
    text = console.sign_in("support").read(f"{page}/authors")
    for row in (
        "Title Linen shirt colleague · Version 2 sheet.csv",
        "Price 110.00 EUR operator · Version 3",
        "SKU S operator · Version 1",
        "SKU M colleague · Version 2",
        "Part number (cleared) colleague · Version 5",
        "Stock 8 colleague",
    ):
        assert row in text
