"""Tokens, roles and merchants, on every route. A new route fails here until it is given a sample."""

import io
import re

import pytest

from shelfgate import api, formats
from shelfgate.infra.accounts import Actor, Permission, Role
from shelfgate.infra.db import tables
from tests.support.api import ROUTES, Client, problem, request_models, stock_up, token_for
from tests.support.console import add_user, form_values
from tests.support.forms import save
from tests.support.shop import Shop

SECRET = "zzsecret"
HEAT = {"merchant": "acme", "items": [{"sku": "A1", "heat": 80}, {"product": "gone", "heat": 1}]}

# A sound body for each route that takes one, but for the merchant.
BODIES = {
    "create_import": {},
    "create_batch": {"patches": [{"product": "P", "title": "Changed"}]},
    "decide_review": {"decision": "approve", "seen": ""},
    "assign_dead_letter": {"assignee": None},
    **{f"{verb}_dead_letter": {"note": "A note"} for verb in ("note", "ignore", "resolve")},
    "set_heat": {"items": []},
    "send_stock_command": {"sku": "ours", "operation": "restock", "quantity": 1, "operation_id": "1"},
    "import_stock_file": {"operation_id": "2"},
    "save_store": {"code": "S1"},
    "import_codes": {"sku": "ours", "operation_id": "3", "codes": ["ABCDEF"]},
    "strike_codes": {"codes": ["ABCDEF"]},
    "confirm_pools": {"skus": ["ours"]},
    "generate_codes": {"sku": "ours", "operation_id": "4", "quantity": 1},
}
NEUTRAL = {"version": 1}


def call(client, route, in_path, asked):
    """With each of `asked` that the route has a parameter or a member for."""
    path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str((in_path | NEUTRAL)[found[1]]), route.rule)
    models = request_models(route)
    given = {part: {n: v for n, v in asked.items() if n in model.model_fields} for part, model in models.items()}
    options = {"query_string": given.get("query")}
    if "json" in given:
        options["json"] = BODIES[route.name] | given["json"]
    if "form" in given:
        options["data"] = BODIES[route.name] | given["form"] | {"file": (io.BytesIO(b"sku,price\nA,1\n"), "a.csv")}
    return client.send(route.method, path, {"Idempotency-Key": str(hash(str(asked)))}, **options), given


def test_no_route_shows_or_lets_a_merchant_change_anothers_data(site):
    theirs, own_shop = stock_up(Shop(site, "rival"), SECRET), Shop(site, "own")
    ours = stock_up(own_shop, "ours")
    merchant = Client.of(site, "merchant", shop=own_shop)
    support = Client.of(site, "support", app=merchant.app)
    # This one sees every merchant, and yet may change only its own.
    mixed = Client.of(site, "mixed", "merchant", "support", shop=own_shop, app=merchant.app)
    their_tasks = tables.task.c.merchant_id != own_shop.merchant.id
    before = own_shop.rows(tables.task, their_tasks)
    for route in (route for route in ROUTES.values() if Actor("", frozenset({Role.MERCHANT})).can(route.permission)):
        response, given = call(merchant, route, theirs, theirs)
        assert "<" in route.rule or any("merchant" in part for part in given.values()), route.name
        assert problem(response) == (404, "NOT_FOUND"), route.name
        probes = [{name: theirs[name]} for name in ("q", "sku", "task_id", "product_id", "sku_id")]
        for asked in ({}, *probes, {"sku": f"#{theirs['sku_id']}"}):
            if not asked or any(asked.keys() & part.keys() for part in given.values()):
                response, _ = call(merchant, route, ours, asked)
                told = response.text if response.status_code < 400 else ""  # a refusal repeats what was sent
                assert response.status_code < 500 and SECRET not in told and "rival" not in told, (route.name, asked)
                assert "sku" not in asked or response.status_code >= 400 or response.json["data"] == [], route.name
        if route.permission is not Permission.VIEW:
            assert problem(call(mixed, route, theirs, theirs)[0]) == (403, "NOT_PERMITTED"), route.name
    assert own_shop.rows(tables.task, their_tasks) == before
    # The same requests do show it to staff, so the checks above could have failed.
    reads = (route for route in ROUTES.values() if route.permission is Permission.VIEW)
    shown = {route.name for route in reads if re.search(f"{SECRET}|rival", call(support, route, theirs, {})[0].text)}
    assert shown >= {"list_tasks", "list_items", "download_errors", "list_products", "get_snapshot", "list_events"}


@pytest.mark.only("sqlite")
def test_each_route_wants_a_token_with_its_permission_and_takes_no_cookie(site, shop, console):
    app, signed_in = console.app.extensions["api"], console.sign_in("boss", "admin")
    bearers = {role: Client.of(site, role.value, shop=shop, app=app) for role in Role}
    assert {rule.endpoint for rule in app.url_map.iter_rules()} == {*ROUTES, "document"}
    for route in ROUTES.values():
        path = re.sub("<[^>]+>", "1", route.rule)
        by_cookie = signed_in.client.open(api.PREFIX + path, method=route.method)
        assert (problem(by_cookie), by_cookie.headers["WWW-Authenticate"]) == ((401, "TOKEN_INVALID"), "Bearer")
        assert problem(Client(app, "sg_unknown").send(route.method, path)) == (401, "TOKEN_INVALID")
        for role, bearer in bearers.items():
            refused = bearer.send(route.method, path).status_code == 403
            assert refused != Actor("", frozenset({role})).can(route.permission), (role, path)
    assert Client(console.app, bearers[Role.ADMIN].token).get("/review").location.startswith("/sign-in")

    assert console.visitor().get("/api/v1/openapi.json").json == api.document()
    reference = signed_in.get("/api-reference").text
    assert all(f'id="{name}"' in reference for name in ROUTES) and "<code>FAILED</code>" in reference
    assert set(re.findall(r'href="#([^"]+)"', reference)) <= set(re.findall(r' id="([^"]+)"', reference))


@pytest.mark.only("sqlite")
def test_heat_comes_in_with_a_token_from_the_command_until_that_revokes_it(site, shop, commands):
    shop.upload("sku,title,price\nA1,Mug,10\n")
    add_user(site, "operator")
    (token,) = commands.run("token", "add", "operator").stdout.splitlines()
    client = Client(api.create_api(site), token)
    answer = client.post("/heat", **HEAT).json
    assert (answer["updated"], [(e["index"], e["code"]) for e in answer["errors"]]) == (
        1,
        [(1, "HEAT_PRODUCT_UNKNOWN")],
    )
    assert [row.heat for row in shop.rows(tables.product_heat)] == [80]
    assert token not in str(shop.rows(tables.api_token) + shop.rows(tables.audit_log))
    assert commands.run("token", "revoke", "operator", token[:9]).returncode == 0
    assert problem(client.post("/heat", **HEAT)) == (401, "TOKEN_INVALID")


def test_a_token_ends_when_it_is_revoked_or_its_user_is_shut_out(site, shop, console):
    admin, page = console.sign_in("admin"), "/admin/users/named/operator"
    first = token_for(site, "operator")
    second = re.search(r'value="(sg_[^"]+)"', admin.post(f"{page}/tokens", label="Nightly").text)[1]

    def statuses():
        return [Client(console.app.extensions["api"], t).post("/heat", **HEAT).status_code for t in (first, second)]

    assert statuses() == [200, 200]
    assert "Nightly" in admin.read(page) and "never used" not in admin.read(page) and second not in admin.get(page).text
    admin.post(f"{page}/tokens/revoke", token_id=form_values(admin.get(page))["token_id"][0])
    assert statuses() == [401, 200]
    save(admin, page, roles="support")
    assert statuses() == [401, 403]
    save(admin, page, roles="operator", active=None)
    assert statuses() == [401, 401]


@pytest.mark.only("sqlite")
def test_every_failure_is_a_problem(site, shop, monkeypatch):
    client = Client.of(site, "operator")
    too_hot = client.post("/heat", merchant="acme", items=[{"sku": "A1", "heat": 101}])
    assert (problem(too_hot), too_hot.json["errors"][0]["pointer"]) == ((422, "BODY_INVALID"), "#/items/0/heat")
    assert problem(client.send("POST", "/heat", data=b"\xff{")) == (422, "BODY_INVALID")
    misspelt = client.get("/tasks", staus="FAILED")
    assert (problem(misspelt), misspelt.json["errors"][0]["parameter"]) == ((422, "PARAMETER_INVALID"), "staus")
    for cursor in ("é", "MS4y", "LTE", "=" * 9):
        assert problem(client.get("/tasks", cursor=cursor)) == (422, "CURSOR_INVALID")
    assert problem(client.post("/heat", **HEAT | {"merchant": "nobody"})) == (404, "NOT_FOUND")
    for path in ("/nothing", "/tasks//x", "/products/" + "9" * 19):
        assert problem(client.get(path)) == (404, "ROUTE_UNKNOWN")
    wrong_method = client.get("/heat")
    assert problem(wrong_method) == (405, "METHOD_NOT_ALLOWED") and "POST" in wrong_method.headers["Allow"]
    assert problem(client.post("/imports")) == (415, "MEDIA_TYPE_WRONG")

    large = "sku,title,price,description\n" + f"A,Mug,10,{'x' * 90_000}\n" * 125
    assert problem(client.send("POST", "/heat", data=large)) == (413, "BODY_TOO_LARGE")
    assert client.upload(large, merchant="acme").status_code == 202
    monkeypatch.setattr(formats, "MAX_BYTES", 1 << 20)
    assert problem(client.upload(large, merchant="acme")) == (413, "BODY_TOO_LARGE")

    monkeypatch.setattr("shelfgate.pipeline.tasks.find", lambda *_: 1 / 0)
    assert problem(client.get("/tasks/t1")) == (500, "SERVER_ERROR")
