"""The synthetic catalog that the benchmarks import: 20 columns, about 320 bytes a row as CSV."""

import csv
from collections.abc import Iterator
from pathlib import Path

import openpyxl
from stdnum import ean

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


def shortened(data: Iterator[list[object]]) -> Iterator[list[object]]:
    """Drop descriptions and page addresses, so that a million rows stay within the limit on a file's size."""
    emptied = {HEADERS.index("description"), HEADERS.index("url")}
    return (["" if column in emptied else cell for column, cell in enumerate(row)] for row in data)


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
