import pytest
from playwright.sync_api import expect

from tests.support.console import add_user, links
from tests.support.history import edit_sku, preview_undo, undo, values

pytestmark = pytest.mark.only("sqlite")


def test_an_import_is_undone_in_the_browser(site, shop, serve, browser):
    shop.upload("sku,title,price,stock\nA,Apron,100,5\nB,Bowl,100,5\nD,Dish,100,5\n")
    bad = shop.upload("sku,title,price,stock\nA,Apron,90,50\nB,Bowl,90,5\nC,Cup,3,1\nD,Dish,1,5\n")
    edit_sku(shop, "B", price="95")
    add_user(site, "merchant", shop=shop)
    page = browser.sign_in(serve(), "merchant")

    page.goto(f"/tasks/{bad.public_id}")
    page.get_by_role("button", name="Undo…").click()
    expect(page.get_by_text("Withdraw 1 row that still waits for review.")).to_be_visible()
    expect(page.get_by_role("row", name="A Price 90.00 EUR 100.00 EUR")).to_be_visible()
    expect(page.get_by_role("row", name="B Price colleague")).to_be_visible()
    assert (values(shop, "A", "price"), bad.status) == (("90.00",), "REVIEWING")

    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("heading", name="Undo of sheet.csv Published")).to_be_visible()
    assert [(line["price"], line["stock"], line["status"]) for line in shop.lines()] == [
        ("100.00", 5, "online"),
        ("95.00", 5, "online"),
        ("3.00", None, "offline"),
        ("100.00", 5, "online"),
    ]
    page.get_by_role("link", name="sheet.csv", exact=True).click()
    expect(page.get_by_text("This task was undone")).to_be_visible()
    expect(page.get_by_role("link", name="Undo of sheet.csv")).to_be_visible()
    expect(page.get_by_role("button", name="Undo…")).to_have_count(0)


def test_a_long_list_of_spared_edits_has_a_page_of_its_own(shop, console):
    def prices(price):
        return "sku,title,price\n" + "".join(f"S{n:02},Thing,{price}\n" for n in range(12))

    shop.upload(prices(100))
    bad = shop.upload(prices(99))
    shop.upload(prices(98))
    url, support = f"/tasks/{undo(bad).public_id}", console.sign_in("support")
    assert f"{url}/spared" in links(support.get(url))
    assert "S11 Price operator · Version 3" in support.read(f"{url}/spared")


def test_an_outdated_preview_offers_a_new_one(shop, console):
    shop.upload("sku,title,price\nA,Apron,100\n")
    bad = shop.upload("sku,price\nA,10\n")
    url, operator = f"/tasks/{preview_undo(bad).public_id}", console.sign_in("operator")
    bad.approve()
    assert "Preview the undo again" in operator.read(url)
    assert operator.post(f"{url}/confirm").status_code == 409
    assert operator.post(f"/tasks/{bad.public_id}/undo").location != url
