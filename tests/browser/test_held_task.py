"""A wrong sheet, from the wizard's summary to the reviewer's one verdict."""

import pytest
from playwright.sync_api import expect

from tests.support.console import add_user


@pytest.mark.only("sqlite")
def test_a_wrong_sheet_is_summed_up_and_rejected_at_once(site, shop, serve, browser):
    head = "sku,title,price,stock,description\n"
    shop.upload(head + "".join(f"S{n},Mug {n},10,5,A tall mug for tea\n" for n in range(60)))
    before = shop.lines()
    rows = (f"S{n},Mug {n},{100 if n == 7 else 10.5},0,{'A tall mug for coffee' * (n < 26)}\n" for n in range(60))
    task = shop.upload(head + "".join(rows), confirmed=False)
    add_user(site, "olga", "operator")
    add_user(site, "reviewer")
    url = serve()

    page = browser.sign_in(url, "olga")
    page.goto(f"/tasks/{task.public_id}")
    expect(page.get_by_text("It sells out 60 of the 60 online SKUs.")).to_be_visible()
    page.get_by_role("link", name="60 prices raised, the largest by 900%").click()
    expect(page.get_by_text("+900.0%")).to_be_visible()
    page.get_by_role("link", name="26 descriptions replaced").click()
    expect(page.locator("mark", has_text="coffee")).to_have_count(26)
    page.goto(f"/tasks/{task.public_id}")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("link", name="60 In review")).to_be_visible()

    page = browser.sign_in(url, "reviewer")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/review")
    page.get_by_role("link", name="Decide the task").click()
    page.get_by_label("Reason").fill("The stock column is wrong")
    page.get_by_role("button", name="Reject 60").click()
    expect(page.get_by_text("Finished.")).to_be_visible()
    assert (task.status, shop.lines()) == ("REJECTED", before)
