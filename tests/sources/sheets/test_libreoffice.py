"""Downloads that LibreOffice has opened and saved again."""

import subprocess

import pytest

from tests.sources.sheets.test_corrections import conflicts, failed_rows, values
from tests.support.servers import program
from tests.support.sheets import edited
from tests.support.shop import COLLEAGUE

CATALOG = (
    "sku,title,description,price,stock,gtin,sale_price,sale_from,sale_until\n"
    '00731,=Best 耳机,"Two\nlines, ""quoted""",1234.50,4,0012345678905,1200,2090-01-01,2090-01-31\n'
    "1E5,3-4,,0.0125,,,,,\n"
    "12345678901234567890,TRUE,,100,5,,,,\n"
)
FAILING = "sku;title;price;stock\n007;=Bag;1.234,50;abc\nS-2;Shifted;Rug;19,90;7\n12345678901234567890;;105;x\n"


def saved_by_libreoffice(folder, **sheets):
    """Open and save the workbooks, with one start of the program."""
    paths = [folder / f"{name}.xlsx" for name in sheets]
    for path, content in zip(paths, sheets.values(), strict=True):
        path.write_bytes(content)
    options = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([program("soffice"), *options, "--outdir", folder / "saved", *paths], check=True, timeout=300)
    return [(folder / "saved" / f"{name}.xlsx").read_bytes() for name in sheets]


@pytest.mark.only("sqlite")
def test_an_export_and_failed_rows_come_back_with_only_their_edits(shop, tmp_path):
    assert shop.upload(CATALOG).counts == {"published": 3}
    task = shop.upload(FAILING)
    assert task.counts == {"failed": 3}
    export = shop.export("xlsx")
    failed = edited(edited(failed_rows(task, "xlsx"), 0, stock=3), 2, stock=6)
    untouched, restocked, failed = saved_by_libreoffice(
        tmp_path, untouched=export, restocked=edited(export, 0, stock=9), failed=failed
    )
    before = shop.lines()
    assert shop.upload(untouched).counts == {"unchanged": 3}
    assert shop.lines() == before

    shop.upload("sku,price\n12345678901234567890,115\n", by=COLLEAGUE)
    assert shop.upload(restocked).counts == {"published": 1, "unchanged": 2}
    assert values(shop, "00731", "stock", "version") == [9, 1]

    correction = shop.upload(failed)
    assert correction.errors == [(3, "TOO_MANY_CELLS"), (4, "VERSION_CONFLICT")]
    assert conflicts(correction) == [("price", "100", "115", "105")]
    assert values(shop, "007", "title", "price", "stock") == ["=Bag", "1234.50", 3]
    shop.upload(edited(failed, 1, title="Shifted rug", price=19.9, stock=7, shelfgate_extra_1=None))
    assert values(shop, "S-2", "price", "stock") == ["19.90", 7]
    assert values(shop, "12345678901234567890", "price", "stock") == ["115.00", 5]
