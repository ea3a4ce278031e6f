"""Two weeks of a home-goods shop, for the dashboard. The clock is set back, and every sheet is really imported."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from itertools import product

from shelfgate import catalog, clock
from shelfgate.catalog.categories import MasterDataKind, brands, mappings
from shelfgate.channels import search
from shelfgate.demo.steps import confirm_task, import_sheet, pictures_url, run_task
from shelfgate.history import rollback
from shelfgate.infra.accounts import SYSTEM, Actor, Role, merchants
from shelfgate.infra.db import TaskRow
from shelfgate.infra.site import Site
from shelfgate.ops.downloads import error_files
from shelfgate.ops.reports import alerts
from shelfgate.pipeline import listings, staging
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.pipeline.statuses import Outcome
from shelfgate.review import decisions
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.operations import RunSale
from shelfgate.worker import embedded

_COLOURS = ("Amber", "Birch", "Clay", "Fern", "Indigo", "Moss", "Ochre", "Plum", "Rust", "Sand", "Slate", "Teal")
_PICTURES = {"desk lamp": "lamp", "water bottle": "bottle", "serving bowl": "bowl", "espresso mug": "mug"}
_DAYS_AGO = (12, 11, 10, 8, 7, 6, 4, 3, 2)


class _ShopHistory:
    def __init__(self, site: Site, actors: Mapping[Role, Actor]) -> None:
        self.site, self.operator, self.reviewer = site, actors[Role.OPERATOR], actors[Role.REVIEWER]
        self.clock_offset = timedelta(days=13)
        self.rng = random.Random(7)
        self.pictures = pictures_url(site)
        self.prices: dict[int, int] = {}

    def open_shop(self) -> None:
        with self.site.db.write() as conn:
            self.shop = merchants.add(conn, SYSTEM, "lumen", name="Lumen Home", trusted=True, currency="EUR")
            brands.add(conn, SYSTEM, "Lumen")
        rows = []
        for n, (colour, (article, picture)) in enumerate(product(_COLOURS, _PICTURES.items())):
            self.prices[n] = self.rng.randint(30, 90)
            rows.append(f"LUM-{n},{colour} {article},Lumen,{self.prices[n]},{self.pictures}/{picture}.svg")
        self.import_rows("catalog.csv", "sku,title,brand,price,images", rows)

    def import_prices(self, days_ago: int) -> None:
        """Import one day's price list, with some bad rows and large rises, and decide what waits for review."""
        self.clock_offset = timedelta(days=days_ago)
        rng, rows = self.rng, []
        for n in rng.sample(sorted(self.prices), rng.randint(22, 48)):
            draw = rng.random()
            factor = 1.3 if draw < 0.07 else 1 + rng.choice((0, 0, 0.02))
            rows.append(f"LUM-{n},,{'call us' if draw < 0.03 else round(self.prices[n] * factor, 2)}")
        rows += [f"LUM-{100 + days_ago},New arrival,"] * (rng.random() < 0.35)
        task = self.import_rows(f"prices-{clock.now():%m-%d}.csv", "sku,title,price", rows)
        if task.failed_count and rng.random() < 0.7:
            self.site.db.transact(error_files.count_download, self.operator, task)
        self.decide(task, rejection_chance=0.5)

    def import_unknown_brand(self) -> None:
        """Import rows with an unknown brand, then map the brand so that they are retried."""
        row = f"Lumen & Co,35,Linen,{self.pictures}/apron.svg"
        rows = [f"APRON-{n},{colour} apron,{row}" for n, colour in enumerate(_COLOURS[:4])]
        self.import_rows("aprons.csv", "sku,title,brand,price,material,images", rows, category="APPAREL")
        self.advance_clock(minutes=50)
        with self.site.db.write() as conn:
            mappings.save(conn, self.operator, MasterDataKind.BRAND, "Lumen & Co", "Lumen")
            retry_mapped.request(conn, self.operator, MasterDataKind.BRAND, "Lumen & Co")
        embedded.work(self.site, burst=True)

    def rename_and_roll_back(self) -> None:
        self.import_rows("rename.csv", "sku,title", ["LUM-0,Lamp (old model)"])
        self.advance_clock(minutes=20)
        live = self.site.db.fetch(catalog.by_key, self.shop.id, ["lum-0"])["lum-0"]
        run_task(self.site, rollback.submit(self.site, self.operator, live, live.version - 1, seen=live.version))

    def start_sale(self, word: str) -> TaskRow:
        """Submit a sale that is deep enough to need a review, and starts soon enough to raise an alert."""
        starts_at = clock.now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=6)
        terms = RunSale(percent=Decimal(40), starts_at=starts_at, ends_at=starts_at + timedelta(days=3))
        selection = bulk.Selection(search.ProductFilters(word, self.shop.id))
        return confirm_task(self.site, self.operator, bulk.start(self.site, self.operator, selection, terms, word))

    def decide(self, task: TaskRow, *, rejection_chance: float) -> None:
        """Reject the task's first change with the probability `rejection_chance`, and approve the rest."""
        self.advance_clock(minutes=self.rng.randint(10, 150))
        if task.review_count and self.rng.random() < rejection_chance:
            with self.site.db.read() as conn:
                (first,) = staging.of_changes(conn, listings.queue(conn, size=1)).values()
                seen = decisions.preview_change(conn, task, first).seen
            note = "Not the agreed price."
            decisions.decide(self.site, self.reviewer, task, first.item_no, Outcome.REJECTED, seen=seen, note=note)
        decisions.approve_all(self.site, self.reviewer, task)
        run_task(self.site, task)

    def import_rows(self, name: str, header: str, rows: list[str], category: str = "GENERAL") -> TaskRow:
        return import_sheet(self.site, self.operator, self.shop, name, header, *rows, category=category)

    def advance_clock(self, minutes: int) -> None:
        self.clock_offset -= timedelta(minutes=minutes)

    @contextmanager
    def shifted_clock(self) -> Iterator[None]:
        real_now = clock.now
        clock.now = lambda: real_now() - self.clock_offset
        try:
            yield
        finally:
            clock.now = real_now


def add(site: Site, actors: Mapping[Role, Actor]) -> None:
    """Add the shop's history. Call this before the other samples, so that task ids are in the order of their times."""
    history = _ShopHistory(site, actors)
    with history.shifted_clock():
        history.open_shop()
        for days_ago in _DAYS_AGO:
            history.import_prices(days_ago)
            if days_ago == 7:
                history.rename_and_roll_back()
        history.import_unknown_brand()
        history.clock_offset = timedelta(days=1)
        sale = history.start_sale("slate")
        alerts.check(site)
        history.decide(sale, rejection_chance=0)
        embedded.work(site, burst=True)
        alerts.check(site)
    history.start_sale("fern")
