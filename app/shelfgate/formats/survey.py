"""What only the whole file tells: decimal marks, date orders, unknown words and links between rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shelfgate.errors import FileCode, QuestionCode
from shelfgate.formats.cells import CLEAR, KEEP, Cell, excerpt, is_error, plain
from shelfgate.formats.dialects import BY_NAME
from shelfgate.formats.dialects.dialect import Cells, places_of
from shelfgate.formats.dialects.locations import STOCK_AT
from shelfgate.formats.dialects.synonyms import MEASURE_WORD
from shelfgate.formats.fields import ADJUSTMENTS, DATE_KINDS, NUMERIC_KINDS, OPTION, field_named, known_fields
from shelfgate.formats.links import Links
from shelfgate.formats.mapping import Layout
from shelfgate.formats.open_questions import ColumnAudit
from shelfgate.formats.questions.required import columns_question, questions_for_new_rows
from shelfgate.formats.stamps import parse_stamp
from shelfgate.formats.table import HIDDEN
from shelfgate.formats.types import Context, Question, RawRow, Reading
from shelfgate.formats.values.currency import currencies_of, mark_in_header
from shelfgate.formats.values.dates import parse_date, split_period
from shelfgate.formats.values.images import absolute, split_images
from shelfgate.formats.values.numbers import OTHER_MARK, parse_number
from shelfgate.formats.values.readers import code_text
from shelfgate.formats.values.units import UNIT_WORDS
from shelfgate.formats.values.words import status_of
from shelfgate.i18n import _
from shelfgate.model.document import Status
from shelfgate.model.keys import fold

_MAX_WORDS = 20
_MAX_LOCATIONS, _LONGEST_LOCATION = 1000, 120
_OWN_WORDS = frozenset(Status)
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 40


@dataclass
class _Evidence:
    """What a column's values show of the notation that they are written in."""

    kind: str
    proven: set[str] = field(default_factory=set)
    doubt: tuple[int, str] | None = None  # the first value that reads two ways, and its row
    doubtful_marks: set[str] = field(default_factory=set)
    only_zeros: bool = False  # a doubtful value ends in 000


class Survey:
    def __init__(self, layout: Layout, context: Context, links: Links) -> None:
        self._layout, self._context, self._links = layout, context, links
        reading = self._reading = layout.reading
        self._dialect, self._places = BY_NAME[reading.dialect], places_of(reading)
        fields = known_fields(context)
        kinds = [
            (index, found.kind)
            for index, names in enumerate(reading.fields)
            for name in names
            if (found := field_named(name, fields))
        ]
        kinds += [(i, "decimal") for i, names in enumerate(reading.fields) if not ADJUSTMENTS.keys().isdisjoint(names)]
        kinds += [
            (index, found.kind)
            for code, own in reading.category_fields.items()
            for index, names in own.items()
            for name in names
            if not reading.fields[index] and (found := field_named(name, known_fields(context, code)))
        ]
        self.amounts = [index for index, kind in kinds if kind == "money"]
        # An unread cost or weight column is written in the same notation as the rest.
        self._numbers = {
            index: _Evidence("unread")
            for index, header in enumerate(reading.headers)
            if not reading.fields[index] and MEASURE_WORD.search(header.lower())
        } | {index: _Evidence(kind) for index, kind in kinds if kind in NUMERIC_KINDS}
        self._dates = {index: _Evidence(kind) for index, kind in kinds if kind in DATE_KINDS}
        if "sale_period" in reading.roles:
            self._dates[reading.roles["sale_period"]] = _Evidence("period")
        self._identity = [
            n for n in self._places if n in ("product", "parent") or n.startswith((OPTION, "option_value"))
        ]
        self._header_marks = {index: mark_in_header(reading.headers[index]) for index in self.amounts}
        self._marks: dict[tuple[str, int | None], int] = {}  # (currency mark, column) -> its first row
        self._known_words = {*map(fold, reading.choices.status_words), *self._dialect.statuses, "", CLEAR, KEEP}
        self._unknown_words: dict[str, tuple[int, str]] = {}
        self._uses_own_words = False
        self._relative_image: str | None = None
        self._audit = ColumnAudit(layout, context.expected_currency(reading.choices))
        self._first_hidden_row: int | None = None
        self._locations = {
            role.removeprefix(STOCK_AT): reading.headers[index]
            for role, index in reading.roles.items()
            if role.startswith(STOCK_AT)
        }
        self._seen: set[tuple[int | None, str, bool | None]] = set()

    def see(self, row: RawRow) -> None:
        if row.context and HIDDEN in row.context:
            if self._reading.choices.skips_hidden_rows:
                return
            self._first_hidden_row = self._first_hidden_row or row.row_no
        self._audit.see(row.cells)
        cells = Cells(self._places, row.cells, row.context)
        if (location := cells["location"]) and len(self._locations) < _MAX_LOCATIONS:
            self._locations[location[:_LONGEST_LOCATION]] = self._reading.headers[self._reading.roles["location"]]
        currency = cells["currency"]
        if currency and currencies_of(currency[:20]):
            self._marks.setdefault((currency[:20], None), row.row_no)
        for index, evidence in self._numbers.items():
            cell = row.cells[index]
            if cell and not (type(cell) is str and cell.isdigit()) and self._is_news(index, cell, bool(currency)):
                self._see_number(cell, index, evidence, row.row_no, has_currency=bool(currency))
        for index, evidence in self._dates.items():
            if self._is_news(index, row.cells[index]) and (text := plain(row.cells[index])):
                for part in split_period(text) if evidence.kind == "period" else [text]:
                    self._see_date(part, evidence, row.row_no)
        if (word := cells["status"]) and self._is_news(None, word):
            self._see_status(word, row.row_no)
        if not self._relative_image and "." in (images := cells["images"]) and not images.startswith("http"):
            self._relative_image = next((p for p in split_images(images) if not absolute(p, None)), None)
        self._dialect.note(cells, self._links)
        if self._identity and (code := fold(code_text(cells["sku"]))):
            identity = "\n".join([fold(cells[name]) for name in self._identity])
            first_row, first = self._links.first("code " + code, [row.row_no, identity])
            if first != identity and not cells["stamp"]:
                row.context = {**(row.context or {}), "code_also_in": first_row}

    def relate(self, row: RawRow) -> RawRow:
        """A corrected row keeps what its first file said about it, since that file was whole."""
        if said := self._dialect.relate(Cells(self._places, row.cells, row.context), self._links):
            row.context = said | (row.context or {})
        return row

    def _is_news(self, column: int | None, cell: Cell, has_currency: bool | None = None) -> bool:
        """A text that its column has had before proves nothing more."""
        if type(cell) is not str or len(cell) > _LONGEST_REMEMBERED:
            return True
        if (seen := (column, cell, has_currency)) in self._seen:
            return False
        if len(self._seen) < _MOST_REMEMBERED:
            self._seen.add(seen)
        return True

    def _see_number(self, cell: Cell, index: int, evidence: _Evidence, row_no: int, has_currency: bool) -> None:
        marks: Sequence[str] = [cell["symbol"]] if type(cell) is dict and "symbol" in cell else ()
        if type(cell) is str and (number := parse_number(text := plain(cell))):
            marks = number.words
            if not all(currencies_of(word) or word.lower() in UNIT_WORDS or evidence.kind == "stock" for word in marks):
                return
            if number.proves:
                evidence.proven.add(number.proves)
            elif number.is_ambiguous and number.by_point is not None and number.by_comma is not None:
                evidence.doubt = evidence.doubt or (row_no, text)
                evidence.doubtful_marks.add("." if abs(number.by_point) < abs(number.by_comma) else ",")
                evidence.only_zeros |= number.by_point % 1 == 0 and number.by_comma % 1 == 0
        if evidence.kind == "money" and not has_currency:
            for mark in filter(currencies_of, marks):
                self._marks.setdefault((mark, index), row_no)

    def _see_date(self, text: str, evidence: _Evidence, row_no: int) -> None:
        if written := parse_date(text):
            if written.proves:
                evidence.proven.add(written.proves)
            elif written.is_ambiguous:
                evidence.doubt = evidence.doubt or (row_no, text)

    def _see_status(self, word: str, row_no: int) -> None:
        folded = fold(word)
        self._uses_own_words = self._uses_own_words or folded in _OWN_WORDS
        is_known = folded in self._known_words or status_of(word) or is_error(word)
        if not is_known and len(self._unknown_words) < _MAX_WORDS:
            self._unknown_words.setdefault(folded, (row_no, word))

    def conclude(self) -> tuple[Reading, list[Question]]:
        reading, choices = self._reading, self._reading.choices
        origin = self._layout.table.origin
        marks = _settle(self._numbers, choices.decimal, self._by_column(origin.marks if origin else {}))
        for index, evidence in self._numbers.items():
            marks[index] = marks[index] or self._likely_mark(evidence)
        orders = _settle(self._dates, choices.date_order, self._by_column(origin.orders if origin else {}))
        decimal_answers = ((".", _("Point: 1,299.50")), (",", _("Comma: 1.299,50")))
        order_answers = (("dmy", _("Day first: 31/12/2027")), ("mdy", _("Month first: 12/31/2027")))
        questions = [
            *self._layout.questions,
            *self._column_questions(),
            *self._hidden_row_questions(),
            *self._doubts(self._numbers, marks, FileCode.DECIMAL_NEEDED, "decimal", decimal_answers),
            *self._doubts(self._dates, orders, FileCode.DATE_ORDER_NEEDED, "date_order", order_answers),
            *self._symbol_questions()[:1],
            *self._word_questions(),
        ]
        notices = list(reading.notices)
        if self._relative_image and not choices.image_base_url and not reading.template_version:
            notices.append(FileCode.IMAGE_BASE_NEEDED.warning("images", value=excerpt(self._relative_image)).to_json())
        columns = range(len(reading.headers))
        decided = {
            "marks": [marks.get(index) if reading.is_read(index) else None for index in columns],
            "orders": [orders.get(index) for index in columns],
            "names_currency": bool(choices.currency or self._marks or any(self._header_marks.values())),
            "notices": notices,
            "locations": self._locations,
            "sheet_id": self._sheet_id(),
        }
        if self._layout.is_made_by_hand:
            missing = questions_for_new_rows(reading, self._layout.table.sample())
            decided["missing_columns"] = {error: question.to_json() for error, question in missing.items()}
        return reading.model_copy(update=decided), questions

    def _column_questions(self) -> list[Question]:
        layout, questions = self._layout, self._audit.questions()
        is_deliberate = self._reading.choices.keep_unread or not set(self._reading.unread) - set(
            self._reading.choices.answered
        )
        if layout.reads_only_keys and layout.has_key and not questions and not (self._reading.unread and is_deliberate):
            return [columns_question(self._reading, layout.table.sample())]
        return questions

    def _hidden_row_questions(self) -> list[Question]:
        if self._first_hidden_row is None or self._reading.choices.hidden_rows:
            return []
        answers = (("read", _("Read them")), ("skip", _("Skip them")))
        return [Question(QuestionCode.HIDDEN_ROWS_FOUND.error(row=self._first_hidden_row), "hidden_rows", answers)]

    def _by_column(self, by_header: Mapping[str, str]) -> dict[int, str]:
        return {i: by_header[header] for i, header in enumerate(self._reading.headers) if header in by_header}

    def _likely_mark(self, evidence: _Evidence) -> str | None:
        """Where no value tells, the kind of column or of file may."""
        if len(evidence.doubtful_marks) != 1 or evidence.proven:
            return None
        (written,) = evidence.doubtful_marks
        if evidence.kind in ("stock", "integer") and not evidence.only_zeros:
            return OTHER_MARK[written]  # a count has no fraction
        # Programs do not group digits. A price is too costly to guess, unless Shelfgate itself wrote it.
        by_program = self._is_export or (not self._dialect.made_by_hand and evidence.kind != "money")
        usual = "," if self._layout.table.book.separator == ";" else "."
        return written if by_program and written == usual else None

    @property
    def _is_export(self) -> bool:
        stamp = self._reading.roles.get("stamp")
        return stamp is not None and any(row[stamp] for row in self._layout.table.sample())

    def _sheet_id(self) -> str | None:
        column = self._reading.roles.get("stamp")
        stamps = (parse_stamp(plain(row[column])) for row in self._layout.table.sample()) if column is not None else ()
        return next((stamp.sheet_id for stamp in stamps if stamp), None)

    def _doubts(
        self,
        columns: dict[int, _Evidence],
        settled: dict[int, str | None],
        code: FileCode,
        choice: str,
        answers: tuple[tuple[str, str], ...],
    ) -> list[Question]:
        for index, evidence in columns.items():
            if evidence.doubt and not settled[index] and evidence.kind != "unread":
                row_no, value = evidence.doubt
                problem = code.error(value=value, row=row_no, column=self._reading.headers[index])
                return [Question(problem, choice, answers)]
        return []

    def _symbol_questions(self) -> list[Question]:
        if self._reading.choices.currency:
            return []
        seen = dict(self._marks)
        if not any(column is None for _, column in seen):
            header_row = self._layout.table.header_row
            seen |= {(mark, None): header_row for mark in self._header_marks.values() if mark}
        questions = []
        for (mark, column), row_no in seen.items():
            meant = currencies_of(mark)
            in_header = currencies_of((column is not None and self._header_marks.get(column)) or "")
            meant = tuple(code for code in meant if code in in_header) or meant
            if len(meant) > 1 and self._context.default_currency not in meant:
                problem = FileCode.SYMBOL_AMBIGUOUS.error(symbol=mark, row=row_no)
                questions.append(Question(problem, "currency", tuple((code, code) for code in meant)))
        return questions

    def _word_questions(self) -> list[Question]:
        """Where the file's words are Shelfgate's own or a platform's, an odd one is a slip in its row."""
        reading = self._reading
        is_own = reading.template_version or (reading.dialect == "shelfgate" and self._uses_own_words)
        if is_own or not self._dialect.made_by_hand:
            return []
        answers = (("online", _("Online")), ("offline", _("Offline")), ("preorder", _("Pre-order")))
        return [
            Question(
                FileCode.STATUS_WORD_NEEDED.error("status", word=excerpt(word), row=row), "status_words", answers, word
            )
            for row, word in self._unknown_words.values()
        ]


def _settle(columns: dict[int, _Evidence], chosen: str | None, earlier: dict[int, str]) -> dict[int, str | None]:
    """Each column's notation: as chosen, else as its own values show, else as the other columns' do."""
    elsewhere = {proof for evidence in columns.values() for proof in evidence.proven}
    settled: dict[int, str | None] = {}
    for index, evidence in columns.items():
        shown = evidence.proven | ({earlier[index]} if index in earlier else set()) or elsewhere
        settled[index] = chosen or (next(iter(shown)) if len(shown) == 1 else None)
    return settled
