"""Bodies that would take many times their size in memory are refused, and the largest real ones are not."""

import io
import json

import pytest

from shelfgate.api import bounded_requests
from shelfgate.api.json_limits import exceeded_limit
from shelfgate.model.document import MAX_VARIANTS
from tests.support.api import Client, problem
from tests.support.console import form_values, words

pytestmark = pytest.mark.only("sqlite")

MULTIPART = "multipart/form-data; boundary=b"
FIELD = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n%s\r\n'
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n%s\r\nx\r\n'
MULTIPARTS = {
    "many parts": lambda: FIELD % b"1" * 2000,
    "many files": lambda: FILE % b"" * 30,
    "much text": lambda: FIELD % (b"x" * 200_000) * 10,
    "long headers": lambda: FILE % (b"A: b\r\n" * 30_000) * 10,
    "no boundary": lambda: b"x" * (3 << 20),
}


def sent(body, content_type, chunked):
    """The arguments of a test client's request."""
    if not chunked:
        return {"data": body, "content_type": content_type}
    environ = {"wsgi.input_terminated": True, "HTTP_TRANSFER_ENCODING": "chunked"}
    return {"input_stream": io.BytesIO(body), "content_type": content_type, "environ_overrides": environ}


def is_refused(response):
    return response.status_code == 413 and "The form is too large" in words(response)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_stranger_may_send_only_a_small_form(console, chunked):
    client = console.visitor().client
    for url in ("/sign-in", "/language", "/setup/guess"):
        assert is_refused(client.post(url, **sent(b"a=1&" * 20_000, bounded_requests.URLENCODED, chunked)))
        assert is_refused(client.post(url, **sent(FIELD % (b"x" * 70_000), MULTIPART, chunked)))


@pytest.mark.parametrize("chunked", [False, True])
def test_a_users_form_is_held_to_its_limits(console, shop, chunked):
    admin, client = console.sign_in("admin"), Client.of(console.site, "operator")
    form = f"csrf_token={admin.csrf_token}&code=new&name=New&".encode()
    for rest in (b"a=1&" * 100_000, b"a=" + b"%41" * 800_000, (b"a=" + b"x" * (1 << 20) + b"&") * 21):
        assert is_refused(
            admin.client.post("/admin/merchants/new", **sent(form + rest, bounded_requests.URLENCODED, chunked))
        )
    for name, make in MULTIPARTS.items():
        body = make() + b"--b--\r\n"
        assert is_refused(admin.client.post("/uploads", **sent(body, MULTIPART, chunked))), name
        assert problem(client.send("POST", "/imports", **sent(body, MULTIPART, chunked))) == (413, "BODY_TOO_LARGE")
    assert (
        admin.client.post("/admin/merchants/new", **sent(form, bounded_requests.URLENCODED, chunked)).status_code == 303
    )


def test_a_file_over_the_limit_is_called_a_file(console, monkeypatch):
    admin = console.sign_in("admin")
    monkeypatch.setattr("shelfgate.formats.MAX_BYTES", 1 << 20)
    console.app.config["MAX_CONTENT_LENGTH"] = bounded_requests.max_upload_bytes()
    for chunked in (False, True):
        response = admin.client.post("/uploads", **sent(FILE % b"" + b"x" * (3 << 20), MULTIPART, chunked))
        assert (response.status_code, "1 MB" in words(response)) == (413, True)


def test_chunked_json_over_the_limit_is_not_cut_off_and_read(site, shop):
    body = b'{"merchant": "acme", "items": []}' + b" " * (10 << 20)
    response = Client.of(site, "admin").send("POST", "/heat", **sent(body, "application/json", True))
    assert problem(response) == (413, "BODY_TOO_LARGE")


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: json.dumps({f"m{n}": 1 for n in range(1001)}), "more than 1,000 members"),
        (lambda: json.dumps({"items": [0] * 100_001}), "more than 100,000 items"),
        (lambda: json.dumps({"items": [[0] * 1000] * 1000}), "more than 1,000,000 values"),
        (lambda: '{"items":' + "[" * 100_000, "nested more than 100 deep"),
    ],
)
def test_json_of_an_excessive_shape_is_refused_whole(site, make, said):
    response = Client.of(site, "admin").send("POST", "/batches", {"Idempotency-Key": "k"}, data=make())
    assert problem(response) == (422, "BODY_INVALID") and said in response.json["errors"][0]["detail"]


def test_only_structure_counts_towards_the_limits():
    text = '\\",[{' * 2000
    assert exceeded_limit(json.dumps({f"{n}]": text if n < 3 else [{}, []] for n in range(1000)}).encode()) is None
    assert exceeded_limit(json.dumps({f"{n}\\": [{}, "]"] for n in range(1001)}).encode())
    assert [exceeded_limit(broken) for broken in (b"", b"]]", b'{"a', b'["\\', b"1,2")] == [None] * 5


def test_a_long_list_is_checked_only_as_far_as_its_first_bad_item(site, shop):
    client, unknown = Client.of(site, "admin"), {"x" * 1000: 1}
    errors = client.post("/heat", merchant="acme", items=[{"heat": 1}] + [unknown] * 500).json["errors"]
    assert {error["pointer"] for error in errors} == {"#/items/1/" + "x" * 255, "#/items/1/heat"}
    refused = client.post("/stock/codes", merchant="acme", sku="A", operation_id="1", codes=[1] * 500)
    assert [error["pointer"] for error in refused.json["errors"]] == ["#/codes/0"]
    task = client.finish(client.batch({"product": "a", "skus": [{"rate_plans": [{}] * 9}] * 9}, merchant="acme"))
    (item,) = client.read(f"/tasks/{task['task_id']}/items")["data"]
    assert [error["field"] for error in item["errors"]] == ["skus.0.rate_plans.0.name", "skus.0.rate_plans.0.price"]


def test_the_largest_product_goes_through_a_batch_and_its_form(console, shop):
    client, admin = Client.of(console.site, "merchant", shop=shop), console.sign_in("admin")
    skus = [{"sku": f"S{n}", "options": {"Size": str(n)}, "price": "10", "stock": 3} for n in range(MAX_VARIANTS)]
    assert client.finish(client.batch({"product": "shirt", "title": "Shirt", "skus": skus}))["published"] == 1
    values = form_values(admin.get(f"/products/{shop.live('shirt').id}/edit"))
    saved = admin.post("/drafts", **values | {"p.title": "Linen shirt", "p.description": "𠮷" * 100_000})
    assert saved.status_code == 303
    assert "Linen shirt" in admin.read("/drafts")
