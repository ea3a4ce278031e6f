"""Typed text survives in Chromium: in the product form, on a review page, and when a session ends."""

import pytest
from playwright.sync_api import expect

from shelfgate.infra.db import tables
from tests.browser.test_main_job import button, link
from tests.support.browser import sign_in_again
from tests.support.console import add_user
from tests.support.sheets import things

SAVED = "The draft is saved"


def field(page, label):
    return page.get_by_label(label, exact=True)


def drafts(shop):
    return [row.typed["values"] for row in shop.rows(tables.draft)]


def is_asked_before(page, leave):
    """Try to leave the page, and stay if the browser asks."""
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    leave.click()
    return asked == ["beforeunload"]


@pytest.fixture
def form(shop, serve, browser):
    shop.upload(things(1, price=100))
    add_user(shop.site, "mia", "merchant", shop=shop)
    page = browser.sign_in(serve(), "mia")
    page.goto(f"/products/{shop.rows(tables.spu)[0].id}/edit")
    field(page, "Title").fill("Kite")
    expect(page.get_by_text(SAVED)).to_be_visible()
    return page


@pytest.mark.only("sqlite")
def test_the_draft_is_called_saved_only_when_it_is(form, shop):
    form.context.set_offline(True)
    field(form, "Title").fill("Red kite")
    assert not form.get_by_text(SAVED).is_visible()
    expect(form.get_by_text("The draft could not be saved")).to_be_visible()
    assert is_asked_before(form, link(form, "Tasks"))
    form.context.set_offline(False)
    expect(form.get_by_text(SAVED)).to_be_visible()
    assert drafts(shop) == [{"p.title": "Red kite"}]

    form.context.clear_cookies()
    field(form, "Title").fill("Blue kite")
    sign_in_again(form, "mia")
    expect(field(form, "Title")).to_have_value("Blue kite")
    expect(form.get_by_text(SAVED)).to_be_visible()
    assert drafts(shop) == [{"p.title": "Blue kite"}]
    assert not is_asked_before(form, link(form, "Tasks"))


@pytest.mark.only("sqlite")
def test_a_tab_that_has_lost_its_draft_saves_a_new_one(form, shop):
    button(form, "Add a variant").click()
    field(form, "SKU").last.fill("KITE-2")
    expect(form.get_by_text(SAVED)).to_be_visible()
    other = form.context.new_page()
    other.goto(form.url)
    button(other, "Remove this variant").click()
    expect(button(other, "Remove this variant")).to_have_count(0)

    field(form, "Title").fill("Green kite")
    expect(button(form, "Save as a new draft")).to_be_visible()
    expect(form.get_by_text(SAVED)).to_have_count(0)
    with form.expect_navigation():
        button(form, "Save and close").click()
    expect(field(form, "Title")).to_have_value("Green kite")
    expect(form.get_by_text("is saved")).to_have_count(0)
    button(form, "Save as a new draft").dblclick()
    expect(form.get_by_text(SAVED)).to_be_visible()
    assert drafts(shop) == [{"p.title": "Kite"}, {"p.title": "Green kite", "s-1.code": "KITE-2"}]


@pytest.mark.only("sqlite")
def test_a_half_edited_date_is_refused_by_name_and_never_saved_as_empty(form, shop):
    form.locator(".variant summary").first.click()
    ends = field(form, "Sale ends")
    ends.fill("2040-05-06T10:00")
    expect(form.get_by_text(SAVED)).to_be_visible()
    ends.press("Backspace")
    field(form, "Title").fill("Dated kite")
    with form.expect_response("**/drafts"):
        expect(form.get_by_text("“Sale ends” is incomplete").first).to_be_visible()
    button(form, "Save and close").click()
    expect(ends).to_be_focused()
    expect(form.get_by_text(SAVED)).to_have_count(0)
    assert sorted(drafts(shop)[0].values()) == ["2040-05-06T10:00", "Dated kite"]


@pytest.mark.only("sqlite")
def test_text_never_returns_over_a_change_that_was_made_meanwhile(shop, serve, browser):
    shop.upload(things(1, price=100))
    add_user(shop.site, "mia", "merchant", shop=shop)
    page = browser.sign_in(serve(), "mia")
    page.goto(f"/products/{shop.rows(tables.spu)[0].id}/edit")
    page.context.clear_cookies()
    field(page, "Title").fill("My kite")
    shop.upload("sku,title\nS0,Thing 0 in red\n")
    sign_in_again(page, "mia")
    expect(page.locator("#unsaved-text")).to_contain_text("My kite")
    expect(field(page, "Title")).to_have_value("Thing 0 in red")


@pytest.mark.only("sqlite")
def test_a_reason_and_a_comment_survive_each_other(shop, serve, browser):
    shop.upload(things(3, price=100))
    task = shop.upload("sku,price\nS0,50\nS1,50\nS2,50\n")
    add_user(shop.site, "reviewer")
    page = browser.sign_in(serve(), "reviewer")
    page.goto(f"/review/{task.public_id}/0")
    field(page, "Reason").fill("A clearance")
    field(page, "Comment").fill("Is this meant?")
    button(page, "Add the comment").click()
    expect(page.get_by_text("Your comment is added.")).to_be_visible()
    expect(field(page, "Reason")).to_have_value("A clearance")
    expect(field(page, "Comment")).to_have_value("")
    assert is_asked_before(page, page.get_by_role("link", name="Next change"))

    field(page, "Comment").fill("They confirmed it")
    page.context.clear_cookies()
    button(page, "Approve").click()
    sign_in_again(page, "reviewer")
    expect(field(page, "Comment")).to_have_value("They confirmed it")
    page.keyboard.press("a")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Thing 1")
    assert [(note.kind, note.text) for note in shop.rows(tables.review_note)] == [
        ("COMMENT", "Is this meant?"),
        ("COMMENT", "They confirmed it"),
        ("APPROVED", "A clearance"),
    ]

    field(page, "Reason").fill("Too low by half")
    task.reject("No", item_no=1)
    button(page, "Reject").click()
    expect(field(page, "Reason")).to_have_count(0)
    expect(page.get_by_text("Too low by half")).to_be_visible()
