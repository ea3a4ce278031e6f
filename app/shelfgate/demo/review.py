"""A tea shop whose price list leaves a reviewer a group, outliers, a near-duplicate and a conflict."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import product

from shelfgate.demo.steps import confirm_task, import_sheet, pictures_url
from shelfgate.infra.accounts import SYSTEM, Actor, Role, merchants
from shelfgate.infra.site import Site
from shelfgate.pipeline import heat

_TEAS = ("Assam", "Ceylon", "Darjeeling", "Earl Grey", "Genmaicha", "Jasmine", "Keemun", "Oolong", "Rooibos", "Sencha")
_PACKS = {"sampler, 25 g": 4, "pouch, 100 g": 9, "tin, 125 g": 14, "refill, 250 g": 19, "bags, box of 50": 11}
# The outliers' price factors, by product number. Every other price goes down by 30%.
_OUTLIER_FACTORS = {7: Decimal("0.07"), 23: Decimal(7), 31: Decimal("1.25"), 32: Decimal("1.25"), 44: Decimal("0.66")}


def add(site: Site, actors: Mapping[Role, Actor]) -> None:
    with site.db.write() as conn:
        shop = merchants.add(conn, SYSTEM, "tidewater", name="Tidewater Tea", trusted=False, currency="EUR")
    picture = f"{pictures_url(site)}/mug.svg"
    teas = {n: (f"{tea} {pack}", _PACKS[pack] + n // 5) for n, (tea, pack) in enumerate(product(_TEAS, _PACKS))}
    catalog = (f'TEA-{n},"{title}",Loose-leaf tea.,Tidewater,{price},{picture}' for n, (title, price) in teas.items())
    header = "sku,title,description,brand,price,images"
    import_sheet(site, actors[Role.ADMIN], shop, "teas.csv", header, *catalog, approve=True)
    heat.set_heat(site, SYSTEM, shop, (heat.HeatEntry(n, "", f"TEA-{n}", str(n * 37 % 101)) for n in teas))

    operator = actors[Role.OPERATOR]
    prices = (f"TEA-{n},{price * _OUTLIER_FACTORS.get(n, Decimal('0.7')):.2f}" for n, (_, price) in teas.items())
    import_sheet(site, operator, shop, "tea-clearance.csv", "sku,price", *prices)
    duplicate = f'TEA-90,"Sencha tin 125g",Green tea.,Tidewater,23,{picture}'
    import_sheet(site, operator, shop, "new-tea.csv", header, duplicate)
    # Two people rename one product; the one who confirms later gets a conflict.
    rename = 'TEA-0,"Assam taster, 25 g"'
    late = import_sheet(site, operator, shop, "tea-names.csv", "sku,title", rename, confirmed=False)
    other_rename = 'TEA-0,"Assam second flush sampler, 25 g"'
    import_sheet(site, actors[Role.ADMIN], shop, "assam.csv", "sku,title", other_rename, approve=True)
    confirm_task(site, operator, late)
