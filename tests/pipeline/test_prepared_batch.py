"""What happens between a batch's preparation and its lock counts as much as what happened before."""

import pytest

from shelfgate import clock
from shelfgate.catalog.categories import add_brands, current_templates
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.pipeline import risk
from shelfgate.pipeline.apply import batch, job
from tests.support.history import edit_sku, values


@pytest.fixture
def import_around(shop, monkeypatch):
    """Raises two prices by a tenth, and calls `meanwhile` just after the preparation."""
    shop.upload("sku,title,price\nA,Apron,100\nB,Bowl,100\n")

    def run(meanwhile):
        def interrupted(*args, prepare=job.prepare):
            monkeypatch.setattr(job, "prepare", prepare)
            prepared = prepare(*args)
            assert [result.revision.after.version for result in prepared.results.values()] == [2, 2]
            meanwhile()
            return prepared

        monkeypatch.setattr(job, "prepare", interrupted)
        return shop.upload("sku,price\nA,110\nB,110\n")

    return run


def test_undisturbed_it_leaves_no_evaluation_to_be_done_under_the_lock(import_around, monkeypatch):
    for function in (batch.evaluate, batch.revision_of):
        monkeypatch.delattr(batch, function.__name__)
    assert import_around(lambda: None).counts == {"published": 2}


def test_an_edit_of_another_field_is_kept(shop, import_around):
    assert import_around(lambda: edit_sku(shop, "A", mpn="M-1")).counts == {"published": 2}
    assert (values(shop, "A", "price", "mpn"), shop.live("A").version) == (("110.00", "M-1"), 3)


def test_an_edit_of_the_same_field_is_a_conflict(shop, import_around):
    assert import_around(lambda: edit_sku(shop, "A", price="105")).errors == [(2, "VERSION_CONFLICT")]
    assert [values(shop, code, "price") for code in "AB"] == [("105.00",), ("110.00",)]


def test_a_stricter_policy_holds(site, import_around):
    def tighten():
        with site.db.write() as conn:
            risk.save_policy(conn, COMMAND_LINE, risk.RiskPolicy(medium_from=1, high_from=2))

    assert import_around(tighten).counts == {"in_review": 2}


def test_a_brand_that_is_removed_meanwhile_fails_only_where_brands_must_be_listed(site, shop, monkeypatch):
    with site.db.write() as conn:
        add_brands(conn, ["Acme"])
        general = current_templates(conn)["GENERAL"].model_dump(mode="json", exclude={"code", "version"})
        strict = {"code": "STRICT", "version": 1, "definition": general | {"name": "Strict", "creates_brands": False}}
        conn.execute(tables.category_template.insert().values(**strict, created_by="x", created_at=clock.now()))

    def interrupted(*args, prepare=job.prepare):
        prepared = prepare(*args)
        site.db.transact(lambda conn: conn.execute(tables.brand.delete()))
        return prepared

    monkeypatch.setattr(job, "prepare", interrupted)
    task = shop.upload("sku,title,price,brand,category\nA,Apron,5,Acme,GENERAL\nB,Bowl,5,Acme,STRICT\n")
    assert (task.counts, task.errors) == ({"published": 1, "failed": 1}, [(3, "BRAND_NOT_FOUND")])
