"""A code and options find the same SKU by every way in."""

import pytest

from tests.support.api import Client
from tests.support.history import undo
from tests.support.shop import COLLEAGUE

pytestmark = pytest.mark.only("sqlite")

HEADER = "product,title,sku,option:Size,option:Color,price\n"
# Each variant is "code,size,colour". The live ones cost 10, and those that are sent cost 11.
CASES = {
    "by code": ("A,S, B,M,", "b,,", "A,S,,10 B,M,,11"),
    "by options": ("A,S, B,M,", ",m,", "A,S,,10 B,M,,11"),
    "a variant without a code gets one": (",S, ,M,", "TEE-S,S,", "TEE-S,S,,11 ,M,,10"),
    "options that are left out stay": ("TEE-S,S,Red", "TEE-S,S,", "TEE-S,S,Red,11"),
    "a changed option keeps the others": ("A,S,Red", "A,M,", "A,M,Red,11"),
    "an option is added": ("A,S,", "A,,Red", "A,S,Red,11"),
    "options decide a repeated code": ("A,S, A,M,", "A,M,", "A,S,,10 A,M,,11"),
    "a repeated code with other options is new": ("A,S, A,M,", "A,L,", "A,S,,10 A,M,,10 A,L,,11"),
    "another code is new": ("A,S,", "B,M,", "A,S,,10 B,M,,11"),
    "a variant that is named takes no other name": ("A,S,", "A,S, A,M,", "A,S,,11 A,M,,11"),
    "the only variant needs no name": ("A,S,", ",,", "A,S,,11"),
    "a repeated code alone is ambiguous": ("A,S, A,M,", "A,,", "AMBIGUOUS_SKU"),
    "some of the options are ambiguous": ("A,S,Red B,S,Blue", ",S,", "AMBIGUOUS_SKU"),
    "no name is ambiguous": ("A,S, B,M,", ",,", "AMBIGUOUS_SKU"),
}


def sheet(variants, price):
    return HEADER + "".join(f"tee,Tee,{variant},{price}\n" for variant in variants.split())


def by_file(shop, variants):
    return [code for _, code in shop.upload(sheet(variants, 11)).errors]


def by_api(shop, variants):
    skus = []
    for code, size, colour in (variant.split(",") for variant in variants.split()):
        options = {name: value for name, value in (("Size", size), ("Color", colour)) if value}
        skus.append({name: value for name, value in (("sku", code), ("options", options), ("price", "11")) if value})
    client = Client.of(shop.site, "operator")
    task = client.finish(client.batch({"product": "tee", "title": "Tee", "skus": skus}, merchant="acme"))
    return [error["code"] for item in client.walk(f"/tasks/{task['task_id']}/items") for error in item["errors"]]


def catalog(shop):
    lines = [line for line in shop.lines() if line["status"] == "online"]
    cells = ([x["sku"], x["options"].get("Size"), x["options"].get("Color"), x["price"][:2]] for x in lines)
    return " ".join(",".join(cell or "" for cell in row) for row in cells)


@pytest.mark.parametrize("send", [by_file, by_api])
@pytest.mark.parametrize(("live", "sent", "expected"), CASES.values(), ids=CASES)
def test_live_variants(shop, send, live, sent, expected):
    shop.upload(sheet(live, 10))

    assert (" ".join(send(shop, sent)) or catalog(shop)) == expected


@pytest.mark.parametrize("send", [by_file, by_api])
@pytest.mark.parametrize("stays", ["", "Z,XL,"])
@pytest.mark.parametrize(("archived", "sent"), [("A,S,", "A,S,"), (",S,", "A,S,"), ("A,S,", ",S,"), ("A,S,", "A,M,")])
def test_an_archived_variant_comes_back_with_its_id(shop, send, stays, archived, sent):
    if stays:
        shop.upload(sheet(stays, 10))
    created = shop.upload(sheet(archived, 10))
    ids = [line["sku_id"] for line in shop.lines()]
    undo(created)

    assert send(shop, sent) == []
    assert catalog(shop) == f"{stays},10 " * bool(stays) + f"{sent},11"
    assert [line["sku_id"] for line in shop.lines()] == ids


@pytest.mark.parametrize(
    ("added", "planned", "expected"),
    [
        ("A,S,", "A,S,", "A,S,,11"),
        ("A,S,Red", "A,S,", "A,S,Red,11"),
        ("A,S,", ",S,", "A,S,,11"),
        (",S,", "A,S,", "A,S,,11"),
        ("A,S,", "B,M,", "A,S,,11 B,M,,11"),
    ],
)
def test_a_variant_that_was_added_after_the_plan_is_not_added_again(shop, added, planned, expected):
    shop.upload(sheet("Z,XL,", 10))
    waiting = shop.upload(sheet(planned, 11), confirmed=False)
    shop.upload(sheet(added, 11), by=COLLEAGUE)

    assert waiting.confirm().errors == []
    assert catalog(shop) == f"Z,XL,,10 {expected}"
