"""A tea shop whose price list leaves a reviewer a group, outliers, a near-duplicate and a conflict."""

import io
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import product

from shelfgate.infra.accounts import SYSTEM, Actor, Role, merchants
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline import heat, tasks
from shelfgate.sources.sheets import uploads
from shelfgate.worker.embedded import finish_task

_TEAS = ("Assam", "Ceylon", "Darjeeling", "Earl Grey", "Genmaicha", "Jasmine", "Keemun", "Oolong", "Rooibos", "Sencha")
_PACKS = {"sampler, 25 g": 4, "pouch, 100 g": 9, "tin, 125 g": 14, "refill, 250 g": 19, "bags, box of 50": 11}
# What the price list does to these, where all others go down by 30%.
_ODD_FACTORS = {7: Decimal("0.07"), 23: Decimal(7), 31: Decimal("1.25"), 32: Decimal("1.25"), 44: Decimal("0.66")}


def add(site: Site, people: Mapping[Role, Actor]) -> None:
    shop = site.db.transact(
        lambda conn: merchants.add(conn, SYSTEM, "tidewater", name="Tidewater Tea", trusted=False, currency="EUR")
    )
    with site.db.read() as conn:
        picture = f"{site.url(conn)}/static/demo/mug.svg"
    teas = {n: (f"{tea} {pack}", _PACKS[pack] + n // 5) for n, (tea, pack) in enumerate(product(_TEAS, _PACKS))}
    catalog = (f'TEA-{n},"{title}",Loose-leaf tea.,Tidewater,{price},{picture}' for n, (title, price) in teas.items())
    header = "sku,title,description,brand,price,images"
    _send(site, people[Role.ADMIN], shop, "teas.csv", header, catalog, approve=True)
    heat.set_heat(site, SYSTEM, shop, (heat.Entry(n, "", f"TEA-{n}", str(n * 37 % 101)) for n in teas))

    operator = people[Role.OPERATOR]
    prices = (f"TEA-{n},{price * _ODD_FACTORS.get(n, Decimal('0.7')):.2f}" for n, (_, price) in teas.items())
    _send(site, operator, shop, "tea-clearance.csv", "sku,price", prices)
    _send(site, operator, shop, "new-tea.csv", header, [f'TEA-90,"Sencha tin 125g",Green tea.,Tidewater,23,{picture}'])
    # Two people rename one product; the one who confirms later gets a conflict.
    late = _send(site, operator, shop, "tea-names.csv", "sku,title", ['TEA-0,"Assam taster, 25 g"'], confirmed=False)
    _send(site, people[Role.ADMIN], shop, "assam.csv", "sku,title", ['TEA-0,"Assam second flush sampler, 25 g"'])
    tasks.confirm(site, operator, late)
    finish_task(site, late.id)


def _send(
    site: Site,
    actor: Actor,
    shop: MerchantRow,
    name: str,
    header: str,
    rows: Iterable[str],
    *,
    confirmed: bool = True,
    approve: bool = False,
) -> TaskRow:
    upload = uploads.receive(site, actor, shop.id, name, io.BytesIO("\n".join([header, *rows, ""]).encode()))
    task = uploads.start_import(site, actor, upload, uploads.ImportOptions(), confirmed=confirmed, approve_all=approve)
    finish_task(site, task.id)
    return task
