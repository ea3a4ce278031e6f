"""Two publishes of one product, in two threads whose transactions overlap on a real MySQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shelfgate import catalog
from shelfgate.infra.db import tables
from shelfgate.pipeline import tasks
from tests.support.history import values
from tests.support.shop import COLLEAGUE, OPERATOR

pytestmark = pytest.mark.only("mysql")

ROUNDS = 5


@pytest.fixture
def race(shop, monkeypatch):
    def run(first, second):
        """Both are planned against one version, and both transactions are open before either asks for the lock."""
        rivals = [shop.upload(first, confirmed=False), shop.upload(second, confirmed=False, by=COLLEAGUE)]
        for rival in rivals:
            tasks.confirm(shop.site, OPERATOR, rival.row)
        start, lock, arrived = threading.Barrier(2, timeout=60), catalog.lock, set()

        def together(*args):
            if threading.get_ident() not in arrived:  # a retry after a deadlock comes alone
                arrived.add(threading.get_ident())
                start.wait()
            return lock(*args)

        with monkeypatch.context() as patched, ThreadPoolExecutor(2) as pool:
            patched.setattr(catalog, "lock", together)
            list(pool.map(lambda rival: rival.finish(), rivals))
        assert (len(arrived), start.broken) == (2, False)
        return rivals

    shop.upload("sku,title,price\n" + "".join(f"S{n},Thing,100\n" for n in range(ROUNDS)))
    return run


def test_on_the_same_field_one_wins_and_the_other_is_a_conflict(shop, race):
    for code in (f"S{n}" for n in range(ROUNDS)):
        rivals = dict(
            zip(("101.00", "102.00"), race(f"sku,price\n{code},101\n", f"sku,price\n{code},102\n"), strict=True)
        )
        price, version = values(shop, code, "price", "version")
        assert (rivals.pop(price).counts, version) == ({"published": 1}, 2)
        ((proposed, loser),) = rivals.items()
        ((_, problem),) = loser.problems()
        assert problem.code.name == "VERSION_CONFLICT"
        assert [float(problem.params[side]) for side in ("base", "live", "proposed")] == [
            100,
            float(price),
            float(proposed),
        ]


def test_on_different_fields_both_land(shop, race):
    for code in (f"S{n}" for n in range(ROUNDS)):
        rivals = race(f"sku,price\n{code},101\n", f"sku,title\n{code},Renamed\n")
        assert [rival.counts for rival in rivals] == [{"published": 1}] * 2
        assert values(shop, code, "price", "title", "version") == ("101.00", "Renamed", 3)


def test_of_two_that_create_one_product_one_wins(shop, race):
    rivals = race("sku,title,price\nNew,New,101\n", "sku,title,price\nNew,New,102\n")
    assert sorted(rival.errors for rival in rivals) == [[], [(2, "VERSION_CONFLICT")]]
    assert shop.count(tables.spu) == ROUNDS + 1
