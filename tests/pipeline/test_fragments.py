"""A file with only some of a live product's rows leaves the rest of it alone."""

import pytest

pytestmark = pytest.mark.only("sqlite")

SHOPIFY = "Handle,Title,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,Variant Price\n"
TEE = SHOPIFY + "tee,Tee,Size,S,Color,Red,T-S,10\ntee,,,M,,Red,T-M,10\n"
MAGENTO = "sku,product_type,name,description,price,base_image,configurable_variations\n"
CHILD = "a-s,simple,A-S,Small,10,/s.jpg,\n"
FAMILY = MAGENTO + CHILD + 'a,configurable,Anorak,Warm,,/a.jpg,"sku=a-s,size=S"\n'
GOOGLE = "id,item_group_id,title,image_link,price,color,material\n"
RED = "g1,g,Shirt red,https://e.example/r.jpg,10 EUR,Red,cotton\n"
BLUE = "g2,g,Shirt blue,https://e.example/b.jpg,10 EUR,Blue,wool\n"


def test_shopify_rows_without_option_names_take_the_live_ones(shop):
    shop.upload(TEE)
    shop.upload(SHOPIFY + "tee,,,L,,Red,T-L,12\n")
    shop.upload("Handle,Option1 Value,Option2 Value,Variant Price\ntee,M,Red,11\n")
    assert [(line["options"], line["price"]) for line in shop.lines()] == [
        ({"Size": size, "Color": "Red"}, price) for size, price in (("S", "10.00"), ("M", "11.00"), ("L", "12.00"))
    ]


def test_an_option_without_a_column_stays(shop):
    shop.upload(TEE)
    shop.upload("Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\ntee,Tee,Size,S,T-S,11\n")
    assert (shop.sku("T-S")["options"], shop.sku("T-S")["price"]) == ({"Size": "S", "Color": "Red"}, "11.00")


def test_a_shopify_price_without_option_columns_makes_no_variant(shop):
    shop.upload(TEE)
    assert shop.upload("Handle,Title,Variant Price\ntee,Tee,11\n").errors == [(2, "AMBIGUOUS_SKU")]


@pytest.mark.parametrize("sheet", [MAGENTO + CHILD.replace("10", "11"), "ID,SKU,Name,Regular price\n7,a-s,A - S,11\n"])
def test_a_variant_without_its_parent_row_changes_only_itself(shop, sheet):
    shop.upload(FAMILY)
    shop.upload(sheet)
    line = shop.sku("a-s")
    assert (line["title"], line["description"], line["images"], line["price"]) == (
        "Anorak",
        "Warm",
        ["/a.jpg"],
        "11.00",
    )


def test_paths_without_a_base_keep_the_live_links(shop):
    shop.upload(FAMILY, image_base_url="https://e.example/media")
    assert shop.upload(FAMILY).counts == {"unchanged": 2}


def test_one_item_of_a_google_group_spares_the_title_and_the_other_pictures(shop):
    shop.upload(GOOGLE + RED + BLUE)
    assert shop.upload(GOOGLE + BLUE).counts == {"unchanged": 1}
    shop.upload(GOOGLE + RED.replace("r.jpg", "new.jpg"))
    assert shop.sku("g2")["images"] == ["https://e.example/new.jpg", "https://e.example/b.jpg"]
    shop.upload(GOOGLE + BLUE.replace("Shirt blue", "Oxford shirt"))
    assert [line["title"] for line in shop.lines()] == ["Shirt red", "Oxford shirt"]
    assert shop.live("g").product.title == "Shirt"


def test_a_sale_price_under_an_old_end_is_warned_of(shop):
    shop.upload("sku,title,price,sale_price,sale_until\nA1,Apron,10,9,2020-01-31\n")
    assert shop.upload("sku,sale_price\nA1,8.50\n").warnings == [(2, "SALE_ALREADY_OVER")]


def test_an_empty_woocommerce_stock_ends_the_count_only_beside_an_availability(shop):
    shop.upload("sku,title,price,stock\nA1,Apron,10,4\n")
    shop.upload("SKU,Regular price,Stock\nA1,11,\n")
    assert shop.sku("A1")["stock"] == 4
    shop.upload("SKU,Regular price,Stock,In stock?\nA1,11,,1\n")
    assert shop.sku("A1")["stock"] is None
