import gzip
import io
import logging
import re
import tempfile
import zlib
from contextlib import suppress

import pytest
from sqlalchemy import text

from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.ops.downloads import error_files
from shelfgate.sources.stock import code_files, pools
from shelfgate.worker import embedded
from tests.support.console import links
from tests.support.shop import COLLEAGUE, OPERATOR, Task
from tests.support.stock import VOUCHER

SECRET = "ZQ7XSECRET"  # every code of the search has it


@pytest.fixture(autouse=True)
def voucher(shop):
    shop.upload(VOUCHER, category="VOUCHER")


def stored(site):
    """Every value of every table and every file of the home, also unpacked."""
    with site.db.read() as conn:
        rows = [row for name in tables.metadata.tables for row in conn.execute(text(f"SELECT * FROM `{name}`"))]
    found = [value if isinstance(value, bytes) else str(value).encode() for row in rows for value in row]
    found += [path.read_bytes() for path in site.settings.home.rglob("*") if path.is_file()]
    for value in list(found):
        with suppress(zlib.error, OSError, EOFError):
            found.append(gzip.decompress(value) if value.startswith(b"\x1f\x8b") else zlib.decompress(value))
    return b"\n".join(found)


def test_a_code_is_nowhere_but_in_its_consume_and_an_audited_reveal(site, console, shop, stock, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    merchant, operator = console.sign_in("merchant", shop=shop), console.sign_in("operator")
    stock.start_codes("GIFT-2", f"{SECRET}-OTHER-1").finish()
    page = f"/stock/skus/{stock.target('GIFT').id}"
    codes = [
        f"{SECRET}-FIRST-1",
        f"{SECRET}-SECOND",
        f"{SECRET}-FIRST-1",
        f"{SECRET}-OTHER-1",
        f"{SECRET}\a",
        f'"{SECRET}',
    ]
    # Werkzeug would spool a file of over 500 kB to a temporary one.
    upload = "\n".join(["code", *codes, " " * 100_000, *["\t" * 1000] * 500]).encode()
    head = b'--b\r\nContent-Disposition: form-data; name="%s"'
    parts = [b"csrf_token", b"token", b'file"; filename="codes.csv'], [merchant.csrf_token.encode(), b"t", upload]
    body = b"".join(head % name + b"\r\n\r\n" + value + b"\r\n" for name, value in zip(*parts, strict=True)) + b"--b--"
    with monkeypatch.context() as watched:
        for name in ("TemporaryFile", "NamedTemporaryFile", "mkstemp"):
            watched.setattr(tempfile, name, None)
        sent = merchant.client.post(f"{page}/codes/import", data=body, content_type="multipart/form-data; boundary=b")
        assert sent.status_code == 303
        task = Task(shop, shop.rows(tables.task)[-1])
        assert len(list((site.settings.home / "blobs/stock").iterdir())) == 1
        on_receipt = stored(site)
        with monkeypatch.context() as broken:  # a failure is logged with its traceback
            broken.setattr(code_files.outbox, "append", None)
            embedded.run_next(site, task_id=task.id)
        task.finish()
    assert task.counts == {"published": 2, "unchanged": 1, "failed": 3}
    assert task.errors == [(5, "POOL_CODE_ELSEWHERE"), (6, "POOL_CODE_INVALID"), (7, "POOL_CODE_INVALID")]
    assert not list((site.settings.home / "blobs/stock").iterdir())

    assert stock.send("consume", "GIFT", 1, "order", direct="yes")["codes"] == codes[:1]
    assert stock.send("consume", "GIFT", 1, "order", direct="yes", by=COLLEAGUE)["codes"] is None
    number = shop.rows(tables.stock_code)[-1].id
    assert operator.post(f"{page}/codes/reveal", number=number).status_code == 403
    assert codes[1] in merchant.post(f"{page}/codes/reveal", number=number).text
    assert SECRET not in merchant.post(f"{page}/codes/reveal", number=shop.rows(tables.stock_code)[0].id).text
    (entry,) = shop.rows(tables.audit_log, tables.audit_log.c.action == "code.revealed")
    assert (entry.actor, entry.detail["number"]) == ("merchant", number)

    shop.work()
    reports, pages, pending = io.BytesIO(), {}, [page, f"/tasks/{task.public_id}"]
    for warnings in (False, True):
        error_files.write_report(site, task.row, reports, "csv", warnings=warnings)
    while pending:
        response = merchant.get(url := pending.pop())
        pages[url] = response.data
        assert response.status_code == 200, url
        pending += {to for to in links(response) if to.startswith((page, "/tasks/")) and to not in pages} - {*pending}
    assert f"/tasks/{task.public_id}/rows/5" in pages
    assert b"POOL_CODE_REPEATED" in reports.getvalue()
    assert "Traceback" in caplog.text
    assert b"Gift card" in on_receipt  # the search does see what is stored
    places = {"receipt": on_receipt, "stored": stored(site), "log": caplog.text.encode(), "report": reports.getvalue()}
    known = re.compile(SECRET.encode(), re.IGNORECASE)
    assert [
        name for name, data in (places | pages | {"export": shop.export("csv")}).items() if known.search(data)
    ] == []


def test_generation_goes_on_where_it_stopped_and_a_batch_can_be_withdrawn(site, shop, stock, monkeypatch):
    task = stock.start_generating("GIFT", 1005, prefix="vip")
    embedded.run_next(site, task_id=task.id)
    with monkeypatch.context() as broken:
        broken.setattr(pools.outbox, "append", None)
        embedded.run_next(site, task_id=task.id)
    assert (task.status, stock.of("GIFT")) == ("PUBLISHING", (1000, 0))
    assert stock.start_generating("GIFT", 1005, prefix="vip").finish().id == task.id
    with pytest.raises(Refusal, match="OPERATION_ID_REUSED"):
        stock.start_generating("GIFT", 7)
    stock.send("lock", "GIFT", 2)
    assert re.fullmatch(r"VIP(-[2-9A-Z]{4}){4}", *stock.send("consume", "GIFT", 1)["codes"])

    with pytest.raises(Refusal, match="STOCK_INSUFFICIENT"):
        pools.withdraw(site, OPERATOR, stock.target("GIFT"), task.row)
    assert stock.of("GIFT") == (1004, 1)
    stock.start_codes("GIFT", "KEPT-1").finish()
    pools.withdraw(site, OPERATOR, stock.target("GIFT"), task.row)
    assert (stock.send("consume", "GIFT", 1)["codes"], stock.of("GIFT")) == (["KEPT-1"], (0, 0))


@pytest.mark.only("sqlite")
def test_the_upload_of_a_cancelled_or_refused_import_is_deleted_too(site, shop, stock, travel):
    stock.start_codes("GIFT", "AB12\n").cancel()
    assert stock.start_codes("GIFT", "AB12,CD34\n").finish().status == "FAILED"
    travel(minutes=2)
    shop.work()
    assert (list((site.settings.home / "blobs/stock").iterdir()), stock.of("GIFT")) == ([], None)


@pytest.mark.only("sqlite")
def test_a_buyer_gets_a_code_with_its_pin_and_never_the_title(stock):
    task = stock.start_codes("GIFT", "Gift cards 2027\ncode,pin\nAB12-CD34,0042\nAB12-CD34,9999\n").finish()
    assert task.counts == {"published": 1, "unchanged": 1}
    assert stock.send("consume", "GIFT", 1, "order", direct="yes")["codes"] == ["AB12-CD34 | PIN: 0042"]
