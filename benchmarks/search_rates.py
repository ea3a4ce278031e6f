"""Times the product list's search on a large synthetic catalog, and the upkeep of its index.

The products are written straight into the live tables, and the real consumer indexes them. It runs in an empty home
of its own, unless one is named. For MySQL, pass the URL of an empty database.
"""

import argparse
import random
import statistics
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from sqlalchemy import Connection, func, select, true

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox.events import Event, publish_events
from shelfgate.channels import search
from shelfgate.channels.search.consumer import SEARCH
from shelfgate.errors import QualityCode
from shelfgate.infra.accounts import COMMAND_LINE, merchants
from shelfgate.infra.db import chunks, insert_many, tables
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import Site, open_site
from shelfgate.worker.foreground import run_to_end

MERCHANTS = 50
REPEATS = 20
_random = random.Random(1)
# Word frequencies fall off as in real titles.
WORDS = ["".join(_random.choices("bcdfghjklmnprstvwz", k=7)) for _ in range(20_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 300)]


def title(number: int) -> str:
    """Make a title. Half are linen and half wool, never both; a third are shirts; a tenth have Chinese words."""
    words = ["Linen" if number % 2 else "Wool", "shirt" if number % 3 == 0 else "throw"]
    words += _random.choices(WORDS, cum_weights=WEIGHTS, k=3)
    words += ["无线耳机" + "".join(_random.choices(HAN, k=4))] if number % 10 == 0 else []
    return " ".join([*words, "heirloom"] if number == 7 else words)


def owners_of(site: Site) -> list[int]:
    with site.db.read() as conn:
        return list(conn.scalars(select(tables.merchant.c.id).order_by(tables.merchant.c.id)))


def fill(site: Site, products: int) -> None:
    """Insert the products. The first merchant has nine tenths of them, with the others' in between."""
    with site.db.write() as conn:
        owners = [merchants.add(conn, COMMAND_LINE, f"shop-{number}", trusted=True).id for number in range(MERCHANTS)]
    same = {"category_code": "GENERAL", "images": [], "status": "online", "version": 1, "updated_at": clock.now()}
    for numbers in chunks(range(1, products + 1), 5000):
        spus, skus = [], []
        for n in numbers:
            own = {"id": n, "merchant_id": owners[0] if _random.random() < 0.9 else _random.choice(owners[1:])}
            names = {"product_key": f"p-{n}", "display_key": f"P-{n}", "title": title(n), "folded_title": ""}
            codes = {"code": f"SKU-{n}", "code_key": f"sku-{n}", "gtin": f"2{n:012}"}
            spus.append(own | same | names | {"brand": f"Brand {WORDS[-1 - n % 200]}"})
            skus.append(own | codes | {"spu_id": n, "position": 0, "status": "online", "archived": False})
        with site.db.write() as conn:
            insert_many(conn, tables.spu, spus)
            insert_many(conn, tables.sku, skus)


def follow(site: Site, label: str, products: int, field: str) -> None:
    types = publish_events(frozenset({field}))
    for numbers in chunks(range(1, products + 1), 5000):
        with site.db.write() as conn:
            outbox.append(conn, (Event(number, 1, types, "") for number in numbers))
    started, cpu = time.perf_counter(), time.process_time()
    ensure_singletons(site.db, SEARCH.job())
    run_to_end(site, SEARCH.job_kind, QualityCode.INSPECTION_FAILED)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"{label:<34}{products / seconds:>10,.0f} products/s  ({cpu:.1f} s of CPU in {seconds:.1f} s)", flush=True)


def measure(conn: Connection, label: str, filters: search.ProductFilters) -> None:
    times, cpu = [], time.process_time()
    for _ in range(REPEATS):
        started = time.perf_counter()
        rows = len(search.listing(conn, filters, true()).page.rows)
        times.append((time.perf_counter() - started) * 1000)
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    cpu = (time.process_time() - cpu) * 1000 / REPEATS
    print(f"{label:<34}{statistics.median(times):>7.1f} ms, p95 {p95:>6.1f}, CPU {cpu:>6.1f}{rows:>5} rows", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000, help="each has one SKU")
    parser.add_argument("--database-url")
    parser.add_argument("--home", type=Path, help="keep the catalog here, and only search it if it is there already")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = open_site(Settings(home=args.home or Path(folder), database_url=args.database_url, redis_url=None))
        if not owners_of(site):
            fill(site, args.products)
            follow(site, "indexing new products", args.products, "title")
            follow(site, "passing price changes", min(args.products, 100_000), "price")
        large, small = owners_of(site)[:2]
        questions = {
            "a rare word": search.ProductFilters("heirloom"),
            "a very common word": search.ProductFilters("linen"),
            "two common words": search.ProductFilters("linen shirt"),
            "two common words that never meet": search.ProductFilters("linen wool", large),
            "a prefix of two letters": search.ProductFilters("br"),
            "a Chinese word": search.ProductFilters("耳机"),
            "a common word, a small merchant": search.ProductFilters("shirt", small),
            "a common word, a status none has": search.ProductFilters("linen", status="offline"),
            "a SKU code": search.ProductFilters("SKU-4321"),
            "a barcode": search.ProductFilters(f"2{4321:012}"),
        }
        with site.db.read() as conn:
            for label, filters in questions.items():
                measure(conn, label, filters)
            started = time.perf_counter()
            chosen = search.selection(conn, search.ProductFilters("linen shirt", large)).with_only_columns(func.count())
            count = conn.scalar(chosen.select_from(tables.spu))
            print(f"counting {count:,} for a bulk edit: {time.perf_counter() - started:.1f} s")
            postings = conn.execute(select(func.count()).select_from(tables.search_posting)).scalar_one()
            print(f"{postings / args.products:.1f} rows of postings for each product")


if __name__ == "__main__":
    main()
