"""A row is found by any of its cells."""

import pytest

from shelfgate.pipeline import row_search
from tests.support.console import links
from tests.support.shop import Shop

SHEET = (
    "product,sku,title,option:Size,price,notes\n"
    "tee,T1,Linen tee,S,10,\ntee,T2,,M,1o,\n,K1,Großer Drachen,,2o,from Porto 4006381333931\n,M1,Mug,,5,from Porto\n"
)


def rows_found(user, url, **query):
    found = (link.partition("/rows/")[2] for link in links(user.get(url, query_string=query)))
    return sorted({int(number) for number in found if number})


def test_a_tasks_rows_are_found_by_words_of_any_cell_or_of_their_products_title(console, shop):
    url, user = f"/tasks/{shop.upload(SHEET).public_id}/rows", console.sign_in("merchant", shop=shop)
    assert rows_found(user, url, q="drachen GROSSER") == [2]
    assert rows_found(user, url, q="porto") == [2, 3]
    assert rows_found(user, url, q="porto", show="failed") == [2]
    assert rows_found(user, url, q="linen", show="failed") == [1]
    assert rows_found(user, url, q="04006381333931") == [2]
    assert rows_found(user, url, q="%") == []


@pytest.mark.only("sqlite")
def test_paging_through_matches_skips_none(console, shop, monkeypatch):
    monkeypatch.setattr(row_search, "_PAGE_SIZE", 1)
    url, user = f"/tasks/{shop.upload(SHEET).public_id}/rows", console.sign_in("merchant", shop=shop)
    (following,) = (link for link in links(user.get(f"{url}?q=porto")) if "after=2" in link and "q=porto" in link)
    assert f"{url}/3" in links(user.get(following))


@pytest.mark.parametrize("url", ["/search", "/preview"])
def test_the_searches_of_the_whole_site_find_the_users_own_failed_rows(console, shop, url):
    shop.upload(SHEET)
    assert rows_found(console.sign_in("merchant", shop=shop), url, q="drachen") == [2]
    assert rows_found(console.sign_in("rival", "merchant", shop=Shop(shop.site, "other")), url, q="drachen") == []
