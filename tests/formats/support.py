"""Builds small files, and reads them as an import does."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import openpyxl
import orjson
import pytest

from shelfgate import formats
from shelfgate.errors import Problem, Refusal
from shelfgate.model.source import SourceRow
from shelfgate.model.template import CategoryTemplate, FieldSpec

GENERAL = CategoryTemplate(
    code="GENERAL",
    version=2,
    name="General",
    options=("Size",),
    fields=(
        FieldSpec(name="condition", label="Condition", type="choice", scope="sku", choices=("new", "used")),
        FieldSpec(name="weight", label="Weight", type="decimal", scope="sku", unit="GRM"),
        FieldSpec(name="material", label="Material"),
        FieldSpec(name="fragile", label="Fragile", type="boolean"),
    ),
)
CONTEXT = formats.Context({"GENERAL": GENERAL}, "GENERAL", ZoneInfo("Europe/Berlin"))


@dataclass
class Result:
    reading: formats.Reading
    raws: list[formats.RawRow]
    rows: list[SourceRow]

    def sku(self, name: str) -> list[Any]:
        return [row.sku.get(name) for row in self.rows]

    def product(self, name: str) -> list[Any]:
        return [row.product.get(name) for row in self.rows]

    @property
    def codes(self) -> list[str | None]:
        return [row.sku_code for row in self.rows]

    @property
    def problems(self) -> list[list[str]]:
        return [[problem.code.name for problem in row.problems] for row in self.rows]


def _saved(data: str | bytes, folder: str) -> Path:
    path = Path(folder) / "upload"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def read(data: str | bytes, **choices: Any) -> Result:
    """The reading and the rows go through JSON, as they do when a task stores them."""
    with (
        TemporaryDirectory() as folder,
        formats.convert(_saved(data, folder), formats.Choices(**choices), CONTEXT, Path(folder)) as conversion,
    ):
        reading = formats.Reading.model_validate_json(conversion.reading.model_dump_json())
        raws = [formats.RawRow(**orjson.loads(orjson.dumps(raw))) for raw in conversion.rows]
    reader = formats.RowReader(reading, CONTEXT)
    return Result(reading, raws, [reader.read(raw) for raw in raws])


def look(data: str | bytes, **choices: Any) -> formats.Preview:
    with TemporaryDirectory() as folder:
        return formats.preview(_saved(data, folder), formats.Choices(**choices), CONTEXT)


def refusal(data: str | bytes, **choices: Any) -> Problem:
    with pytest.raises(Refusal) as caught:
        read(data, **choices)
    return caught.value.problem


def column(header: str, *values: str) -> str:
    return f"sku\t{header}\n" + "".join(f"A{number}\t{value}\n" for number, value in enumerate(values))


def saved(workbook: Any) -> bytes:
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


def workbook_of(*rows: list[Any]) -> Any:
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def zipped(parts: dict[str, str | bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def raw_xlsx(rows: str, strings: str = "", before: str = "", prolog: str = "") -> bytes:
    """A workbook with the columns sku and price, and then these rows."""
    header = '<row r="1"><c t="inlineStr"><is><t>sku</t></is></c><c t="str"><v>price</v></c></row>'
    return zipped(
        {
            "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="S" r:id="a"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": '<R><Relationship Id="a" Type="x/worksheet" Target="s.xml"/></R>',
            "xl/s.xml": f"{prolog}<worksheet>{before}<sheetData>{header}{rows}</sheetData></worksheet>",
            "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
        }
    )


def ods_cell(text: str, attributes: str = "") -> str:
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_row(cells: str, repeats: int = 1) -> str:
    return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'


def ods(rows: str) -> bytes:
    """A spreadsheet with the columns sku and price, and then these rows."""
    header = ods_row(ods_cell("sku") + ods_cell("price"))
    content = f'<office:document><table:table table:name="S">{header}{rows}</table:table></office:document>'
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})
