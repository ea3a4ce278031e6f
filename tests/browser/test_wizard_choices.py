"""The wizard keeps its user's choices, in Chromium."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import button, link, upload
from tests.support.browser import sign_in_again
from tests.support.console import add_user


@pytest.fixture
def page(shop, serve, browser):
    add_user(shop.site, "mia", "merchant", shop=shop)
    return browser.sign_in(serve(), "mia")


def column(page, header):
    return page.get_by_label(f"Field for the column {header}", exact=True)


def choose(page, control, value):
    with page.expect_response("**/preview"):
        control.select_option(value)
    expect(page.locator(".htmx-request")).to_have_count(0)


@pytest.mark.only("sqlite")
def test_choices_survive_arrow_keys_a_reload_a_sign_in_and_back(page):
    upload(page, "list.csv", b"sku,title,Spalte,brand,Notiz\nA,Mug,2.400,Acme,fragile\n")
    choose(page, column(page, "Spalte"), "price")
    page.wait_for_load_state()
    for key in ["ArrowDown"] * 6 + ["ArrowUp"] * 6:
        column(page, "Notiz").press(key)
        expect(page.locator(".htmx-request")).to_have_count(0)
    with page.expect_response("**/preview"):
        column(page, "Notiz").press("Enter")
    page.reload()
    assert [column(page, name).input_value() for name in ("sku", "title", "Spalte")] == ["sku", "title", "price"]

    page.context.clear_cookies()
    page.get_by_label("Decimal mark").select_option(".")
    sign_in_again(page, "mia")
    expect(page.get_by_text("→ 2.4")).to_be_visible()
    button(page, "Check all rows").click()
    page.wait_for_url("**/tasks/*")
    page.go_back()
    expect(column(page, "Spalte")).to_have_value("price")
    expect(page.get_by_label("Decimal mark")).to_have_value(".")
    expect(button(page, "Check all rows")).to_be_enabled()


def workbook(code):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["sku", "title", "price"], ["OLD", "Old mug", 1]):
        book.active.append(row)
    offer = book.create_sheet("Offer")
    for row in (
        ["sku", "title", "price"],
        ["Example", "Fill in below", 0],
        ["code", "name", "price"],
        [code, "Mug", 5],
    ):
        offer.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.only("sqlite")
def test_the_sheet_and_the_header_row_are_remembered_for_the_next_file(page, shop):
    upload(page, "week-1.xlsx", workbook("A"))
    choose(page, page.get_by_label("Sheet", exact=True), "Offer")
    with page.expect_response("**/preview"):
        page.get_by_label("Header row").fill("3")
        page.get_by_label("Header row").blur()
    expect(column(page, "code")).to_be_visible()
    button(page, "Check all rows").click()
    button(page, "Confirm").click()
    expect(link(page, "1 Published")).to_be_visible()

    upload(page, "week-2.xlsx", workbook("B"))
    expect(page.get_by_label("Sheet", exact=True)).to_have_value("Offer")
    expect(page.get_by_label("Header row")).to_have_value("3")
    button(page, "Check all rows").click()
    button(page, "Confirm").click()
    expect(link(page, "1 Published")).to_be_visible()
    assert [line["sku"] for line in shop.lines()] == ["A", "B"]
