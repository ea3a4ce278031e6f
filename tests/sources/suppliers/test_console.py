"""Adding a supplier and running it in the console."""

import re

import pytest

from shelfgate.infra.db import tables
from tests.support.console import form_values, links, words
from tests.support.suppliers import TOKEN, status
from tests.support.websites import Website, answering

pytestmark = pytest.mark.only("sqlite")

SHIRT = {
    "id": 7,
    "name": "Shirt",
    "images": [{"url": "https://cdn.example.com/a.jpg"}],
    "variants": [{"sku": f"SH-{size}", "size": size, "price": {"amount": 19.5}} for size in "SM"],
}


def test_an_admin_tries_and_saves_a_supplier_and_an_operator_runs_it(shop, server, console):
    server.records = [SHIRT]
    admin, operator, new = console.sign_in("admin"), console.sign_in("operator"), "/admin/suppliers/new?connector=api"
    typed = {
        "name": "Tailor",
        "address": f"{server.url}/items",
        "auth": "bearer",
        "trusted": "on",
        "per_minute": 60_000,
    }
    fields = form_values(admin.get(new)) | typed
    assert "needs a credential" in words(admin.post(new, **fields))
    assert "Map the field" in words(admin.post(new, **fields | {"credential": TOKEN, "action": "save"}))

    tried = admin.post(new, **fields | {"credential": TOKEN})
    fields = form_values(tried)
    assert (fields["records"], fields["variants"]) == (["items"], ["variants"])
    assert dict(zip(fields["field"], fields["source"], strict=True)) == {
        "product": "id",
        "sku": "variants[].sku",
        "title": "name",
        "price": "variants[].price.amount",
        "images": "images[].url",
        "option:Size": "variants[].size",
        "": "",
    }
    assert ("SH-M" in words(tried), TOKEN in tried.text, shop.count(tables.supplier)) == (True, False, 0)
    assert admin.post(new, **fields | {"credential": TOKEN, "action": "save"}).location == "/suppliers/Tailor"

    settings = "/admin/suppliers/named/Tailor"
    fields = form_values(admin.get(settings))
    other = Website(answering("[]"))
    tried = admin.post(settings, **fields | {"address": other.url})
    other.stop()
    assert ("only ever sent to the host" in words(tried), other.requests) == (True, [])
    assert admin.post(settings, **fields | {"action": "save"}).status_code == 303
    assert "whsec_" in admin.post(f"{settings}/push").text

    server.faults = {0: [status("403 Forbidden")]}
    failed = operator.post("/suppliers/Tailor/run", full=1).location
    shop.work()
    assert "Failing" in operator.read("/suppliers")
    (letter,) = (link for link in links(operator.get(failed)) if link.startswith("/dead-letters/"))
    assert "HTTP 403" in operator.read(letter)
    run = operator.post(f"{failed}/retry").location
    shop.work()
    assert server.requests[-1]["HTTP_AUTHORIZATION"] == f"Bearer {TOKEN}"
    assert [line["options"] for line in shop.lines()] == [{"Size": "S"}, {"Size": "M"}]
    page = operator.read("/suppliers/Tailor")
    assert ("Up to date" in page, "50% Runs failed" in page) == (True, True)
    assert '"sku": "SH-S"' in operator.read(f"{run}/pages/1")
    assert "SH-M" in operator.read("/suppliers/Tailor/products?code=sh-m")

    shop.upload("sku,title\nSH-S,Linen shirt\n")
    server.records = [SHIRT | {"name": "SHIRT 2"}]
    operator.post("/suppliers/Tailor/refresh", code="7")
    replayed = operator.post(f"{run}/replay", page=1).location
    shop.work()
    assert "Clashes with people's edits" in operator.read("/suppliers/Tailor")
    assert "Replays" in operator.read(replayed)

    waiting = operator.post("/suppliers/Tailor/run").location
    operator.post(f"{waiting}/cancel")
    operator.post("/suppliers/Tailor/pause")
    assert ("Cancelled" in operator.read(waiting), "is paused" in operator.read("/suppliers/Tailor")) == (True, True)
    for url in (settings, "/suppliers/Tailor", "/audit"):
        assert not any(secret in admin.get(url).text for secret in (TOKEN, "whsec_"))


def test_trying_a_feed_shows_its_columns_and_names_what_is_wrong(shop, server, console):
    server.app = answering("Artikelnummer;Bezeichnung;Preis;Maker\nA1;Tasse;4,50;Oka\n")
    admin, new = console.sign_in("admin"), "/admin/suppliers/new?connector=feed"
    fields = form_values(admin.get(new)) | {"address": server.url, "field": "brand", "source": "Maker"}
    assert "Title Tasse Brand Oka Price 4.50" in " ".join(
        re.sub("<[^>]+>", " ", admin.post(new, **fields).text).split()
    )
    for wrong, told in (
        ({"source": "Marke"}, "Marke"),
        ({"seconds": "soon"}, "valid integer"),
        ({"status_words": "1=maybe"}, "WORD=online"),
        ({"category": "NONE"}, "There is no category"),
        ({"address": "file:///feed.csv"}, "must start with"),
    ):
        response = admin.post(new, **fields | wrong)
        assert ("alert-danger" in response.text, told in words(response)) == (True, True), wrong


def test_no_connection_is_held_while_a_supplier_is_tried(site, shop, server, console):
    held = []

    def feed():
        held.append(site.db.engine.pool.checkedout())
        return [b"sku,title,price\nA,Mug,5\n"]

    server.app = answering(feed)
    admin, new = console.sign_in("admin"), "/admin/suppliers/new?connector=feed"
    admin.post(new, **form_values(admin.get(new)) | {"address": server.url})
    assert held == [0]
