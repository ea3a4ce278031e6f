"""The API through Flask's test client. Every answer is checked against the OpenAPI document."""

import io
import secrets
from functools import cache

from jsonschema import Draft202012Validator

from shelfgate import api
from shelfgate.infra.accounts import COMMAND_LINE, tokens, users
from shelfgate.pipeline import tasks
from shelfgate.worker import embedded
from tests.support.console import add_user

ROUTES = {route.name: route for route in api.ROUTES}
OPERATIONS = {op["operationId"]: op for methods in api.document()["paths"].values() for op in methods.values()}


def request_models(route):
    """The model of each part of the route's request."""
    return {part: model for part, model in route.view.__annotations__.items() if part in ("query", "form", "json")}


def token_for(site, name, *roles, shop=None):
    add_user(site, name, *roles, shop=shop)
    with site.db.write() as conn:
        return tokens.add(conn, COMMAND_LINE, users.find(conn, name))


def stock_up(shop, name):
    """Give a merchant one of everything, with `name` in its texts."""
    shop.upload(f"product,sku,title,price,stock\nP,{name},{name},100,5\n")
    task = shop.upload(f"sku,title,price\n{name},{name},10\nBad {name},Bad,{name}\n")
    shop.work()
    live = shop.live("P")
    return {
        "merchant": shop.merchant.code,
        "task_id": task.public_id,
        "review_id": f"{task.public_id}-0",
        "product_id": live.id,
        "sku_id": live.product.skus[0].id,
        "sku": name,
        "q": name,
        "dead_letter_id": 1,
    }


@cache
def _validator(name):
    return Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": api.document()["components"]})


def problem(response):
    """The status and the code of what must be an RFC 9457 problem."""
    assert (response.mimetype, response.json["status"]) == ("application/problem+json", response.status_code)
    _validator("ProblemDetails").validate(response.json)
    return response.status_code, response.json["code"]


class Client:
    def __init__(self, app, token):
        self.app, self.token = app, token

    @classmethod
    def of(cls, site, name, *roles, shop=None, app=None):
        """Without roles, the user has the role that they are named after."""
        return cls(app or api.create_api(site), token_for(site, name, *roles, shop=shop))

    def send(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        response = self.app.test_client().open(path, method=method, headers=headers, **options)
        if response.mimetype == "application/json":
            operation = OPERATIONS[self.app.url_map.bind("").match(path, method)[0]]
            schema = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
            _validator(schema["$ref"].rpartition("/")[2]).validate(response.json)
        return response

    def get(self, path, **query):
        return self.send("GET", path, query_string=query)

    def post(self, path, **body):
        return self.send("POST", path, json=body)

    def read(self, path, **query):
        response = self.get(path, **query)
        assert response.status_code == 200, response.text
        return response.json

    def walk(self, path, **query):
        """All of a list, two at a time."""
        page = self.read(path, limit=2, **query)
        assert len(page["data"]) <= 2
        cursor = page["next_cursor"]
        return page["data"] + (self.walk(path, **query | {"cursor": cursor}) if cursor else [])

    def upload(self, text, **fields):
        return self.send("POST", "/imports", data={"file": (io.BytesIO(text.encode()), "sheet.csv")} | fields)

    def batch(self, *patches, key=None, **more):
        headers = {"Idempotency-Key": key or secrets.token_hex(8)}
        return self.send("POST", "/batches", headers, json={"patches": patches} | more)

    def finish(self, accepted):
        """Run the jobs of the task that was accepted, and read its summary."""
        assert accepted.status_code in (200, 202), accepted.text
        site = self.app.extensions["site"]
        with site.db.read() as conn:
            row = tasks.named(conn, accepted.json["task_id"])
        embedded.finish_task(site, row.id)
        return self.read(f"/tasks/{row.public_id}")
