import re

import pytest

from shelfgate import api
from shelfgate.accounts import COMMAND_LINE, Actor, Permission, Role, tokens, users
from shelfgate.db import tables
from tests.support.console import add_user, form_values

HEAT = {"merchant": "acme", "items": [{"sku": "A1", "heat": 80}, {"product": "gone", "heat": 1}]}


def token_for(site, name, *roles, shop=None):
    add_user(site, name, *roles, shop=shop)
    with site.db.write() as conn:
        return tokens.add(conn, COMMAND_LINE, users.find(conn, name))


def call(console, token, path="/api/v1/heat", method="POST", **body):
    return console.app.test_client().open(path, method=method, headers={"Authorization": f"Bearer {token}"}, **body)


def problem(response):
    assert (response.mimetype, response.json["status"]) == ("application/problem+json", response.status_code)
    assert all(response.json[member] for member in ("type", "title", "detail"))
    return response.status_code


def test_heat_comes_in_with_a_token_from_the_command(site, shop, console, commands):
    shop.upload("sku,title,price\nA1,Mug,10\n")
    add_user(site, "operator")
    (token,) = commands.run("token", "add", "operator").stdout.splitlines()
    answer = call(console, token, json=HEAT).json
    assert (answer["updated"], [(e["index"], e["code"]) for e in answer["errors"]]) == (
        1,
        [(1, "HEAT_PRODUCT_UNKNOWN")],
    )
    assert [row.heat for row in shop.rows(tables.product_heat)] == [80]
    assert token not in str(shop.rows(tables.api_token) + shop.rows(tables.audit_log))


@pytest.mark.only("sqlite")
def test_each_route_wants_a_token_with_its_permission_and_takes_no_cookie(site, shop, console):
    bearers = {role: token_for(site, role.value, shop=shop) for role in Role}
    signed_in = console.sign_in("boss", "admin")
    for route in (route for section in api.SECTIONS for route in section.declared):
        permission, path = route.permission, api.PREFIX + re.sub("<[^>]+>", "1", route.rule)
        assert permission is not Permission.PUBLIC
        for method in [route.method]:
            by_cookie = signed_in.client.open(path, method=method, headers={"X-CSRFToken": signed_in.csrf_token})
            assert (problem(by_cookie), by_cookie.headers["WWW-Authenticate"]) == (401, "Bearer")
            assert problem(call(console, "sg_unknown", path, method)) == 401
            for role, token in bearers.items():
                refused = call(console, token, path, method).status_code == 403
                assert refused != Actor("", frozenset({role})).can(permission), (role, path)
    assert call(console, bearers[Role.ADMIN], "/review", "GET").location.startswith("/sign-in")


def test_a_token_ends_when_it_is_revoked_or_its_user_is_shut_out(site, shop, console):
    admin, page = console.sign_in("admin"), "/admin/users/named/operator"
    first = token_for(site, "operator")
    second = re.search(r'value="(sg_[^"]+)"', admin.post(f"{page}/tokens", label="Nightly").text)[1]
    assert [call(console, token, json=HEAT).status_code for token in (first, second)] == [200, 200]
    assert "Nightly" in admin.read(page) and "never used" not in admin.read(page) and second not in admin.get(page).text
    admin.post(f"{page}/tokens/revoke", token_id=form_values(admin.get(page))["token_id"][0])
    assert [call(console, token, json=HEAT).status_code for token in (first, second)] == [401, 200]
    admin.post(page, roles="support", active="on")
    assert problem(call(console, second, json=HEAT)) == 403
    admin.post(page, roles="operator")
    assert problem(call(console, second, json=HEAT)) == 401


@pytest.mark.only("sqlite")
def test_every_failure_is_a_problem(site, shop, console):
    token = token_for(site, "operator")
    too_hot = call(console, token, json={"merchant": "acme", "items": [{"sku": "A1", "heat": 101}]})
    assert (problem(too_hot), too_hot.json["errors"][0]["pointer"]) == (422, "#/items/0/heat")
    assert problem(call(console, token, data=b"\xff{")) == 422
    assert problem(call(console, token, json=HEAT | {"merchant": "nobody"})) == 404
    assert problem(call(console, token, "/api/v1/nothing")) == 404
    assert problem(call(console, token, data=b" " * (11 << 20))) == 413
    wrong_method = call(console, token, method="GET")
    assert problem(wrong_method) == 405 and "POST" in wrong_method.headers["Allow"]
