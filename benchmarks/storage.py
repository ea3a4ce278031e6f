"""Bytes stored for a first import with its JSON-LD: at their peak, and after the retention job.

It runs in an empty home of its own. For MySQL, pass the URL of an empty database. Figures are net of the empty
database, and leave out the search index and the database's own logs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sqlalchemy import Connection

from benchmarks.samples import rows, write
from shelfgate.catalog import outbox
from shelfgate.infra.db import tables
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import Site, open_site

TARGET = 6
SEARCH = (tables.search_document.name, tables.search_posting.name)


def sqlite_sizes(conn: Connection) -> dict[str, int]:
    """Return the bytes of each table. They add up to the file's length."""
    by_table = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
    sizes = {name: int(size) for name, size in conn.exec_driver_sql(by_table)}
    pages, page_size = (conn.exec_driver_sql(f"PRAGMA {name}").scalar_one() for name in ("page_count", "page_size"))
    return sizes | {"(free pages, page map)": pages * page_size - sum(sizes.values())}


def mysql_sizes(conn: Connection) -> dict[str, int]:
    """Return the bytes of each table and its indexes. Its file is longer: it grows in steps and never shrinks."""
    waiting = "SELECT count FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'"
    deadline = time.monotonic() + 30
    while conn.exec_driver_sql(waiting).scalar() and time.monotonic() < deadline:  # deleted rows go in the background
        time.sleep(0.5)
    conn.exec_driver_sql(f"ANALYZE TABLE {', '.join(f'`{name}`' for name in tables.metadata.tables)}").all()
    query = """
        SELECT table_name, (clustered_index_size + sum_of_other_index_sizes)
            * IF(zip_page_size, zip_page_size, @@innodb_page_size)
        FROM mysql.innodb_table_stats
        JOIN information_schema.innodb_tables ON name = CONCAT(database_name, '/', table_name)
        WHERE database_name = DATABASE()
    """
    return {name: int(size) for name, size in conn.exec_driver_sql(query)}


def sizes(site: Site) -> Counter[str]:
    with site.db.read() as conn:
        by_name = Counter(sqlite_sizes(conn) if site.db.is_sqlite else mysql_sizes(conn))
    for key in site.blobs.keys():  # noqa: SIM118
        with site.blobs.local_path(key) as path:
            by_name[f"blobs: {key.partition('/')[0]}"] += path.stat().st_size
    return by_name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--variants", type=int, default=1, help="SKUs in each product")
    parser.add_argument("--database-url")
    parser.add_argument("--tables", action="store_true", help="also give the bytes a row of each table")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("SHELFGATE_")]:
            del os.environ[name]
        os.environ.update(SHELFGATE_HOME=f"{folder}/home", SHELFGATE_DATABASE_URL=args.database_url or "")
        site, path = open_site(Settings()), Path(folder, "catalog.csv")
        write(path, rows(args.rows, args.variants, 0))
        sheet, empty = path.stat().st_size, sizes(site)

        def run(*command: str) -> None:
            subprocess.run([sys.executable, "-m", "shelfgate", *command], check=True, stdout=subprocess.DEVNULL)

        run("import", str(path), "--merchant", "bench")
        run("worker", "--burst")
        peak = sizes(site) - empty
        run("prune", "--days", "0")
        after = sizes(site) - empty
        with site.db.read() as conn:
            if outbox.read(conn, 0, 1) or not after[tables.jsonld_artifact.name]:
                sys.exit("the events were not all delivered, or no JSON-LD was built")
        run("verify")

    print(f"{args.rows:,} rows; the CSV has {sheet / args.rows:.0f} bytes a row; the target is {TARGET}x")
    for label, by_name in (("peak", peak), ("after retention", after)):
        index = sum(by_name[name] for name in SEARCH)
        total = by_name.total() - index
        each = f"{total / args.rows:>7,.0f} bytes a row{total / sheet:>6.1f}x"
        print(f"{label:<16}{total / 1e6:>8.1f} MB{each}   search index {index / args.rows:,.0f} more a row")
    if args.tables:
        print(f"\n{'bytes a row':<32}{'peak':>7}{'after':>7}")
        for name, size in (peak | after).most_common():
            if size >= args.rows:
                print(f"{name:<32}{peak[name] / args.rows:>7.0f}{after[name] / args.rows:>7.0f}")


if __name__ == "__main__":
    main()
