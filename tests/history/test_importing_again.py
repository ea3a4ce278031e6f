"""What an undo took offline counts as new."""

import pytest

from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.history import edit_sku, spared, undo, values
from tests.support.shop import COLLEAGUE, Shop

SHIRTS = "product,sku,title,option:Size,price\n"
sqlite_only = pytest.mark.only("sqlite")


def statuses(shop):
    return {line["sku"]: line["status"] for line in shop.lines()}


@pytest.mark.parametrize("mode", ["upsert", "create"])
def test_it_comes_back_online_as_created_under_its_old_id_with_no_large_move(shop, mode):
    undo(shop.upload("sku,title,price,stock\nC,Cup,1200,4\n"))
    sku_id = shop.sku("C")["sku_id"]
    again = shop.upload("sku,title,price,stock\nC,Cup,12,4\n", mode=mode)
    assert again.counts == {"published": 1}
    assert [row.action for row in shop.rows(tables.item, tables.item.c.task_id == again.id)] == ["CREATE"]
    assert values(shop, "C", "sku_id", "status", "price", "stock") == (sku_id, "online", "12.00", 4)
    assert shop.upload("sku,price\nC,13\n").counts == {"published": 1}
    assert shop.upload("sku,price\nC,130\n").counts == {"in_review": 1}


@sqlite_only
def test_a_file_that_only_updates_does_not_bring_it_back(shop):
    undo(shop.upload("sku,title,price\nC,Cup,12\n"))
    assert shop.upload("sku,title,price\nC,Cup,12\n", mode="update").errors == [(2, "SKU_NOT_FOUND")]
    assert shop.upload("sku,price\nC,12\n").errors == [(2, "TITLE_MISSING")]
    assert statuses(shop) == {"C": "offline"}


@sqlite_only
def test_from_an_untrusted_source_it_is_reviewed_however_it_comes_back(site):
    shop = Shop(site, trusted=False)
    undo(shop.upload("sku,title,price\nC,Cup,12\nD,Dish,12\n").approve())
    again = shop.upload("sku,title,price\nC,Cup,12\n")
    by_hand = edit_sku(shop, "D", status="online")
    assert (again.counts, by_hand.counts) == ({"in_review": 1}, {"in_review": 1})
    again.approve()
    assert statuses(shop) == {"C": "online", "D": "offline"}


@sqlite_only
def test_the_undone_files_values_stay_behind_and_a_colleagues_edit_comes_along(shop):
    bad = shop.upload("sku,title,price,sale_price,brand\nC,Cup,12,1,Wrong\n")
    shop.upload("sku,description\nC,Written by hand\n", by=COLLEAGUE)
    undo(bad)
    shop.upload("sku,title,price\nC,Cup,12\n")
    assert values(shop, "C", "price", "brand", "description") == ("12.00", None, "Written by hand")


def test_only_the_variants_that_are_imported_again_come_back(shop):
    undo(shop.upload(SHIRTS + "shirt,S,Shirt,Smal,10\nshirt,M,Shirt,M,10\n"))
    again = shop.upload(SHIRTS + "shirt,S,Shirt,Small,10\nshirt,L,Shirt,L,10\n")
    assert "CODE_IN_USE" not in {code for _, code in again.warnings}
    assert statuses(shop) == {"S": "online", "M": "offline", "L": "online"}
    assert shop.sku("S")["options"] == {"Size": "Small"}
    undo(again)
    assert set(statuses(shop).values()) == {"offline"}


@sqlite_only
def test_a_variant_added_to_an_older_product_goes_and_comes_alone(shop):
    shop.upload(SHIRTS + "shirt,S,Shirt,S,10\n")
    undo(shop.upload(SHIRTS + "shirt,M,Shirt,M,1000\n", approve=True))
    assert statuses(shop) == {"S": "online", "M": "offline"}
    assert shop.upload("sku,price\nM,10\n", mode="update").errors == [(2, "SKU_NOT_FOUND")]
    assert shop.upload(SHIRTS + "shirt,M,Shirt,M,10\n", mode="create").counts == {"published": 1}
    assert statuses(shop) == {"S": "online", "M": "online"}


@sqlite_only
def test_a_variant_that_a_colleague_added_or_put_on_sale_stays_online(shop):
    bad = shop.upload(SHIRTS + "shirt,S,Shirt,S,10\nshirt,M,Shirt,M,10\n")
    shop.upload(SHIRTS + "shirt,L,Shirt,L,10\n", by=COLLEAGUE)
    edit_sku(shop, "shirt", status="offline")
    edit_sku(shop, "shirt", status="online")
    assert spared(undo(bad)) == [("S · Size: S", "status", "colleague")]
    assert statuses(shop) == {"S": "online", "M": "offline", "L": "online"}


@sqlite_only
def test_a_product_taken_offline_in_a_hurry_before_the_undo_counts_as_new_too(shop):
    bad = shop.upload("sku,title,price\nC,Cup,1200\n")
    shop.edit(Edit("C", 1, Patch({"status": "offline"})), by=COLLEAGUE)
    undo(bad)
    shop.upload("sku,title,price\nC,Cup,12\n")
    assert values(shop, "C", "status", "price") == ("online", "12.00")


@sqlite_only
def test_rows_that_were_wrongly_grouped_come_back_as_products_of_their_own(shop):
    undo(shop.upload("product,sku,title,price\nkitchen,C,Cup,12\nkitchen,D,Dish,12\n"))
    assert shop.upload("sku,title,price\nC,Cup,12\nD,Dish,12\n").counts == {"published": 2}
    assert shop.upload("sku,price\nD,13\n").counts == {"published": 1}
    assert (shop.live("D").product.title, shop.live("kitchen").version) == ("Dish", 2)


@sqlite_only
def test_its_own_export_leaves_it_as_it_is(shop):
    undo(shop.upload("sku,title,price\nC,Cup,12\n"))
    assert shop.upload(shop.export("csv")).counts == {"unchanged": 1}
