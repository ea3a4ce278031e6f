import pytest

from shelfgate.channels.jsonld import releases, rollout
from shelfgate.channels.jsonld.rollout import RolloutMode
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.console import links, words
from tests.support.shop import Shop

SIZES = [{"options": [["Size", "S"]]}, {"options": [["Size", "M"]], "price": "12"}]


@pytest.fixture
def support(console):
    return console.sign_in("support")


def preview(visitor, text):
    response = visitor.get("/preview", query_string={"q": text})
    response = visitor.get(response.location) if response.location else response
    assert response.status_code == 200
    return response


def test_support_finds_a_sku_by_whatever_they_were_given(markup, support):
    (mug,) = markup.add("Mug", title="Blue enamel mug", skus=[{"gtin": "4006381333931"}])
    _small, medium = markup.add("Shirt", skus=SIZES, url="https://shop.example.com/shirt")
    markup.build()

    for text in ("mug", "04006381333931", "enamel blue", f"https://www.example.com/p/{mug}.html?utm=x"):
        assert preview(support, text).request.args["sku"] == str(mug), text
    for text in (
        "shirt-2",
        medium,
        *(f"{scheme}shop.example.com/shirt?variant={medium}" for scheme in ("https://", "")),
    ):
        assert "Thing Shirt - M 12.00 EUR · In stock" in words(preview(support, text)), text
    for text in ("teapot", "https://[broken", "9" * 40):
        assert "No published product matches" in words(preview(support, text))


def test_a_number_is_a_word_of_a_title_before_it_is_an_id_and_a_title_leads_to_a_served_variant(markup, support):
    (mug,) = markup.add("Mug")
    _offline, served = markup.add("Case", title=f"Phone case {mug}", skus=[SIZES[0] | {"status": "offline"}, SIZES[1]])
    markup.shop.work()

    for text, sku_id in ((mug, served), ("phone case", served), (f"/jsonld/{mug}.json", mug)):
        assert preview(support, text).request.args["sku"] == str(sku_id), text


@pytest.mark.only("sqlite")
def test_a_storefront_url_is_read_by_the_merchants_pattern(markup, support):
    markup.set_options(url_patterns={"acme": "https://shop.example.com/products/{product}"})
    _mug, cup = markup.add("Mug", "Tea cup")
    markup.build()

    assert preview(support, markup.served(cup)["url"]).request.args["sku"] == str(cup)


@pytest.mark.only("sqlite")
def test_a_merchant_finds_only_their_own(markup, console):
    (sku_id,) = markup.add("Mug")
    markup.build()
    rival = console.sign_in("rival", "merchant", shop=Shop(markup.site, "rival"))

    for text in ("Mug", "thing", sku_id, f"/p/{sku_id}.html"):
        assert "No published product matches" in words(preview(rival, text))
    assert rival.get(f"/products/{markup.shop.live('Mug').id}/jsonld").status_code == 404


@pytest.mark.only("sqlite")
def test_each_value_has_its_source_and_missing_ones_are_named(markup, support):
    markup.add("Mug", skus=[{"sale_price": "8"}])
    markup.build()

    page = words(preview(support, "Mug"))

    assert "price Required 8.00 The sale price" in page.replace("priceRequired", "price Required")
    assert "Missing The brand" in page
    assert "Missing The barcode" in page


@pytest.mark.only("sqlite")
def test_one_sentence_says_why_it_is_missing_or_stale(markup, support):
    markup.add("Mug")
    markup.add("Bare", images=[])
    markup.add("Gone", status="offline")
    assert "No worker is running" in words(preview(support, "Mug"))
    markup.build()

    assert "matches the published product" in words(preview(support, "Mug"))
    assert "has no image" in words(preview(support, "Bare"))
    assert "has no image" in support.read(f"/products/{markup.shop.live('Bare').id}")
    assert "The SKU is offline" in words(preview(support, "Gone"))
    markup.change("Mug", sku={"price": "11"})
    assert "PublishedVersion 2 Served Version 1" in words(preview(support, "Mug"))
    markup.build()
    markup.do(releases.roll_back, 1)
    assert "back to those of release 1" in words(preview(support, "Mug"))
    markup.do(rollout.switch, "GENERAL", RolloutMode.OFF)
    assert "switched off for this category" in words(preview(support, "Mug"))


def test_the_timeline_dates_each_price_served_and_names_its_task(markup, support):
    markup.add("Mug")
    markup.build()
    repriced = markup.change("Mug", sku={"price": "11"})
    retitled = markup.change("Mug", title="A better name")
    markup.build()
    live = markup.shop.live("Mug")
    waiting = markup.shop.edit(Edit("Mug", live.version, Patch({}, {live.product.skus[0].id: {"price": "99"}})))

    page = preview(support, "Mug")

    timeline = words(page).partition("The price served")[2]
    assert [word for word in timeline.split() if word.endswith(".00")] == ["11.00", "10.00"]
    linked = " ".join(links(page))
    assert repriced.public_id in linked and waiting.public_id in linked and retitled.public_id not in linked


def test_a_product_that_was_never_published_is_found_with_the_reason(shop, console, support):
    sheet = "product,sku,title,price\njug,J-1,Tall jug,5\n,Free,Gift,0\n"
    task = Shop(shop.site, "new", trusted=False).upload(sheet)
    rival = console.sign_in("merchant", shop=shop)

    for text, said in [("JUG", "waits"), ("J-1", "waits"), ("tall", "waits"), ("free", "Its row failed: The price")]:
        page = preview(support, text)
        assert (said in words(page), f"/tasks/{task.public_id}/rows/" in page.text) == (True, True), text
        assert "No published product matches" in words(preview(rival, text))
