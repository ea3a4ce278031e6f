"""A reviewer clears a large queue by its groups, in Chromium, against `shelfgate serve`."""

from collections import Counter

from playwright.sync_api import expect

from tests.support.console import add_user
from tests.support.sheets import things

ROWS = 620  # more than one batch


def test_outliers_are_sent_back_by_key_and_the_rest_approved_at_once(site, shop, serve, browser):
    merchant = add_user(site, "merchant", shop=shop)
    add_user(site, "reviewer")
    shop.upload(things(ROWS + 1, price=100), by=merchant)
    prices = "".join(f"S{n},70\n" for n in range(2, ROWS))
    task = shop.upload(f"sku,price\nS0,0.70\nS1,700\n{prices}", by=merchant)
    url = serve()
    page = browser.sign_in(url, "reviewer")

    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("img", name="About -30%: 618.")).to_be_visible()
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Thing 0")
    page.wait_for_load_state()
    page.keyboard.press("s")
    page.keyboard.type("The decimal mark slipped")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Thing 1")
    page.wait_for_load_state()
    page.keyboard.press("r")
    page.keyboard.type("Seven times the price")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Rejected. The merchant sees your reason.")).to_be_visible()

    page.get_by_role("link", name="Review", exact=True).first.click()
    page.get_by_role("link", name="618 prices down 30%").click()
    expect(page.get_by_text("70.00 EUR (-30.0%)")).to_have_count(5)
    late = shop.upload(f"sku,price\nS{ROWS},70\n", by=merchant)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Approve 618").click()
    expect(page.get_by_text("Finished.")).to_be_visible()
    expect(page.get_by_text("618 of 618")).to_have_count(2)

    assert Counter(line["price"] for line in shop.lines()) == {"70.00": 618, "100.00": 3}
    assert (task.errors, late.counts) == ([(2, "SENT_BACK"), (3, "REJECTED")], {"in_review": 1})
    home = browser.sign_in(url, "merchant")
    for told in ("The decimal mark slipped", "Seven times the price", "618 changes"):
        expect(home.get_by_text(told)).to_be_visible()
