"""A panel that refreshes itself takes nothing from the person who is using it."""

import pytest
from playwright.sync_api import expect

from shelfgate.infra.db import tables
from tests.browser.test_main_job import button
from tests.support.console import add_user
from tests.support.sheets import things

# A task's panel has no input, and no fold on every task, so each answer is given both.
CONTROLS = '<details><summary>More</summary><form method="post"><input name="memo" aria-label="Memo"></form></details>'


@pytest.mark.only("sqlite")
def test_a_refresh_keeps_a_click_a_fold_the_focus_and_typed_text(shop, serve, browser):
    shop.upload(things(1, price=100))
    task = shop.upload("sku,price\nS0,50\n")
    add_user(shop.site, "operator")
    page = browser.sign_in(serve(), "operator")
    page.on("dialog", lambda dialog: dialog.accept())
    answers = []

    def answer_with_news(route):
        answers.append(route.fetch(url=route.request.url.partition("?")[0]))
        panel = answers[-1].text().replace("every 3s", "every 100ms").rstrip().removesuffix("</div>")
        so_far = " ".join(f"Answer {number}." for number in range(1, len(answers) + 1))
        route.fulfill(response=answers[-1], body=f"{panel}{CONTROLS}<p>{so_far}</p></div>")

    page.route("**/tasks/*?was=*", answer_with_news)
    page.goto(f"/tasks/{task.public_id}")
    page.get_by_text("More", exact=True).click()
    page.get_by_label("Memo").fill("ac")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text(f"Answer {len(answers) + 2}.")).to_be_attached()  # later answers list it too
    page.keyboard.type("b")
    expect(page.get_by_label("Memo")).to_have_value("abc")
    expect(page.get_by_label("Memo")).to_be_visible()

    button(page, "Cancel the task").click(delay=700)
    page.unroute_all(behavior="ignoreErrors")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Cancel")
    assert shop.rows(tables.task)[-1].cancel_requested
