import json
import sqlite3

import pytest
from sqlalchemy import text

from shelfgate.channels.jsonld import rollout
from shelfgate.channels.jsonld.rollout import RolloutMode
from tests.support.shop import Shop


def test_a_published_product_is_served_as_json_and_as_a_script_element(markup):
    (sku_id,) = markup.add("Mug", title="Tasse </script> é")
    markup.shop.work()

    document, element = markup.get(f"/jsonld/{sku_id}.json"), markup.get(f"/jsonld/{sku_id}.html")

    assert document.content_type == "application/ld+json"
    assert json.loads(document.data)["name"] == "Tasse </script> é"
    assert element.data == b'<script type="application/ld+json">' + document.data + b"</script>"
    assert markup.get("/jsonld/by-code/ACME/mug.json").data == document.data
    assert markup.get("/jsonld/by-code/acme/Mug.html").data == element.data
    assert markup.dump() == [document.data]
    assert "Set-Cookie" not in document.headers


def test_what_has_no_document_is_not_found_or_empty(markup):
    Shop(markup.site, "other")
    markup.add("Mug")
    (offline,) = markup.add("Gone", status="offline")
    markup.build()

    for name in (offline, 999, "by-code/other/Mug", "by-code/nobody/Mug", "by-code/acme/%ff%00"):
        assert markup.get(f"/jsonld/{name}.json").status_code == 404
        empty = markup.get(f"/jsonld/{name}.html")
        assert (empty.status_code, empty.data) == (200, b"")
    assert markup.get(f"/jsonld/{'9' * 30}.json").status_code == 404


@pytest.mark.only("sqlite")
def test_the_etag_holds_until_the_document_changes(markup):
    (sku_id,) = markup.add("Mug")
    markup.build()
    known = {"If-None-Match": markup.get(f"/jsonld/{sku_id}.json").headers["ETag"]}

    assert markup.get(f"/jsonld/{sku_id}.json", headers=known).status_code == 304
    markup.change("Mug", sku={"price": "11"})
    markup.build()
    assert markup.get(f"/jsonld/{sku_id}.json", headers=known).status_code == 200


def test_a_code_may_hold_anything_but_must_name_one_document(markup):
    markup.add("A", skus=[{"code": "茶/1.5 L"}])
    markup.add("B", "C", skus=[{"code": "twin"}])
    markup.build()

    assert markup.get("/jsonld/by-code/acme/茶%2F1.5%20L.json").json["name"] == "Thing A"
    assert markup.get("/jsonld/by-code/acme/twin.json").status_code == 404


def test_rollout_decides_which_injector_gets_the_script_and_builds_nothing(markup):
    (sku_id,) = markup.add("Mug")
    markup.build()

    def answering():
        return [way for way in ("", "inline/", "edge/") if markup.get(f"/jsonld/{way}{sku_id}.html").data]

    assert answering() == ["", "inline/"]
    markup.do(rollout.switch, "GENERAL", RolloutMode.EDGE)
    assert answering() == ["", "edge/"]
    markup.do(rollout.switch, "GENERAL", RolloutMode.OFF)
    assert (answering(), markup.served(sku_id), markup.dump()) == ([], None, [])
    markup.build()
    assert markup.pointer.newest_release == 1


@pytest.mark.only("sqlite")
def test_a_failing_database_is_an_outage_and_not_an_absence(markup, monkeypatch):
    def refuse():
        raise sqlite3.OperationalError("unable to open database file")

    with monkeypatch.context() as patched:
        patched.setattr(markup.site.db.engine, "raw_connection", refuse)
        assert markup.get("/jsonld/1.html").status_code == 503
    assert markup.get("/jsonld/1.html").status_code == 200


@pytest.mark.only("mysql")
def test_a_connection_that_the_server_dropped_is_replaced_unnoticed(markup):
    (sku_id,) = markup.add("Mug")
    markup.build()
    assert markup.served(sku_id)
    with markup.site.db.read() as conn:
        ours = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id != CONNECTION_ID()"
        for connection_id in conn.scalars(text(ours)).all():
            conn.exec_driver_sql(f"KILL {connection_id}")

    assert markup.served(sku_id)
