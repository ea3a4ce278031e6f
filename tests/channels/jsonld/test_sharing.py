"""A build that two processes share gives what one process would."""

import os

import pytest

from shelfgate import clock
from shelfgate.channels.jsonld import outcomes, render_config, sharing
from tests.support.jsonld import IMAGE


@pytest.fixture
def alone(site, shop, monkeypatch):
    """The arguments of a slice, and its outcomes. Two products have problems."""
    monkeypatch.setattr(sharing, "WORTH_SHARING", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    rows = (f"S{n},Mug {n},5,{image}\n" for n, image in enumerate([IMAGE, IMAGE, IMAGE, "", "mug.jpg", IMAGE]))
    shop.upload("sku,title,price,images\n" + "".join(rows))
    with site.db.read() as conn:
        asked = (site.db, [shop.live(f"S{n}").id for n in range(6)], render_config.load(site, conn), clock.now())
    return asked, sharing.render(*asked)


def spy(monkeypatch, before=lambda: None):
    """The sizes of the parts that this process renders."""
    sizes, render = [], outcomes.render_products

    def spying(db, spu_ids, *args):
        before()
        sizes.append(len(spu_ids))
        return render(db, spu_ids, *args)

    monkeypatch.setattr(outcomes, "render_products", spying)
    return sizes


def test_the_partner_renders_half(site, alone, monkeypatch):
    (asked, expected), sizes = alone, spy(monkeypatch)
    assert [bool(one.rendered.problem) for one in expected] == [False, False, False, True, True, False]
    with sharing.partnered(site.db):
        assert sharing.render(*asked) == sharing.render(*asked) == expected
    assert sizes == [3, 3]


def test_a_partner_that_dies_loses_nothing(site, alone, monkeypatch):
    (asked, expected), own = alone, os.getpid()
    sizes = spy(monkeypatch, lambda: os.getpid() == own or os._exit(1))
    with sharing.partnered(site.db):
        assert sharing.render(*asked) == sharing.render(*asked) == expected
    assert sizes == [3, 3, 3, 3]


def test_a_slice_that_failed_leaves_no_answer_for_the_next(site, alone, monkeypatch):
    (db, spu_ids, *rest), expected = alone
    with sharing.partnered(site.db):
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            spy(patched, lambda: 1 / 0)
            sharing.render(db, spu_ids, *rest)
        assert sharing.render(db, spu_ids[:2], *rest) == expected[:2]
