import re

import pytest
from playwright.sync_api import expect

from shelfgate.history import undo_requests
from shelfgate.pipeline import tasks
from tests.support.console import PASSWORD, form_values
from tests.support.servers import wait_until
from tests.support.shop import COLLEAGUE


def news(visitor):
    return (
        visitor.read("/")
        .partition("Mark all as seen")[2]
        .partition("Verdicts and")[0]
        .partition("Recent tasks")[0]
        .partition("Latest tasks")[0]
    )


def test_a_user_sees_what_happened_to_their_uploads_since_they_last_looked(console, shop):
    merchant, other = console.sign_in("merchant", shop=shop), console.sign_in("other", "merchant", shop=shop)
    shop.upload("sku,title,price\nA,Mug,100\nB,Cup,100\nC,Jug,100\n")
    task = shop.start("sku,price\nA,101\nB,10\nC,200\n", by=merchant.actor)
    merchant.read(f"/tasks/{task.public_id}")
    assert news(merchant) == ""

    task.finish()
    assert re.search("Waits for review .* 1 row was published 2 rows went to review", news(merchant))
    other.read(f"/tasks/{task.public_id}")
    assert (news(other), "2 rows went to review" in news(merchant)) == ("", True)
    merchant.read(f"/tasks/{task.public_id}")
    assert news(merchant) == ""

    task.reject("Too low", item_no=1).approve()
    assert re.search("Some rows failed .* 1 row was published 1 row failed", news(merchant))
    merchant.post("/news/seen")
    assert news(merchant) == ""

    undo = undo_requests.start(shop.site, COLLEAGUE, task.row)
    shop.work()
    tasks.confirm(shop.site, COLLEAGUE, undo)
    shop.work()
    assert ("Undone by someone else" in news(merchant), "published" in news(merchant)) == (True, False)


@pytest.mark.only("sqlite")
def test_only_the_first_merchant_starts_trusted(console):
    admin = console.sign_in("admin")
    assert "trusted" in form_values(admin.get("/admin/merchants/new"))
    admin.post("/admin/merchants/new", name="Corner Shop", code="corner", trusted="on")
    assert "trusted" not in form_values(admin.get("/admin/merchants/new"))


@pytest.mark.only("sqlite")
def test_the_guide_leads_from_an_empty_site_to_a_published_product(site, commands, browser):
    server = commands.serve()
    page = browser.page(server.url)

    def press(name, role="link"):
        page.locator("main").get_by_role(role, name=name, exact=True).click()

    page.goto(next(word for word in server.log.read_text().split() if "/setup/" in word))
    page.get_by_label("Name").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    press("Create and sign in", "button")

    press("Set them")
    page.get_by_label("The shop's address").fill("https://shop.example.com/?page=1")
    page.get_by_label("Currency").fill("eur")
    press("Save", "button")
    expect(page.get_by_role("alert")).to_contain_text("Not a site address")
    page.get_by_label("The shop's address").fill("https://shop.example.com/")
    press("Save", "button")

    press("Add a merchant")
    expect(page.get_by_label("Default currency")).to_have_value("EUR")
    page.get_by_label("Name", exact=True).fill("Corner Shop")
    page.get_by_label("Code").fill("corner")
    press("Save", "button")

    press("Choose a file")
    sheet = b"sku,title,price,images\nMUG,Blue mug,12,https://cdn.example.com/mug.jpg\n"
    page.get_by_label("File", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    for name in ("Upload and continue", "Check all rows", "Confirm"):
        press(name, "button")
    expect(page.get_by_role("link", name="1 Published")).to_be_visible()
    wait_until(lambda: page.request.get("/jsonld/by-code/corner/MUG.json").ok, "the JSON-LD")
    offer = page.request.get("/jsonld/by-code/corner/MUG.json").json()["offers"]
    assert (offer["priceCurrency"], offer["url"].startswith("https://shop.example.com/p/")) == ("EUR", True)

    page.goto("/")
    expect(page.get_by_role("heading", name="Your first product is published")).to_be_visible()
    press("Close this guide", "button")
    expect(page.locator(".guide")).to_have_count(0)
    page.goto("/workers")
    expect(page.get_by_role("row").filter(has_text="quick, bulk")).not_to_contain_text("Silent")
