"""The wizard's questions about a sheet, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import button, upload
from tests.support.console import add_user
from tests.support.servers import wait_until

SHEET = "Tunnus;Tuote;Net price;Discount;Sichtbar\n{};Wool rug;100;10;nein\n"


@pytest.mark.only("sqlite")
def test_a_merchant_answers_each_question_once(shop, serve, browser):
    add_user(shop.site, "mia", "merchant", shop=shop)
    page = browser.sign_in(serve(), "mia")
    upload(page, "rugs.csv", SHEET.format("R-1").encode())
    expect(button(page, "Check all rows")).to_be_disabled()
    for answer in ("Tunnus: R-1", "Discount in percent", "Read as: Status"):
        button(page, answer).click()
        expect(button(page, answer)).to_have_count(0)
    page.get_by_label("Tax to add").fill("20")
    page.get_by_label("Tax to add").blur()
    button(page, "Tuote: Wool rug").click()
    expect(button(page, "Check all rows")).to_be_enabled()
    button(page, "Check all rows").click()
    page.wait_for_url("**/tasks/*")
    button(page, "Confirm").click()
    wait_until(shop.lines)
    assert [shop.sku("R-1")[name] for name in ("price", "compare_at_price", "status")] == [
        "108.00",
        "120.00",
        "offline",
    ]

    upload(page, "more.csv", SHEET.format("R-2").encode())
    page.get_by_label("What to do").select_option("create")
    expect(page.get_by_label("Tax to add")).to_have_value("20")
    button(page, "Check all rows").click()
    page.wait_for_url("**/tasks/*")
