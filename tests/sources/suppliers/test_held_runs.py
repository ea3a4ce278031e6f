"""A supplier's run waits as a whole, like any other task."""

import pytest

from tests.support.suppliers import FLAT, Supplier, record


@pytest.mark.only("sqlite")
def test_a_full_run_that_drops_most_skus_waits_with_the_counts_of_the_rest(shop, server):
    server.records, server.size = [record(n, left=5) for n in range(30)], 30
    supplier = Supplier(shop, server.setup(mapping=(*FLAT, ("stock", "left")), delisting_percent=100))
    supplier.full()
    server.records = [record(n, left=2) for n in range(5)]
    task = supplier.full().task
    assert (task.counts, shop.sku("S0")["stock"], len(supplier.on_sale())) == ({"in_review": 30}, 5, 30)
    task.approve()
    assert (shop.sku("S0")["stock"], len(supplier.on_sale())) == (2, 5)
