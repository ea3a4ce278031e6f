"""The form on which failed rows are corrected and sent again."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from flask import abort, render_template
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from shelfgate.errors import ActionCode, Problem
from shelfgate.formats import shifted
from shelfgate.formats.cells import excerpt
from shelfgate.infra.db import Record, TaskRow
from shelfgate.pipeline import corrected_rows, items
from shelfgate.sources.sheets import corrections
from shelfgate.sources.sheets.corrections import CorrectionCell, FailedRows
from shelfgate.web.common import forms
from shelfgate.web.common.access import actor, go_to_task, read, site

PAGE_SIZE = 20
_AMOUNTS = ("price", "compare_at_price", "sale_price", "weight")


class RowInput(BaseModel):
    """The user's edits of one failed row."""

    send: bool = True
    cells: dict[int, str] = Field(default_factory=dict)  # the retyped cells, by column


class FormState(BaseModel):
    """The edits and the paging that the form carries from page to page."""

    rows: dict[int, RowInput] = Field(default_factory=dict)  # by item number
    pages: list[int] = Field(default_factory=list)  # for each page after the first, the item that it follows


@dataclass(frozen=True)
class CorrectionRow:
    item: Record
    errors: list[Problem]
    cells: list[CorrectionCell]
    send: bool
    may_be_shifted: bool  # an error is about the row's shape, so any of its cells may be wrong
    likely_join: int | None
    added_columns: range

    @property
    def joins(self) -> list[tuple[int, str]]:
        """The pairs of cells that can be joined, as the first one's column and a label. Empty if no cell is extra."""
        if not any(cell.header is None and cell.text for cell in self.cells):
            return []
        pairs = pairwise(cell for cell in self.cells if cell.column not in self.added_columns)
        return [(a.column, f"{excerpt(a.text, 30)} + {excerpt(b.text, 30)}") for a, b in pairs if a.text and b.text]


class CorrectionForm(forms.PostForm):
    """Besides these fields, the form has `cell-ITEM-COLUMN` for each cell and `join-ITEM` for each shifted row."""

    state = forms.Strict(lambda text: FormState.model_validate_json(text or "{}"), default="")
    shown = forms.Multiple(int)
    send = forms.Multiple(int)
    next = forms.Number()
    previous = forms.Flag()
    join = forms.Number()  # the item whose button was pressed
    token = forms.Text()

    def cells(self, item_no: int, columns: Iterable[int]) -> dict[int, str]:
        names = {column: f"cell-{item_no}-{column}" for column in columns}
        return {column: self.inputs[name] for column, name in names.items() if name in self.inputs}

    def join_column(self) -> int | None:
        return self.inputs.get(f"join-{self.join.data}", type=forms.whole_number)


def show(task: TaskRow) -> str:
    after = forms.cursor()
    return _page(_failed_rows(task), FormState(pages=[] if after is None else [after]))


def submit(task: TaskRow) -> ResponseReturnValue:
    """Turn a page, join two cells, or send the ticked rows of all pages."""
    failed, form = _failed_rows(task), CorrectionForm()
    state = _posted_state(failed, form)
    if form.next.data is not None:
        state.pages.append(form.next.data)
    elif form.previous.data:
        del state.pages[-1:]
    elif not form.join.raw_data:
        if typed := {item_no: row.cells for item_no, row in state.rows.items() if row.send}:
            return go_to_task(corrections.resend(site(), actor(), failed.task, typed, form.token.data or abort(400)))
        return _page(failed, state, ActionCode.NOTHING_CHOSEN.error()), 422
    elif form.join_column() is None:
        return _page(failed, state, unjoined=form.join.data), 422
    return _page(failed, state)


def _failed_rows(task: TaskRow) -> FailedRows:
    if not task.reading:
        abort(404)
    with site().db.read() as conn:
        return FailedRows.of(site(), conn, task)


def _posted_state(failed: FailedRows, form: CorrectionForm) -> FormState:
    """Return the state that the form carried, updated with the inputs of its current page."""
    state, ticked = form.state.data, set(form.send.data)
    on_page = ticked | set(form.shown.data)
    if any(not 0 <= n < failed.task.total_count for n in (*on_page, *state.rows, *state.pages)):
        abort(400)
    for item_no, row in failed.load(site(), on_page).items():
        columns = (cell.column for cell in corrections.cells(failed.reading, row, ()))
        typed = corrections.changed_cells(row, form.cells(item_no, columns))
        if form.join.data == item_no and (column := form.join_column()) is not None:
            typed = corrections.join_cells(row, typed, column)
        state.rows[item_no] = RowInput(send=item_no in ticked, cells=typed)
    return state


def _page(failed: FailedRows, state: FormState, problem: Problem | None = None, unjoined: int | None = None) -> str:
    """Render the current page. `unjoined` is the item whose join button was pressed with no cells chosen."""
    task = failed.task
    page = read(corrected_rows.open_page, task.id, state.pages[-1] if state.pages else None, PAGE_SIZE)
    problems = read(items.problems, task.id, (item.item_no for item in page.rows))
    total = read(corrected_rows.open_counts, [task.id])[task.id]
    raw, shown = failed.load(site(), (item.item_no for item in page.rows)), []
    amounts = {column for name in _AMOUNTS for column in failed.reading.columns_of(name)}
    for item in page.rows:
        row, entered = raw[item.item_no], state.rows.pop(item.item_no, RowInput())
        cells = corrections.cells(failed.reading, row, problems[item.item_no])
        cells = [cell._replace(text=entered.cells.get(cell.column, cell.text)) for cell in cells]
        errors = [error for error in problems[item.item_no] if not error.is_warning]
        added = shifted.added_columns(row)
        likely_join = shifted.likely_join([cell.text for cell in cells if cell.column not in added], amounts)
        shown.append(
            CorrectionRow(item, errors, cells, entered.send, "fault" in (row.context or ()), likely_join, added)
        )
    return render_template(
        "tasks/correct.html",
        task=task,
        rows=shown,
        next_after=page.next_after,
        total=total,
        state=state,
        ticked_elsewhere=sum(row.send for row in state.rows.values()),
        problem=problem,
        unjoined=unjoined,
    )
