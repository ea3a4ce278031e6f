import io
import json

import openpyxl
import pytest

from shelfgate.infra.db import tables
from tests.support.console import words

CATALOG = "product,sku,title,option:Size,price\nmug,M1,Mug,S,10\nmug,M2,,L,10\npot,P1,Pot,,10\n"


def heat(shop):
    return [row.heat for row in shop.rows(tables.product_heat)]


def test_a_sheet_sets_heat_and_a_bad_row_fails_alone(shop, console):
    shop.upload(CATALOG)
    sheet = "SKU;Product;Heat\nm1;;80\nM2;;30\n;POT;12,6\nP1;;101\nZ9;;5\n;;5\nP1;;nan\n"
    operator = console.sign_in("operator")
    page = words(operator.post("/heat", merchant="acme", file=(io.BytesIO(sheet.encode()), "heat.csv")))
    assert heat(shop) == [80, 13]
    for told in ("2 products have a new heat", "4 rows failed", "Row 5: “101” is not", "Row 6: The merchant has no"):
        assert told in page


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("content", "cause"), [(b"sku,views\nM1,3\n", "must name a column"), (b"%PDF-1.4", "PDF"), (b"", "empty")]
)
def test_a_file_that_is_no_heat_sheet_is_refused(shop, console, content, cause):
    response = console.sign_in("operator").post("/heat", merchant="acme", file=(io.BytesIO(content), "heat.csv"))
    assert response.status_code == 422 and cause in words(response)


@pytest.mark.only("sqlite")
def test_the_command_reads_a_workbook(shop, commands, tmp_path):
    shop.upload(CATALOG)
    book = openpyxl.Workbook()
    for row in (["product", "heat"], ["pot", 70], ["gone", 1], ["mug", 5]):
        book.active.append(row)
    book.active.row_dimensions[4].hidden = True
    book.save(tmp_path / "heat.xlsx")
    result = commands.run("heat", "import", tmp_path / "heat.xlsx", "--merchant", "acme", "--json")
    assert (result.returncode, json.loads(result.stdout), heat(shop)) == (3, {"updated": 1, "failed": 2}, [70])
    assert "Row 3: HEAT_PRODUCT_UNKNOWN" in result.stderr and "Row 4: HIDDEN_ROW_NOT_APPLIED" in result.stderr
