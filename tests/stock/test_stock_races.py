"""Threads with connections of their own, started together. `verify` runs after each test, as after all."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from shelfgate.infra.db import tables
from tests.support.stock import HOTEL, MUG, VOUCHER


def together(*calls):
    gate = Barrier(len(calls))

    def run(call):
        gate.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def test_buyers_never_get_more_than_there_is(shop, stock):
    shop.upload(MUG)
    orders = [partial(stock.send, "lock", "MUG", 1), partial(stock.send, "consume", "MUG", 1, direct="yes")] * 10
    told = together(*orders)
    done = Counter(one["operation"] for one in told if one["outcome"] == "applied")
    assert (done.total(), stock.of("MUG")) == (10, (10 - done["consume"], done["lock"]))

    shop.upload(HOTEL, category="HOTEL")
    stock.send("set", "ROOM", 2, date=stock.day(1), until=stock.day(5))
    stays = [partial(stock.send, "lock", "ROOM", 1, date=stock.day(n), until=stock.day(n + 2)) for n in (1, 2, 3) * 4]
    assert [one["outcome"] for one in together(*stays)].count("applied") == 2  # every stay needs the third night
    assert stock.of("ROOM") == (10, 6)


def test_no_restock_or_sale_is_lost_beside_a_count_and_a_file(shop, stock):
    shop.upload(MUG)
    sheet = shop.upload("sku,stock\nMUG,100\n", confirmed=False)
    file = stock.start_file("sku,operation,quantity\n" + "MUG,restock,1\n" * 20)
    others = [partial(stock.send, "restock", "MUG", 10), partial(stock.send, "consume", "MUG", 1, direct="yes")] * 5
    together(sheet.confirm, file.finish, *others)
    assert stock.of("MUG") == (100 + 20 + 50 - 5, 0)


def test_no_code_is_handed_out_twice_and_a_repeat_in_flight_gets_the_same(shop, stock):
    shop.upload(VOUCHER, category="VOUCHER")
    listed = "".join(f"CODE-{n}\n" for n in range(15))
    imports = together(*(stock.start_codes("GIFT", listed).finish for _ in range(2)))
    assert (sum(task.row.success_count for task in imports), stock.of("GIFT")) == (15, (15, 0))

    orders = [partial(stock.send, "consume", "GIFT", 2, f"order {n}", direct="yes") for n in range(10)]
    told = together(*orders, *orders)
    assert told[:10] == told[10:]
    handed = [code for one in told[:10] for code in one["codes"] or ()]
    assert (len(handed), len(set(handed)), stock.of("GIFT")) == (14, 14, (1, 0))
    assert shop.count(tables.task, tables.task.c.routine) == 10
