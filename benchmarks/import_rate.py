"""Times `shelfgate import` from file to published, start-up included, and reports its peak memory.

It runs in an empty home of its own. For MySQL, pass the URL of an empty database.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
from stdnum import ean

from shelfgate import files

HEADERS = [
    "product",
    "sku",
    "title",
    "description",
    "brand",
    "option:Color",
    "option:Size",
    "price",
    "compare_at_price",
    "currency",
    "stock",
    "gtin",
    "mpn",
    "images",
    "url",
    "status",
    "condition",
    "weight",
    "material",
    "price_valid_until",
]


def rows(count: int, variants: int, price_step: int) -> Iterator[list[object]]:
    for n in range(count):
        product, barcode = n // variants, f"20{n:010}"
        yield [
            *(f"product-{product}", f"SKU-{n}", f"Linen shirt {product}", f"Washed linen, cut number {product}. " * 4),
            *(f"Brand {product % 200}", "Sand", f"Size {n % variants}", 20 + n % 80 + price_step + 0.5, 199, "EUR"),
            *(n % 50 + price_step, barcode + ean.calc_check_digit(barcode), f"MPN-{n}"),
            *(f"https://cdn.example.com/{product}.jpg", f"https://shop.example.com/{product}", "online"),
            *("new", 240, "Linen", "2035-12-31"),
        ]


def write(path: Path, data: Iterator[list[object]]) -> None:
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(HEADERS)
            writer.writerows(data)
        return
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(HEADERS)
    for row in data:
        sheet.append(row)
    book.save(path)


def measure(label: str, path: Path, env: dict[str, str], outcome: str, count: int) -> None:
    command = [sys.executable, "-m", "shelfgate", "import", str(path), "--merchant", "bench", "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        assert process.stdout
        summary = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    if summary[outcome] != count:
        sys.exit(f"{label}: expected {count} rows {outcome}, and got {summary}")
    print(f"{label:<22}{seconds:>8.1f} s{count / seconds:>9,.0f} rows/s{usage.ru_maxrss / 1024:>7.0f} MB", flush=True)


def measure_preview(path: Path) -> None:
    started = time.perf_counter()
    files.preview(path, files.Choices(), files.Context({}, "GENERAL", ZoneInfo("UTC")))
    print(f"{'first preview':<22}{time.perf_counter() - started:>8.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--variants", type=int, default=1, help="SKUs in each product")
    parser.add_argument("--format", choices=["csv", "xlsx"], default="csv")
    parser.add_argument("--database-url")
    parser.add_argument("--first-only", action="store_true", help="leave out the two later imports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("SHELFGATE_")}
        env |= {"SHELFGATE_HOME": f"{folder}/home", "SHELFGATE_DATABASE_URL": args.database_url or ""}
        subprocess.run([sys.executable, "-m", "shelfgate", "verify"], env=env, check=True, capture_output=True)
        path = Path(folder, f"catalog.{args.format}")
        write(path, rows(args.rows, args.variants, 0))
        measure_preview(path)
        measure("new rows", path, env, "published", args.rows)
        if args.first_only:
            return
        measure("the same file again", path, env, "unchanged", args.rows)
        write(path, rows(args.rows, args.variants, 1))
        measure("new price and stock", path, env, "published", args.rows)


if __name__ == "__main__":
    main()
