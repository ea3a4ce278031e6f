"""Pictures, titles, brands and parents, as the platforms' files mean them."""

import json

import pytest

from shelfgate.pipeline.plan.titles import shared_title
from tests.support.jsonld import Markup

pytestmark = pytest.mark.only("sqlite")

AT = "https://e.example/"
GOOGLE = "id,item_group_id,title,image_link,price,color,size\n"
TEAL = f"P1,P,Rain parka - Teal - S,{AT}t.jpg,80 EUR,Teal,S\n"
SAND = f"P2,P,Rain parka - Sand - XL,{AT}s.jpg,80 EUR,Sand,XL\n"
MAGENTO = "sku,product_type,name,product_online,price,configurable_variations\n"
CHILD = "C-S,simple,Cap S,1,9,\n"
PARENT = '{0},configurable,Cap {0},{1},,"sku=C-S,size=S"\n'.format


@pytest.mark.parametrize(
    "sheet",
    [
        "id,title,price,additional_image_link,image_link,additional_image_link\nA,Mug,5,@2.jpg,@1.jpg,@3.jpg\n",
        "id,title,price,image_link,additional_image_link_2,additional_image_link_1\nA,Mug,5,@1.jpg,@3.jpg,@2.jpg\n",
        "Handle,Title,Variant SKU,Variant Price,Image Src,Image Position\nm,Mug,A,5,@3.jpg,10\nm,,,,@1.jpg,1\n"
        "m,,,,@2.jpg,2\n",
        "product,sku,title,price,images\nm,A,Mug,5,@1.jpg\nm,,,,@2.jpg\nm,,,,@3.jpg\n",
        "sku,title,price,images\nA,Mug,5,@1.jpg\nA,,,@2.jpg\nA,Mug,5,@3.jpg\n",
        'sku,name,price,base_image,additional_images,hide_from_product_page\nA,Mug,5,/1.jpg,"/o/ld.jpg,/2.jpg,/3.jpg",'
        "/o/ld.jpg\n",
    ],
    ids=["repeated", "numbered", "positions", "product rows", "sku rows", "hidden"],
)
def test_a_product_gets_the_pictures_that_its_shop_shows_in_their_order(shop, sheet):
    sheet = sheet.replace("@", AT)
    task = shop.upload(sheet, image_base_url=AT)
    assert (shop.sku("A")["images"], task.warnings) == ([f"{AT}{n}.jpg" for n in (1, 2, 3)], [])
    assert list(shop.upload(sheet, image_base_url=AT).counts) == ["unchanged"]


@pytest.mark.parametrize(
    "sheets",
    [
        [GOOGLE + TEAL + SAND],
        [GOOGLE + TEAL, GOOGLE + SAND],
        ["sku,product,title,images,price,option:Color,option:Size\n" + TEAL + SAND],
    ],
    ids=["feed", "one by one", "own sheet"],
)
def test_each_variant_keeps_its_own_title(shop, console, sheets):
    assert [shop.upload(sheet).warnings for sheet in sheets] == [[]] * len(sheets)
    markup = Markup(shop, console)
    markup.build()
    group = json.loads(markup.dump()[0])
    titles = ["Rain parka - Teal - S", "Rain parka - Sand - XL"]
    assert (group["name"], [variant["name"] for variant in group["hasVariant"]]) == ("Rain parka", titles)
    assert [line["title"] for line in shop.lines()] == titles
    for again in (*sheets, shop.export("csv"), shop.export("xlsx")):
        assert list(shop.upload(again).counts) == ["unchanged"]


def test_variants_that_come_to_share_a_title_lose_their_own(shop):
    shop.upload(GOOGLE + TEAL + SAND)
    shop.upload(GOOGLE + TEAL.replace(" - Teal - S", " lined") + SAND.replace(" - Sand - XL", " lined"))
    product = shop.live("P").product
    assert (product.title, [sku.title for sku in product.skus]) == ("Rain parka lined", [None, None])


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("Red cotton tee, S", "Light Blue cotton tee, M", "cotton tee"),
        ("Men's tee (Red / S)", "Men's tee (Light Blue / M)", "Men's tee"),
        ("Tee in Red - Size S", "Tee in Light Blue - Size M", "Tee"),
        ("Red Sea map - Red - framed", "Red Sea map - Light Blue - framed", "Red Sea map - framed"),
        ("Tee - Crimson - Small", "Tee - Sky - Medium", "Tee"),
        ("纯棉短袖Red款S", "纯棉短袖Light Blue款M", "纯棉短袖款"),
    ],
)
def test_a_groups_title_names_no_one_variant(first, second, shared):
    options = [[("Color", "Red"), ("Size", "S")], [("Color", "Light Blue"), ("Size", "M")]]
    assert shared_title(list(zip((first, second), options, strict=True))) == shared


@pytest.mark.parametrize(("kind", "dialect"), [("simple", "woocommerce"), ("Kitchen", "generic")])
def test_the_brand_is_the_most_specific_term(shop, kind, dialect):
    cells = ["Oka > Oka Kids", '"Oka, Oka > Oka Pro"', r'"Ash\, Elm & Co"']
    rows = "".join(f"{kind},A{n},Mug,5,{cell}\n" for n, cell in enumerate(cells))
    assert shop.upload("Type,SKU,Name,Price,Brands\n" + rows).row.dialect == dialect
    assert [line["brand"] for line in shop.lines()] == ["Oka Kids", "Oka Pro", "Ash, Elm & Co"]


def test_a_comma_separates_brands_only_in_woocommerces_own_column(shop):
    shop.upload('Type,SKU,Name,Regular price,Brands\nsimple,A,Mug,5,"Oka, Elm"\n')
    shop.upload('Type,SKU,Name,Regular price,Brand\nsimple,B,Mug,5,"Oka, Inc."\n')
    assert [line["brand"] for line in shop.lines()] == ["Oka", "Oka, Inc."]


@pytest.mark.parametrize("parents", [PARENT("OLD", 2) + PARENT("NEW", 1), PARENT("NEW", 1) + PARENT("OLD", 2)])
def test_a_child_of_two_parents_belongs_to_the_enabled_one(shop, parents):
    task = shop.upload(MAGENTO + CHILD + parents)
    assert task.counts == {"published": 2, "unchanged": 1}
    assert [(line["product"], line["status"]) for line in shop.lines()] == [("NEW", "online")]


def test_a_child_of_two_enabled_parents_fails_unless_it_is_live(shop):
    both = MAGENTO + CHILD.replace("9", "10") + PARENT("A", 1) + PARENT("B", 1)
    ((_, problem),) = shop.upload(both).problems()
    assert (problem.code.name, problem.params, shop.lines()) == ("SEVERAL_PARENTS", {"parents": "“A”, “B”"}, [])
    shop.upload(MAGENTO + CHILD + PARENT("B", 1))
    assert shop.upload(both).errors == []
    assert [(line["product"], line["title"], line["price"]) for line in shop.lines()] == [("B", "Cap B", "10.00")]
