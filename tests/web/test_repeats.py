"""A repeated request has one effect, and a new one is never taken for a repeat."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from shelfgate.infra.accounts import tokens
from shelfgate.infra.db import tables
from shelfgate.web.common import repeated_requests
from tests.support.console import PASSWORD, Console, add_user, words
from tests.support.forms import form_on

USER = "/admin/users/named/admin"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def admin(console):
    return console.sign_in("admin")


def token_in(response):
    return re.search(r'id="token" value="([^"]+)"', response.text)[1]


def same_browser(console, visitor):
    """Another connection with the visitor's cookie, to `console`."""
    other, name = console.visitor(), console.app.config["SESSION_COOKIE_NAME"]
    other.client.set_cookie(name, visitor.client.get_cookie(name).value)
    return other


def test_two_requests_at_once_on_two_hosts_make_one_token_and_both_show_it(console, site, shop, admin, monkeypatch):
    form = form_on(admin.get(USER), "/tokens")
    browsers = [same_browser(host, admin) for host in (console, Console(site))]
    both_have_looked, find, waited = threading.Barrier(2, timeout=30), repeated_requests.submissions.find, set()

    def find_together(conn, form_key, *, lock=False):
        found = find(conn, form_key, lock=lock)
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            both_have_looked.wait()
        return found

    monkeypatch.setattr(repeated_requests.submissions, "find", find_together)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda browser: form.send(browser, label="Till"), browsers)
    assert token_in(first) == token_in(second)
    assert shop.count(tables.api_token) == 1


@pytest.mark.only("sqlite")
def test_a_secret_is_stored_unreadable_and_shown_again_only_for_a_while(site, shop, admin, travel):
    form = form_on(admin.get(USER), "/tokens")
    token = token_in(form.send(admin, label="Till"))
    with site.db.read() as conn:
        stored = conn.execute(select(tables.form_submission)).one()
    assert token not in repr(stored)
    assert form.values["form_id"] not in repr(stored)
    assert token_in(form.send(admin, label="Till")) == token
    travel(minutes=6)
    late = form.send(admin, label="Till")
    assert (late.status_code, token in late.text) == (409, False)
    assert "Nothing was done a second time" in words(late)
    assert shop.count(tables.api_token) == 1


@pytest.mark.only("sqlite")
def test_a_fresh_page_other_content_or_another_session_is_a_new_action(console, shop, admin):
    form, colleague = form_on(admin.get(USER), "/tokens"), console.sign_in("second", "admin")
    made = [
        form.send(admin, label="Till"),
        form.send(colleague, label="Till", csrf_token=colleague.csrf_token),
        form.send(admin, label="Shop"),
        form_on(admin.get(USER), "/tokens").send(admin, label="Till"),
    ]
    assert len(set(map(token_in, made))) == shop.count(tables.api_token) == 4


@pytest.mark.only("sqlite")
def test_a_refused_request_can_be_sent_again_corrected_or_unchanged(admin):
    form = form_on(admin.get("/master-data/mappings"))
    assert form.send(admin, kind="brand", word="", target="Acme").status_code == 422
    assert form.send(admin, kind="brand", word="ACM", target="Acme").status_code == 422
    admin.post("/master-data/brands", names="Acme")
    assert form.send(admin, kind="brand", word="ACM", target="Acme").status_code == 303


@pytest.mark.only("sqlite")
def test_a_request_that_broke_off_is_not_run_again(shop, admin, monkeypatch):
    form = form_on(admin.get(USER), "/tokens")
    monkeypatch.setattr(repeated_requests.submissions, "finish", lambda *_: None)
    monkeypatch.setattr(repeated_requests, "WAIT_SECONDS", 0.2)
    form.send(admin, label="Till")
    assert "was not run a second time" in words(form.send(admin, label="Till"))
    assert shop.count(tables.api_token) == 1


@pytest.mark.only("sqlite")
def test_a_request_that_failed_can_be_sent_again(shop, admin, monkeypatch):
    form = form_on(admin.get(USER), "/tokens")
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "add", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            form.send(admin, label="Till")
    assert token_in(form.send(admin, label="Till"))


@pytest.mark.only("sqlite")
def test_a_double_click_keeps_its_message_and_a_late_repeat_says_that_it_is_one(console, admin, travel):
    form = form_on(admin.get("/master-data/brands"))
    form.send(same_browser(console, admin), names="Acme")  # the browser drops this response
    form.send(admin, names="Acme")
    assert admin.read("/master-data/brands").count("1 brand is added.") == 1
    travel(minutes=1)
    form.send(admin, names="Acme")
    page = admin.read("/master-data/brands")
    assert "This form was sent before" in page
    assert "is added" not in page


@pytest.mark.only("sqlite")
def test_a_double_click_on_sign_in_signs_in_once(console, site, shop):
    add_user(site, "admin")
    visitor = console.visitor()
    form = form_on(visitor.get("/sign-in"))
    for browser in (same_browser(console, visitor), visitor):
        assert form.send(browser, name="admin", password=PASSWORD).status_code == 303
    assert visitor.get(USER).status_code == 200
    assert shop.count(tables.user_session) == 1


@pytest.mark.only("sqlite")
def test_a_form_that_stays_on_its_page_can_be_used_again(shop, admin, travel):
    form = form_on(admin.get("/exports"))
    for _ in range(2):
        assert form.send(admin, HTMX, merchant=shop.merchant.code).status_code == 200
    assert shop.count(tables.download) == 1
    travel(minutes=1)
    form.send(admin, HTMX, merchant=shop.merchant.code)
    assert shop.count(tables.download) == 2


@pytest.mark.only("sqlite")
def test_files_of_one_name_are_told_apart_by_their_content(shop, admin):
    shop.upload("sku,title,price\nA,Kite,5\n")
    form = form_on(admin.get("/heat"))
    for heat in (10, 90, 10):
        form.send(admin, merchant=shop.merchant.code, file=("heat.csv", f"sku,heat\nA,{heat}\n".encode()))
        assert [row.heat for row in shop.rows(tables.product_heat)] == [heat]
