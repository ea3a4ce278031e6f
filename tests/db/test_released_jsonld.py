"""`released/0003-jsonld-*.zip` are backups that the release with schema 0003 made. Never make them anew.

Each site ran with SHELFGATE_SITE_URL and SHELFGATE_TIME_ZONE, and served release 2: the URL pattern `/first/{sku}`, and
a field mapped to `material`. `held` and `rolled-back` have a later `/second/{sku}` and `pattern`; in `takedown-held`,
122 of 125 SKUs went offline. While that release stayed frozen, S0 went from 10 to 11, S1 sold out and S2 went offline.
"""

import json
from pathlib import Path

import pytest

from shelfgate import backup
from shelfgate.jsonld import releases
from shelfgate.site import open_site
from shelfgate.verify import run_checks
from tests.support.console import Console
from tests.support.markup import Markup
from tests.support.shop import Shop


def served(markup, term):
    markup.build()
    assert not any(run_checks(markup.site).values())
    documents = map(json.loads, markup.dump())
    return [(one["url"], one[term], one["offers"]["price"], one["offers"]["availability"]) for one in documents]


def expected(folder):
    offers = (("S0", "11.00", "InStock"), ("S1", "10.00", "OutOfStock"))
    return [
        (f"https://shop.example.com/{folder}/{code}", "Tin", price, f"https://schema.org/{term}")
        for code, price, term in offers
    ]


@pytest.mark.parametrize("name", ["held", "rolled-back", "takedown-held"])
def test_frozen_offers_go_out_and_the_settings_stay_pinned(empty, name):
    backup.restore(empty, Path(__file__).parent / "released" / f"0003-jsonld-{name}.zip")
    site = open_site(empty)
    markup = Markup(Shop.existing(site), Console(site))

    assert served(markup, "material") == expected("first")
    assert site.settings.time_zone.key == "Asia/Tokyo"
    if name == "held":
        markup.do(releases.accept, 4)
    elif name == "rolled-back":
        assert not markup.do(releases.roll_back, 3)
    if name != "takedown-held":
        assert served(markup, "pattern") == expected("second")
    assert (markup.pointer.hold, markup.pointer.rolled_back_by) == (None, None)
    site.db.engine.dispose()
