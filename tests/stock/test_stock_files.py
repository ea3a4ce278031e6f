import io

import pytest
from openpyxl import load_workbook

from shelfgate.runner import embedded
from shelfgate.sheets import error_files, stock_files
from shelfgate.supply import tasks
from shelfgate.supply.stock import batches
from tests.support.stock import HOTEL, MUG, VOUCHER


def test_rows_apply_in_order_and_a_bad_one_fails_alone_until_it_is_corrected(site, shop, stock):
    shop.upload(MUG + "CUP,Cup,5,,\n")
    shop.upload(HOTEL, category="HOTEL")
    shop.upload(VOUCHER, category="VOUCHER")
    stock.send("restock", "MUG", 1, "sent")
    rows = [
        "CUP,initialise,5,,,,a",
        "CUP,lock,4,,,,b",
        "CUP,adjust,-2,,,Broken,c",
        "CUP,lock,4,,,,b",
        "MUG,restock,1,,,,sent",
        "MUG,restock,2,,,,sent",
        "MUG,adjust,500,,,Found,",
        f"ROOM,set,3,{stock.day(1)},{stock.day(2)},,",
        "NONE,set,1,,,,",
        "MUG,set,many,,,,",
        "GIFT,consume,1,,,,",
        "MUG,restock,1,,,,d,000",
    ]
    task = stock.start_file("\n".join(["SKU,operation,quantity,date,until,reason,Operation ID", *rows])).finish()
    assert task.counts == {"published": 3, "unchanged": 2, "in_review": 1, "failed": 6}
    assert task.errors == [
        (4, "STOCK_INSUFFICIENT"),
        (7, "OPERATION_ID_REUSED"),
        (10, "STOCK_SKU_UNKNOWN"),
        (11, "STOCK_QUANTITY_INVALID"),
        (12, "POOL_NOT_BY_FILE"),
        (13, "TOO_MANY_CELLS"),
    ]
    task.approve()
    assert [stock.of(sku) for sku in ("CUP", "MUG", "ROOM")] == [(5, 4), (511, 0), (6, 0)]
    assert stock.send("lock", "CUP", 4, "b")["task_id"] == task.public_id
    assert not list((site.settings.home / "blobs/stock").iterdir())

    failed, corrected = io.BytesIO(), io.BytesIO()
    error_files.write_failed_rows(site, task.row, failed, "xlsx")
    book = load_workbook(failed)
    book.active["C2"] = -1
    book.active.delete_rows(3, 5)
    book.save(corrected)
    assert (stock.start_file(corrected.getvalue()).finish().counts, stock.of("CUP")) == ({"published": 1}, (4, 4))


@pytest.mark.only("sqlite")
def test_a_file_that_is_refused_changes_nothing(shop, stock):
    shop.upload(MUG)
    template = io.BytesIO()
    stock_files.write_template(template, "xlsx")
    late_fault = "sku,operation,quantity\n" + "MUG,restock,1\n" * 501 + 'MUG,"restock,1\nmore\n'
    files = {template.getvalue(): "FILE_NO_ROWS", MUG: "STOCK_COLUMNS_MISSING", late_fault: "QUOTE_UNCLOSED"}
    for content, code in files.items():
        assert tasks.refusal_of(stock.start_file(content).finish().row).code.name == code
    assert stock.of("MUG") == (10, 0)


@pytest.mark.only("sqlite")
def test_a_slice_that_breaks_is_applied_once(site, shop, stock, monkeypatch):
    shop.upload(MUG)
    task = stock.start_file("sku,operation,quantity\n" + "MUG,restock,1\n" * 600)
    embedded.run_next(site, task_id=task.id)
    embedded.run_next(site, task_id=task.id)
    with monkeypatch.context() as broken:
        broken.setattr(batches.outbox, "append", None)
        embedded.run_next(site, task_id=task.id)
    assert (task.counts, stock.of("MUG")) == ({"published": 500, "working": 100}, (510, 0))
    assert (task.finish().status, stock.of("MUG")) == ("PUBLISHED", (610, 0))
