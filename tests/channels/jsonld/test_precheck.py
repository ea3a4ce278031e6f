"""What merchants, reviewers and admins are told before anything goes out."""

import pytest

from shelfgate.channels.jsonld import precheck
from tests.support.console import form_values, words
from tests.support.forms import form_on
from tests.support.jsonld import IMAGE
from tests.support.shop import Shop

pytestmark = pytest.mark.only("sqlite")


def test_an_import_warns_of_what_the_checks_will_refuse_and_still_publishes(markup):
    markup.set_options(image_hosts=["cdn.example.com"])

    task = markup.shop.upload(
        "sku,title,price,images,price_valid_until,gtin\n"
        f"A,Fine,5,{IMAGE},,\n"
        "B,Elsewhere,5,https://example.net/b.jpg,,\n"
        f"C,Lapsed,5,{IMAGE},2020-01-01,\n"
        "D,Bare,5,,,\n"
        f"E,Barcode,5,{IMAGE},,4006381333932\n"
    )

    assert task.counts == {"published": 5}
    assert task.warnings == [(3, "IMAGE_HOST_REFUSED"), (4, "PRICE_DATE_PAST"), (6, "GTIN_CHECK_DIGIT")]


def test_an_edit_is_warned_in_the_words_of_its_later_dead_letter(markup):
    markup.add("Mug")

    ((_row, warning),) = markup.change("Mug", url="ftp://example.com/mug").problems(warnings=True)
    markup.build()

    assert markup.letters() == [("Mug", warning.code.name, "PENDING")]


def test_planning_renders_one_product_of_a_kind_and_not_each(markup, monkeypatch):
    calls, render = [], precheck.render
    monkeypatch.setattr(precheck, "render", lambda *args: calls.append(args) or render(*args))

    markup.shop.upload("sku,title,price,images,weight\n" + "".join(f"S{n},T,5,{IMAGE},{n}\n" for n in range(30)))

    assert len(calls) == 1


def test_a_reviewer_sees_what_a_change_does_to_the_json_ld(markup, console):
    markup.add("Mug")
    task = markup.shop.upload("sku,price,compare_at_price\nMug,5,10\n")

    page = console.sign_in("reviewer").read(f"/review/{task.public_id}/0").partition("What it does to the JSON-LD")[2]

    assert "offers.price 10.00 5.00" in page
    assert "StrikethroughPrice" in page

    new = Shop(markup.site, "new", trusted=False).upload(
        "product,title,price,images\ncup,Cup,5,https://a.example/c.jpg\n"
    )
    page = console.sign_in("admin").read(f"/review/{new.public_id}/0").partition("What it does to the JSON-LD")[2]
    assert "sku — ‹id of new SKU 1›" in page
    assert "-1" not in page


@pytest.mark.parametrize(
    ("name", "value"),
    [("pattern-acme", "/p/{title}"), ("pattern-acme", "/shop"), ("pattern-acme", "p/{sku}"), ("image_hosts", "a/b")],
)
def test_a_setting_that_cannot_work_is_refused_and_what_was_typed_survives(markup, console, name, value):
    admin = console.sign_in("admin")
    fields = form_values(admin.get("/admin/jsonld")) | {"image_hosts": "", "storefront_hosts": "", name: value}

    refused = admin.post("/admin/jsonld", **fields)

    assert refused.status_code == 422
    assert f"“{value}”" in words(refused)
    assert refused.text.count(value) > 1


def test_an_admin_switches_a_category_off(markup, console):
    (sku_id,) = markup.add("Mug")
    markup.build()

    admin = console.sign_in("admin")
    form_on(admin.get("/admin/jsonld"), "/rollout", category="GENERAL").send(admin, mode="off")

    assert markup.served(sku_id) is None
