"""Small sheets for the tests, and editing one as a user would."""

import csv
import io

import openpyxl


def things(count, *, price=10, stock=1):
    return "sku,title,price,stock\n" + "".join(f"S{n},Thing {n},{price},{stock}\n" for n in range(count))


def read_csv(content):
    text = content if isinstance(content, str) else content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def edited(content, row, /, **cells):
    """A CSV or xlsx file with some cells of one data row, counted from 0, typed over."""
    out = io.BytesIO()
    if content.startswith(b"PK"):
        book = openpyxl.load_workbook(io.BytesIO(content))
        headers = [cell.value for cell in book.worksheets[0][1]]
        for header, value in cells.items():
            book.worksheets[0].cell(row + 2, headers.index(header) + 1).value = value
        book.save(out)
        return out.getvalue()
    rows = read_csv(content)
    assert cells.keys() <= rows[row].keys()
    rows[row] |= cells
    return write_csv(rows)


def write_csv(rows):
    text = io.StringIO(newline="")
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
