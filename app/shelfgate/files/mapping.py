"""Which sheet is read, in which dialect, and which column feeds which field."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from shelfgate.errors import FileCode, Refusal
from shelfgate.files.cells import excerpt
from shelfgate.files.containers.book import Book
from shelfgate.files.dialects import BY_NAME, recognise
from shelfgate.files.dialects.dialect import Sample, Suggestion
from shelfgate.files.fields import OPTION, Field, field_named, known_fields, likely_fields
from shelfgate.files.stamps import check_template, template_named
from shelfgate.files.table import Table, find_table
from shelfgate.files.types import AUTO, IGNORE, Choices, Context, Question, Reading
from shelfgate.files.values.words import squash
from shelfgate.model.document import Status
from shelfgate.model.keys import fold
from shelfgate.model.money import currencies

_SHEETS_EXAMINED = 30
_KEYS = {"sku", "product"}


@dataclass
class Layout:
    """A table, and how to read it as far as its first rows tell."""

    table: Table
    reading: Reading
    questions: list[Question] = field(default_factory=list)

    @property
    def fields(self) -> set[str]:
        return {name for names in self.reading.fields for name in names}

    @property
    def has_key(self) -> bool:
        return bool(self.fields & _KEYS) or "id" in self.reading.roles


def lay_out(book: Book, choices: Choices, context: Context) -> Layout:
    layout = _choose_sheet(book, choices, context)
    if not layout.table.first_lines:
        raise (FileCode.FILE_NO_ROWS if layout.table.header else FileCode.FILE_EMPTY).refusal()
    if stamp := layout.reading.template_version:
        layout.reading.notices += [notice.to_json() for notice in check_template(stamp, context)]
    return layout


def _choose_sheet(book: Book, choices: Choices, context: Context) -> Layout:
    def examine(sheet: str) -> Layout:
        return _map(find_table(book, sheet, choices), choices, context)

    chosen = [name for name in book.sheets if name == choices.sheet] or [
        name for name in book.sheets if choices.sheet and fold(name) == fold(choices.sheet)
    ]
    if chosen or book.sheets == ("",):
        return examine((chosen or book.sheets)[0])
    layouts, refusals = [], []
    for name in ([name for name in book.sheets if name not in book.hidden] or book.sheets)[:_SHEETS_EXAMINED]:
        try:
            layouts.append(examine(name))
        except Refusal as refusal:
            if refusal.problem.code is not FileCode.HEADER_ROW_EMPTY:
                raise
            refusals.append(refusal)
    if not layouts:
        raise refusals[0]
    best = max(map(_promise, layouts))
    likely = [layout for layout in layouts if _promise(layout) == best]
    layout = likely[0]
    answers = tuple((name, name) for name in book.sheets)
    if choices.sheet and not layout.table.origin:
        problem = FileCode.SHEET_UNKNOWN.error(sheet=choices.sheet, sheets=_listed(book.sheets))
        layout.questions.insert(0, Question(problem, "sheet", answers))
    elif len(likely) > 1 and layout.table.first_lines:
        problem = FileCode.SHEET_NEEDED.error(sheets=_listed(other.table.sheet for other in likely))
        layout.questions.insert(0, Question(problem, "sheet", answers))
    return layout


def _promise(layout: Layout) -> int:
    """How likely a sheet is to be the one with the products."""
    if layout.table.origin or layout.reading.template_version:
        return 5 if layout.table.first_lines else 4
    if not layout.table.first_lines:
        return 0
    is_fed = bool(layout.fields & {"price", "sale_price", "stock", "status"})
    return 1 + is_fed + (layout.has_key and (is_fed or len(layout.fields) > 1))


def _map(table: Table, choices: Choices, context: Context) -> Layout:
    inherited = table.origin.choices if table.origin else Choices()
    settled = inherited.model_copy(update=choices.model_dump(exclude_defaults=True, exclude={"mapping"}))
    settled = _checked(settled)
    fields = known_fields(context)
    currency = settled.currency or context.default_currency
    rows = table.sample()
    sample = Sample(table.book.kind, table.headers, rows, likely_fields(context, table.headers, rows), currency)
    dialect = BY_NAME[settled.dialect] if settled.dialect else recognise(sample)
    suggestion = dialect.suggest(sample)
    _apply([entry for entry in inherited.mapping if entry[0] in table.headers], suggestion, table.headers, fields)
    questions = _apply(choices.mapping, suggestion, table.headers, fields)
    reading = Reading(
        dialect=dialect.name,
        headers=table.headers,
        template_version=template_named(table.headers),
        fields=[suggestion.fields.get(index, []) for index in range(len(table.headers))],
        roles=suggestion.roles,
        choices=settled.model_copy(update={"mapping": ()}),
        partial=table.origin is not None,
    )
    layout = Layout(table, reading, questions)
    layout.questions += _open_questions(layout, suggestion)
    return layout


def _checked(choices: Choices) -> Choices:
    currency = choices.currency.strip().upper() if choices.currency else None
    statuses = {word: status.strip().lower() for word, status in choices.status_words.items()}
    checks = [
        ("dialect", choices.dialect, not choices.dialect or choices.dialect in BY_NAME),
        ("currency", currency, currency is None or currency in currencies()),
        ("image base URL", choices.image_base_url, re.match("https?://|$", choices.image_base_url or "", re.I)),
        *(("status", status, status in tuple(Status)) for status in statuses.values()),
    ]
    for choice, value, is_valid in checks:
        if not is_valid:
            raise FileCode.CHOICE_INVALID.refusal(value=value, choice=choice)
    return choices.model_copy(update={"currency": currency, "status_words": statuses})


def _apply(
    mapping: Iterable[tuple[str, str]], suggestion: Suggestion, headers: list[str], fields: dict[str, Field]
) -> list[Question]:
    """Put the user's word in place of the suggestion."""
    questions = []
    chosen: dict[int, list[str]] = {}
    for column, written in mapping:
        index, name = _column_named(column, headers), _spelled(written, fields)
        if index is None:
            problem = FileCode.COLUMN_UNKNOWN.error(column=column, columns=_listed(headers))
            questions.append(Question(problem, "mapping"))
        elif name not in (IGNORE, AUTO) and field_named(name, fields) is None:
            problem = FileCode.FIELD_UNKNOWN.error(name=written, fields=", ".join([*fields, "option:<Name>"]))
            questions.append(Question(problem, "mapping"))
        elif name not in chosen.setdefault(index, []):
            chosen[index].append(name)
    taken = {name for names in chosen.values() for name in names}
    for index, names in list(suggestion.fields.items()):
        suggestion.fields[index] = [name for name in names if name not in taken]
    for index, names in chosen.items():
        suggestion.fields[index] = [name for name in names if name not in (IGNORE, AUTO)]
    suggestion.roles = {role: index for role, index in suggestion.roles.items() if chosen.get(index) != [IGNORE]}
    for name, tied in list(suggestion.ties.items()):
        left = [index for index in suggestion.ties.pop(name) if index not in chosen and name not in taken]
        if len(left) == 1:
            suggestion.fields[left[0]] = [name]
        elif left:
            suggestion.ties[name] = [index for index in tied if index in left]
    return questions


def _spelled(name: str, fields: dict[str, Field]) -> str:
    name = name.strip()
    if name.lower().startswith(OPTION):
        return OPTION + name[len(OPTION) :].strip()
    return name if name in fields else name.lower().removeprefix("attributes.")


def _column_named(column: str, headers: list[str]) -> int | None:
    if column in headers:
        return headers.index(column)
    if number := re.fullmatch(r"#([0-9]{1,4})", column.strip()):
        return int(number[1]) - 1 if 1 <= int(number[1]) <= len(headers) else None
    for form in (fold, squash):
        if form(column) and (found := [i for i, header in enumerate(headers) if form(header) == form(column)]):
            return found[0]
    return None


def _open_questions(layout: Layout, suggestion: Suggestion) -> list[Question]:
    reading = layout.reading
    doubled = {name: reading.columns_of(name) for name in sorted(layout.fields - {"images"})}
    ties = suggestion.ties | {name: columns for name, columns in doubled.items() if len(columns) > 1}
    problems = [
        FileCode.COLUMN_AMBIGUOUS.error(name, columns=_listed(reading.headers[index] for index in columns))
        for name, columns in ties.items()
    ]
    if not layout.has_key and "sku" not in ties:
        problems.append(FileCode.KEY_COLUMN_NEEDED.error(columns=_listed(reading.headers)))
    elif not ties and layout.fields <= _KEYS and not reading.roles:
        problems.append(FileCode.COLUMNS_NEEDED.error(columns=_listed(reading.headers)))
    return [Question(problem, "mapping") for problem in problems]


def _listed(names: Iterable[str]) -> str:
    return excerpt(", ".join(f"“{excerpt(name, 40)}”" for name in names), 600)
