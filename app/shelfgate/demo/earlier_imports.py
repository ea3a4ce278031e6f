"""Two weeks of a home-goods shop, for the dashboard. The clock is set back, and every sheet takes the real path."""

import io
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from itertools import product

from shelfgate import catalog, clock
from shelfgate.catalog.categories import MasterDataKind, brands, mappings
from shelfgate.channels import search
from shelfgate.history import rollback
from shelfgate.infra.accounts import SYSTEM, Actor, Role, merchants
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.site import Site
from shelfgate.ops.downloads import error_files
from shelfgate.ops.reports import alerts
from shelfgate.pipeline import listings, staging, tasks
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.pipeline.statuses import Outcome
from shelfgate.review import decisions
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.operations import RunSale
from shelfgate.sources.sheets import uploads
from shelfgate.worker import embedded

_COLOURS = ("Amber", "Birch", "Clay", "Fern", "Indigo", "Moss", "Ochre", "Plum", "Rust", "Sand", "Slate", "Teal")
_THINGS = {"desk lamp": "lamp", "water bottle": "bottle", "serving bowl": "bowl", "espresso mug": "mug"}
_DAYS_AGO = (12, 11, 10, 8, 7, 6, 4, 3, 2)


class _Past:
    def __init__(self, site: Site, people: Mapping[Role, Actor]) -> None:
        self.site, self.operator, self.reviewer = site, people[Role.OPERATOR], people[Role.REVIEWER]
        self.behind = timedelta(days=13)
        self.dice = random.Random(7)
        self.prices: dict[int, int] = {}

    def open_shop(self) -> None:
        with self.site.db.write() as conn:
            self.shop = merchants.add(conn, SYSTEM, "lumen", name="Lumen Home", trusted=True, currency="EUR")
            brands.add(conn, SYSTEM, "Lumen")
            self.pictures = f"{self.site.url(conn)}/static/demo"
        rows = []
        for n, (colour, (thing, picture)) in enumerate(product(_COLOURS, _THINGS.items())):
            self.prices[n] = self.dice.randint(30, 90)
            rows.append(f"LUM-{n},{colour} {thing},Lumen,{self.prices[n]},{self.pictures}/{picture}.svg")
        self.send("catalog.csv", "sku,title,brand,price,images", rows)

    def day(self, days_ago: int) -> None:
        """A price list with the usual slips, and the verdicts on what it left for review."""
        self.behind = timedelta(days=days_ago)
        dice, rows = self.dice, []
        for n in dice.sample(sorted(self.prices), dice.randint(22, 48)):
            luck = dice.random()
            price = (
                "call us" if luck < 0.03 else self.prices[n] * (1.3 if luck < 0.07 else 1 + dice.choice((0, 0, 0.02)))
            )
            rows.append(f"LUM-{n},,{price if isinstance(price, str) else round(price, 2)}")
        rows += [f"LUM-{100 + days_ago},New arrival,"] * (dice.random() < 0.35)
        task = self.send(f"prices-{clock.now():%m-%d}.csv", "sku,title,price", rows)
        if task.failed_count and dice.random() < 0.7:
            self.site.db.transact(lambda conn: error_files.count_download(conn, self.operator, task))
        self.decide(task, rejecting=0.5)

    def unknown_brand(self) -> None:
        """Rows that wait for a mapping, and go through once it is added."""
        row = f"Lumen & Co,35,Linen,{self.pictures}/apron.svg"
        rows = [f"APRON-{n},{colour} apron,{row}" for n, colour in enumerate(_COLOURS[:4])]
        self.send("aprons.csv", "sku,title,brand,price,material,images", rows, category="APPAREL")
        self.wait(minutes=50)
        with self.site.db.write() as conn:
            mappings.save(conn, self.operator, MasterDataKind.BRAND, "Lumen & Co", "Lumen")
            retry_mapped.request(conn, self.operator, MasterDataKind.BRAND, "Lumen & Co")
        embedded.work(self.site, burst=True)

    def rename_and_roll_back(self) -> None:
        self.send("rename.csv", "sku,title", ["LUM-0,Lamp (old model)"])
        self.wait(minutes=20)
        with self.site.db.read() as conn:
            live = catalog.by_key(conn, self.shop.id, ["lum-0"])["lum-0"]
        self.finish(rollback.submit(self.site, self.operator, live, live.version - 1, seen=live.version))

    def sale(self, word: str) -> TaskRow:
        """Deep enough to need a review, and so soon that it raises an alert."""
        starts_at = clock.now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=6)
        terms = RunSale(percent=Decimal(40), starts_at=starts_at, ends_at=starts_at + timedelta(days=3))
        chosen = bulk.Selection(search.ProductFilters(word, self.shop.id))
        task = self.finish(bulk.start(self.site, self.operator, chosen, terms, word))
        tasks.confirm(self.site, self.operator, task)
        return self.finish(task)

    def decide(self, task: TaskRow, *, rejecting: float) -> None:
        """`rejecting` is the chance that the first change is rejected. The others are approved."""
        self.wait(minutes=self.dice.randint(10, 150))
        if task.review_count and self.dice.random() < rejecting:
            with self.site.db.read() as conn:
                (first,) = staging.of_changes(conn, listings.queue(conn, size=1)).values()
                seen = decisions.examine(conn, task, first).seen
            note = "Not the agreed price."
            decisions.decide(self.site, self.reviewer, task, first.item_no, Outcome.REJECTED, seen=seen, note=note)
        decisions.approve_all(self.site, self.reviewer, task)
        self.finish(task)

    def send(self, name: str, header: str, rows: list[str], category: str = "GENERAL") -> TaskRow:
        sheet = io.BytesIO("\n".join([header, *rows, ""]).encode())
        upload = uploads.receive(self.site, self.operator, self.shop.id, name, sheet)
        options = uploads.ImportOptions(category=category)
        return self.finish(uploads.start_import(self.site, self.operator, upload, options, confirmed=True))

    def finish(self, task: TaskRow) -> TaskRow:
        embedded.finish_task(self.site, task.id)
        with self.site.db.read() as conn:
            return tasks.get(conn, task.id)

    def wait(self, minutes: int) -> None:
        self.behind -= timedelta(minutes=minutes)

    @contextmanager
    def lived(self) -> Iterator[None]:
        present = clock.now
        clock.now = lambda: present() - self.behind
        try:
            yield
        finally:
            clock.now = present


def add(site: Site, people: Mapping[Role, Actor]) -> None:
    """Call it first, so that the tasks' order is that of their times."""
    past = _Past(site, people)
    with past.lived():
        past.open_shop()
        for days_ago in _DAYS_AGO:
            past.day(days_ago)
            if days_ago == 7:
                past.rename_and_roll_back()
        past.unknown_brand()
        past.behind = timedelta(days=1)
        sale = past.sale("slate")
        alerts.check(site)
        past.decide(sale, rejecting=0)
        embedded.work(site, burst=True)
        alerts.check(site)
    past.sale("fern")
