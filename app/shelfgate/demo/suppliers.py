"""A sample supplier: a wholesaler's database, as a SQLite file in the demo's home, and two runs that read it."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from shelfgate import catalog, clock
from shelfgate.demo.steps import pictures_url
from shelfgate.infra.accounts import SYSTEM, Actor
from shelfgate.infra.db import MerchantRow, SupplierRow
from shelfgate.infra.site import Site
from shelfgate.model.patch import Patch
from shelfgate.pipeline import edits, tasks
from shelfgate.pipeline.statuses import TaskType
from shelfgate.sources.suppliers import registry, runs
from shelfgate.sources.suppliers.run_state import RunKind
from shelfgate.sources.suppliers.setup import shop_tables
from shelfgate.worker.embedded import finish_task
from shelfgate.worker.suppliers import finish_run

_TABLES = """
CREATE TABLE pms_brand (brand_id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE pms_sku (sku_id INTEGER PRIMARY KEY, title TEXT, brand_id INTEGER, main_image TEXT, description TEXT,
                      status INTEGER, updated_at TEXT);
CREATE TABLE pms_price (sku_id INTEGER PRIMARY KEY, sale_price TEXT, currency TEXT, price_valid_to TEXT,
                        stock_qty INTEGER, updated_at TEXT);
INSERT INTO pms_brand VALUES (1, 'Millrace');
"""
_GOODS = (
    (7001, "Carbon steel wok, 30 cm", "pan", "Spun from one sheet, with a beech handle.", 1, "44.00", 60),
    (7002, "Enamel camp mug", "mug", "Holds 350 ml, and may go on the stove.", 1, "9.50", 240),
    (7003, "Gooseneck kettle", "kettle", "A narrow spout for pouring slowly.", 1, "52.00", 35),
    (7004, "Bamboo chopping board", "board", "With a groove that catches juice.", 1, "18.00", 120),
    (7005, "Canvas work apron", "apron", "Waxed cotton, with two pockets.", 3, "36.00", 0),
    (7006, "Glass oil bottle", "bottle", "A pourer that does not drip.", 1, "12.00", 80),
)
_NEXT_DAY = """
UPDATE pms_price SET sale_price = '46.00', stock_qty = 48, updated_at = datetime() WHERE sku_id = 7001;
UPDATE pms_sku SET title = 'KETTLE GOOSENECK 0.9L', updated_at = datetime() WHERE sku_id = 7003;
UPDATE pms_price SET sale_price = '27.00', updated_at = datetime() WHERE sku_id = 7004;
"""


def add(site: Site, merchant: MerchantRow, operator: Actor) -> None:
    path = site.settings.home / "millrace.db"
    _create_database(site, path)
    url = f"sqlite:///{path}"
    with site.db.write() as conn:
        row = registry.add(site, conn, SYSTEM, "millrace", merchant.id, shop_tables(), url, trusted=True)
    _run(site, row)
    _rename(site, merchant, operator, "7003", "Gooseneck pour-over kettle, 0.9 l")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_NEXT_DAY)
    _run(site, row)


def _create_database(site: Site, path: Path) -> None:
    pictures = pictures_url(site)
    yesterday = f"{clock.now() - timedelta(days=1):%Y-%m-%d %H:%M:%S}"
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_TABLES)
        for number, title, picture, text, status, price, stock in _GOODS:
            product = (number, title, f"{pictures}/{picture}.svg", text, status, yesterday)
            db.execute("INSERT INTO pms_sku VALUES (?, ?, 1, ?, ?, ?, ?)", product)
            db.execute("INSERT INTO pms_price VALUES (?, ?, 'EUR', NULL, ?, ?)", (number, price, stock, yesterday))


def _run(site: Site, supplier: SupplierRow) -> None:
    started = site.db.transact(runs.start, supplier, RunKind.INCREMENTAL)
    if task_id := finish_run(site, started.id).task_id:
        finish_task(site, task_id)


def _rename(site: Site, merchant: MerchantRow, operator: Actor, key: str, title: str) -> None:
    live = site.db.fetch(catalog.by_key, merchant.id, [key])[key]
    new = tasks.NewTask(TaskType.OPS_EDIT, merchant.id, "A title that buyers search for")
    finish_task(site, edits.submit(site, operator, new, [edits.Edit.of(live, Patch({"title": title}))]).id)
