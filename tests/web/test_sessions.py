"""When a session ends, and whom failed sign-ins keep out."""

from dataclasses import replace

import pytest

from shelfgate.infra.accounts import sign_in
from shelfgate.infra.accounts.throttle import Client, client_of
from tests.support.console import PASSWORD, Console, add_user
from tests.support.forms import save

sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture(autouse=True)
def quick_decoy(monkeypatch):
    monkeypatch.setattr(sign_in, "_decoy", lambda: "pbkdf2:sha256:1$salt$00")


def attempt(visitor, name, password=PASSWORD, address=None):
    headers = {"X-Forwarded-For": address} if address else None
    return visitor.post("/sign-in", headers=headers, name=name, password=password).status_code


def with_copied_cookie(console, visitor):
    name, copy = console.app.config["SESSION_COOKIE_NAME"], console.visitor()
    copy.client.set_cookie(name, visitor.client.get_cookie(name).value)
    assert is_signed_in(copy)
    return copy


def is_signed_in(visitor):
    return visitor.get("/account").status_code == 200


def test_signing_out_ends_that_session_and_no_other(console):
    laptop, phone = console.sign_in("support"), console.visitor()
    attempt(phone, "support")
    copy = with_copied_cookie(console, laptop)
    laptop.post("/sign-out")
    assert [is_signed_in(one) for one in (laptop, copy, phone)] == [False, False, True]


@sqlite_only
@pytest.mark.parametrize(
    ("url", "form"),
    [
        ("/sign-in", {"name": "support", "password": PASSWORD}),
        ("/account", {"current": PASSWORD, "password": "another password"}),
    ],
)
def test_a_new_session_ends_the_one_that_it_replaces(console, url, form):
    user = console.sign_in("support")
    copy = with_copied_cookie(console, user)
    assert user.post(url, **form).status_code == 303
    assert (is_signed_in(user), is_signed_in(copy)) == (True, False)


@sqlite_only
def test_enabling_a_user_again_does_not_bring_their_sessions_back(console):
    admin, support = console.sign_in("admin"), console.sign_in("support")
    save(admin, "/admin/users/named/support", active=None)
    save(admin, "/admin/users/named/support", active="on")
    assert not is_signed_in(support)
    assert attempt(support, "support") == 303


@sqlite_only
def test_a_session_lasts_a_week(console, travel):
    user = console.sign_in("support")
    travel(days=6)
    assert is_signed_in(user)
    travel(days=2)
    assert not is_signed_in(user)


@sqlite_only
@pytest.mark.parametrize("address", [None, "10.0.0.7"])
def test_failures_behind_an_undeclared_proxy_do_not_lock_out_other_users(console, address):
    add_user(console.site, "support")
    stranger = console.visitor()
    assert {attempt(stranger, f"name{n}", "wrong", address) for n in range(55)} == {422}
    assert attempt(console.visitor(), "support", address=address) == 303


@sqlite_only
def test_an_address_that_a_declared_proxy_reports_is_blocked_alone(site):
    console = Console(replace(site, settings=site.settings.model_copy(update={"proxy_count": 1})))
    owner, stranger = console.sign_in("support"), console.visitor()
    assert [attempt(stranger, f"name{n}", "wrong", "192.0.2.1") for n in range(51)] == [422] * 50 + [429]
    assert attempt(console.visitor(), "support", address="192.0.2.2") == 303
    assert attempt(owner, "support", address="192.0.2.1") == 303


@sqlite_only
def test_guessing_from_one_address_does_not_keep_the_owner_out_at_another(console):
    add_user(console.site, "support")
    stranger = console.visitor()
    assert [attempt(stranger, "support", "wrong", "192.0.2.1") for _ in range(25)] == [422] * 5 + [429] * 20
    assert attempt(console.visitor(), "support", address="192.0.2.2") == 303
    assert attempt(stranger, "support", "wrong", "192.0.2.1") == 429


def test_guessing_from_many_addresses_is_throttled_and_spares_the_owners_browser(console):
    owner, stranger = console.sign_in("support"), console.sign_in("reviewer")
    owner.post("/sign-out")
    assert [attempt(stranger, "support", "wrong", f"192.0.2.{n}") for n in range(22)] == [422] * 20 + [429] * 2
    assert attempt(owner, "Support") == 303
    assert [attempt(owner, "support", "wrong") for _ in range(6)] == [422] * 5 + [429]


@sqlite_only
def test_a_browser_is_unknown_once_the_password_has_changed(console):
    admin, former = console.sign_in("admin"), console.sign_in("support")
    save(admin, "/admin/users/named/support", password="another password")
    for _ in range(5):
        attempt(console.visitor(), "support", "wrong")
    assert attempt(former, "support", "a guess") == 429


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "proxy_count", "expected"),
    [
        ("127.0.0.1", "", 0, Client("127.0.0.1", True)),
        ("172.17.0.1", "192.0.2.9, 192.0.2.1", 0, Client("192.0.2.1", True)),
        ("", "browser:x", 0, Client("unknown", True)),
        ("::ffff:11.0.0.1", "", 0, Client("11.0.0.1", False)),
        ("11.0.0.1", "192.0.2.1", 0, Client("11.0.0.1", True)),
        ("127.0.0.1", "", 1, Client("127.0.0.1", True)),
        ("2001:db8::5", "2001:db8::5", 1, Client("2001:db8::/64", False)),
    ],
)
def test_the_client_of_a_request(peer, forwarded_for, proxy_count, expected):
    assert client_of(peer, forwarded_for, proxy_count) == expected
