"""The exports and failed rows in `released/` were downloaded from the release with schema 0003. Never make them anew.

Its catalog was `CATALOG`. The failed rows are `B1,Bag,2o,3`, `S-2,Shifted,19,90,7` and `A1,Shirt,105,abc`.
"""

from pathlib import Path

import pytest

from tests.support.sheets import edited
from tests.support.shop import COLLEAGUE

RELEASED = Path(__file__).parent / "released"
CATALOG = "product,sku,title,option:Size,price,stock\nshirt,A1,Shirt,M,100,4\nshirt,A2,Shirt,L,100,5\n"


def state(shop):
    return {line["sku"]: (line["title"], line["price"], line["stock"]) for line in shop.lines()}


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_the_releases_downloads_can_be_edited_and_uploaded(shop, file_format):
    export, failed = ((RELEASED / f"{name}.{file_format}").read_bytes() for name in ("export", "failed-rows"))
    shop.upload(CATALOG)
    shop.upload("sku,title,price\nA2,Cotton,110\n", by=COLLEAGUE)
    assert shop.upload(edited(edited(export, 0, stock=7), 1, price=101)).errors == [(3, "VERSION_CONFLICT")]
    assert state(shop) == {"A1": ("Cotton", "100.00", 7), "A2": ("Cotton", "110.00", 5)}

    failed = edited(edited(edited(failed, 0, price=20), 1, price="19.90"), 2, title="Cotton", stock=6)
    assert shop.upload(failed).errors == [(3, "TOO_MANY_CELLS")]
    assert shop.upload(edited(failed, 1, stock=7)).errors == []
    assert [state(shop)[code] for code in ("A1", "B1", "S-2")] == [
        ("Cotton", "105.00", 6),
        ("Bag", "20.00", 3),
        ("Shifted", "19.90", 7),
    ]
