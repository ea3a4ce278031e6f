"""What the API adds to spectree: how it reads a request, and what it completes in the OpenAPI document."""

import io
import json
from collections import Counter

import pytest

from shelfgate import api
from shelfgate.api.base_models import LARGEST_ID, JsonRequest, JsonResponse, Parameters
from tests.support.api import OPERATIONS, Client, problem

pytestmark = pytest.mark.only("sqlite")

SHEET = "sku,title,price\nA,Mug,10\n"


def refused_parameters(response):
    assert problem(response) == (422, "PARAMETER_INVALID")
    return [error["parameter"] for error in response.json["errors"]]


def test_a_name_may_have_dashes_and_only_a_list_may_be_repeated(site, shop):
    client = Client.of(site, "admin")
    task = client.finish(client.upload(SHEET, merchant="123", currency="EUR", map="title=title", **{"dry-run": "true"}))
    assert (task["merchant"], task["status"]) == ("123", "DRAFT")
    for query in ("type=OfferChanged", "type=OfferChanged&type=OfferChanged", "product-id=1"):
        assert client.send("GET", "/events", query_string=query).status_code == 200
    assert refused_parameters(client.get("/tasks", limit=[1, 2])) == ["limit"]
    assert refused_parameters(client.get("/events", product_id=1, **{"product-id": 2})) == ["product_id"]
    unknown = dict.fromkeys("abcdef", "1")
    assert refused_parameters(client.upload(SHEET, **unknown)) == list(unknown)
    for file in ("text", [(io.BytesIO(SHEET.encode()), "a.csv"), "text"]):
        response = client.send("POST", "/imports", data={"file": file}, content_type="multipart/form-data")
        assert refused_parameters(response) == ["file"]


@pytest.mark.parametrize("media_type", [None, "application/json", "application/x-www-form-urlencoded"])
def test_a_body_is_read_as_strict_json_whatever_its_media_type(site, shop, media_type):
    client = Client.of(site, "admin")

    def send(body):
        return client.send("POST", "/batches", {"idempotency-key": "k"}, data=body, content_type=media_type)

    batch = {"merchant": "acme", "mode": "create", "patches": [{"product": "P"}]}
    for body, pointer in (("", "#"), ("[]", "#"), (json.dumps(batch | {"dry_run": "true"}), "#/dry_run")):
        response = send(body)
        assert (problem(response), response.json["errors"][0]["pointer"]) == ((422, "BODY_INVALID"), pointer)
    assert send(json.dumps(batch)).status_code == 202


def test_no_two_models_share_a_schema_name():
    """Spectree would keep the schema of one, and describe the other by it."""

    def descendants(model):
        return {model}.union(*map(descendants, model.__subclasses__()))

    names = Counter(model.__name__ for base in (JsonResponse, JsonRequest, Parameters) for model in descendants(base))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_document_describes_ids_problems_files_and_roles():
    (product_id,) = OPERATIONS["get_product"]["parameters"]
    assert product_id["schema"] == {"type": "integer", "minimum": 0, "maximum": LARGEST_ID}
    assert OPERATIONS["decide_review"]["x-roles"] == ["reviewer", "admin"]
    responses = OPERATIONS["download_failed_rows"]["responses"]
    assert list(responses) == ["200", "401", "403", "404", "410", "422", "default"]
    assert "text/csv" in responses["200"]["content"]
    assert list(responses["422"]["content"]) == ["application/problem+json"]
    schemas = api.document()["components"]["schemas"]
    assert "TaskQuery" not in schemas
    assert schemas["Import"]["properties"]["sheet"] == {"type": "string", "maxLength": 255}
