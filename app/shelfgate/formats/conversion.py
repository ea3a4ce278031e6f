"""The two ways into a file: a look at its first rows, and the whole of it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from shelfgate.errors import FileCode, Problem, QuestionCode
from shelfgate.formats import limits
from shelfgate.formats.cells import CLEAR, cell_text, excerpt, is_blank
from shelfgate.formats.containers import open_book
from shelfgate.formats.containers.book import Book
from shelfgate.formats.containers.encoding import ENCODINGS, is_legacy, rival_readings
from shelfgate.formats.dialects import header_score
from shelfgate.formats.displayed_values import resolve_cells
from shelfgate.formats.fields import Field, field_named, known_fields
from shelfgate.formats.links import Links
from shelfgate.formats.mapping import Layout, lay_out
from shelfgate.formats.reader import RowReader
from shelfgate.formats.survey import Survey
from shelfgate.formats.table import Table
from shelfgate.formats.types import (
    Choices,
    Column,
    Context,
    Conversion,
    NeedsAnswer,
    Preview,
    Question,
    RawRow,
    Reading,
)
from shelfgate.formats.values import lists
from shelfgate.i18n import _
from shelfgate.model.keys import fold
from shelfgate.model.source import SourceRow

_SURVEYED_ROWS = 2000
_SHOWN_ROWS = 20
_SAMPLES = 3
_NOTATIONS = ("encoding", "decimal", "date_order")


@contextmanager
def convert(path: Path, choices: Choices, context: Context, scratch: Path) -> Iterator[Conversion]:
    """Survey the whole file, and offer its rows. Every refusal and question comes before the first row."""
    with TemporaryDirectory(dir=scratch) as name, closing(Links(Path(name))) as links:
        spool_path = Path(name) / "rows"
        with open_book(path, choices, header_score, Path(name)) as book, spool_path.open("wb") as spool:
            layout = _lay_out(path, book, choices, context)
            if book.rows_at_least(layout.table.sheet) > limits.MAX_ROWS + layout.table.header_row:
                raise limits.too_many_rows()
            if layout.questions:
                # Limits come first: an answer would be wasted on a file that is refused anyway.
                _count(layout.table)
                raise NeedsAnswer(tuple(layout.questions))
            if book.may_exceed(limits.MAX_ROWS + layout.table.header_row):
                _count(layout.table)
            survey, total, size = Survey(layout, context, links), 0, 0
            for total, row in enumerate(_resolved(layout.table.rows(survey.amounts), layout, context), 1):
                survey.see(row)
                size += spool.write(orjson.dumps((row.row_no, row.cells, row.context)) + b"\n")
                if total > limits.MAX_ROWS:
                    raise limits.too_many_rows()
                if size > limits.MAX_UNPACKED:  # short rows are padded to the header's width
                    raise limits.too_dense()
        reading, questions = survey.conclude()
        if not total:
            raise FileCode.FILE_NO_ROWS.refusal()
        if questions:
            raise NeedsAnswer(tuple(questions))
        with spool_path.open("rb") as lines:
            yield Conversion(reading, (survey.relate(RawRow(*orjson.loads(line))) for line in lines), total)


def _resolved(rows: Iterator[RawRow], layout: Layout, context: Context) -> Iterator[RawRow]:
    is_workbook = layout.table.book.encoding is None
    return resolve_cells(rows, layout.reading, context) if is_workbook else rows


def _lay_out(path: Path, book: Book, choices: Choices, context: Context) -> Layout:
    """The file's layout, with a notice or a question about a detected encoding other than Unicode."""
    layout = lay_out(book, choices, context)
    if book.encoding and not choices.encoding and is_legacy(book.encoding):
        if readings := rival_readings(path, book.encoding):
            layout.questions.insert(0, _encoding_question(readings))
        else:
            layout.reading.notices.append(FileCode.ENCODING_DETECTED.warning(encoding=book.encoding).to_json())
    return layout


def _encoding_question(readings: dict[str, str]) -> Question:
    shown = {codec: excerpt(word, 40) for codec, word in readings.items()}
    (one, word), (other, other_word) = shown.items()
    problem = QuestionCode.ENCODING_NEEDED.error(encoding=one, word=word, other=other, other_word=other_word)
    answers = tuple((codec, f"{_(ENCODINGS.get(codec, codec))}: {text}") for codec, text in shown.items())
    return Question(problem, "encoding", answers)


def _count(table: Table) -> None:
    """Refuse a file with too many rows, without the cost of reading their cells."""
    if table.book.may_exceed(limits.MAX_ROWS):
        with closing(table.book.lines(table.sheet)) as lines:
            below = (line for line in lines if line.row_no > table.header_row)
            if next(islice(below, limits.MAX_ROWS, None), None):
                raise limits.too_many_rows()


def preview(path: Path, choices: Choices, context: Context) -> Preview:
    with open_book(path, choices, header_score) as book, closing(Links(None)) as links:
        layout = _lay_out(path, book, choices, context)
        survey, first, seen = Survey(layout, context, links), list[RawRow](), 0
        with closing(layout.table.rows(survey.amounts)) as rows:
            for row in islice(_resolved(rows, layout, context), _SURVEYED_ROWS):
                survey.see(row)
                if len(first) < _SHOWN_ROWS:
                    first.append(row)
                seen += 1
        reading, questions = survey.conclude()
        reader = RowReader(reading, context)
        shown = tuple((raw, reader.read(raw)) for raw in map(survey.relate, first))
    detected = {
        "dialect": reading.dialect,
        "encoding": book.encoding,
        "separator": book.separator,
        "sheet": layout.table.sheet or None,
        "header_row": layout.table.header_row if book.headers is None else None,
        "decimal": reading.choices.decimal or _agreed(reading.marks),
        "date_order": reading.choices.date_order or _agreed(reading.orders),
        "mapping": reading.mapping,
    }
    # What is still asked about is not in force, even if some other column has a notation.
    detected |= {question.choice: None for question in questions if question.choice in _NOTATIONS}
    fields = known_fields(context)
    return Preview(
        container=book.kind,
        detected=reading.choices.model_copy(update=detected),
        sheets=tuple(filter(None, book.sheets)),
        signature=hashlib.sha256(orjson.dumps(sorted(map(fold, reading.headers)))).hexdigest(),
        columns=tuple(_column(index, reading, fields, shown) for index in range(len(reading.headers))),
        rows=shown,
        names_currency=reading.names_currency,
        questions=tuple(questions),
        notices=tuple(map(Problem.from_json, reading.notices)),
        missing_columns=tuple(map(Question.from_json, reading.missing_columns.values())),
        is_whole=seen < _SURVEYED_ROWS,
        category=_made_for(layout, context),
    )


def _made_for(layout: Layout, context: Context) -> str | None:
    origin, stamp = layout.table.origin, layout.reading.template_version or ""
    code = (origin and origin.category) or stamp.rpartition("@")[0]
    return code if code in context.templates else None


def _agreed(notations: Iterable[str | None]) -> str | None:
    used = set(filter(None, notations))
    return used.pop() if len(used) == 1 else None


def _column(index: int, reading: Reading, fields: dict[str, Field], rows: Iterable[tuple[RawRow, SourceRow]]) -> Column:
    names = reading.fields[index]
    field = field_named(names[0], fields) if names else None
    samples = (
        (
            excerpt(cell_text(raw.cells[index])),
            excerpt(_as_read(field, row)) if field else "",
            next((p for p in row.problems if p.field and index in reading.columns_of(p.field)), None),
        )
        for raw, row in rows
        if not is_blank(raw.cells[index])
    )
    return Column(index + 1, reading.headers[index], reading.fields_of(index), tuple(islice(samples, _SAMPLES)))


def _as_read(field: Field, row: SourceRow) -> str:
    """A field's value for display, wherever the dialect has put it."""
    if field.scope == "option":
        return dict(row.options or ()).get(field.path, "")
    if field.scope == "row":
        value = getattr(row, field.path)
        return str(value) if value is not None else (row.product_key or "") if field.name == "sku" else ""
    values = {"images": row.gallery or row.sku.get("image", ""), **row.sku, **row.product}
    value = values.get(field.path, "")
    if value is None:
        return CLEAR
    if value and field.kind == "money":
        return f"{value} {row.sku.get('currency', '')}".strip()
    if value and field.kind in lists.WRITERS:
        return lists.WRITERS[field.kind](value)
    return " | ".join(value) if isinstance(value, list) else str(value)
