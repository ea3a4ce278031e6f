"""The form on which failed rows are corrected and sent again."""

from dataclasses import dataclass
from itertools import pairwise

from flask import abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, ValidationError

from shelfgate.db import Record
from shelfgate.errors import ActionCode, Problem
from shelfgate.files import shifted
from shelfgate.files.cells import excerpt
from shelfgate.sheets import corrections
from shelfgate.sheets.corrections import Cell, FailedRows
from shelfgate.supply import corrected, items
from shelfgate.web.access import actor, go_to, number, site

PAGE_SIZE = 20


class RowInput(BaseModel):
    """What the user has done to one row."""

    send: bool = True
    cells: dict[int, str] = Field(default_factory=dict)  # those that were retyped


class FormState(BaseModel):
    """What the form carries from page to page."""

    rows: dict[int, RowInput] = Field(default_factory=dict)  # by item number
    pages: list[int] = Field(default_factory=list)  # for each page after the first, the item that it follows


@dataclass(frozen=True)
class ShownRow:
    item: Record
    errors: list[Problem]
    cells: list[Cell]
    send: bool
    may_be_shifted: bool  # an error is about the row's shape, so any of its cells may be wrong

    @property
    def joins(self) -> list[tuple[int, str]]:
        """The neighbours that can be joined, by the first one's column. There are none once no extra cell is left."""
        if not any(cell.header is None and cell.text for cell in self.cells):
            return []
        pairs = pairwise(self.cells)
        return [(a.column, f"{excerpt(a.text, 30)} + {excerpt(b.text, 30)}") for a, b in pairs if a.text and b.text]

    @property
    def likely_join(self) -> int | None:
        """The first column whose cell and the next look like one number."""
        return next((a.column for a, b in pairwise(self.cells) if shifted.is_split_number(a.text, b.text)), None)


def show(task: Record) -> str:
    after = number("after")
    return _page(_failed_rows(task), FormState(pages=[] if after is None else [after]))


def submit(task: Record) -> ResponseReturnValue:
    """Turn a page, join two cells, or send the ticked rows of all pages."""
    failed, form = _failed_rows(task), request.form
    state = _posted(failed)
    if (after := number("next")) is not None:
        state.pages.append(after)
    elif "previous" in form:
        del state.pages[-1:]
    elif "join" not in form:
        if typed := {item_no: row.cells for item_no, row in state.rows.items() if row.send}:
            resent = corrections.resend(site(), actor(), failed.task, typed, form["token"])
            return go_to(url_for("tasks.show", task_id=resent.public_id))
        return _page(failed, state, ActionCode.NOTHING_CHOSEN.error()), 422
    return _page(failed, state)


def _failed_rows(task: Record) -> FailedRows:
    if not task.reading:
        abort(404)
    with site().db.read() as conn:
        return FailedRows.of(site(), conn, task)


def _posted(failed: FailedRows) -> FormState:
    """The state that the form carried, with what was typed on its page."""
    form = request.form
    try:
        state = FormState.model_validate_json(form.get("state") or "{}")
    except ValidationError:
        abort(400)
    ticked = set(form.getlist("send", type=int))
    on_page = ticked | set(form.getlist("shown", type=int))
    if any(not 0 <= n < failed.task.total_count for n in (*on_page, *state.rows, *state.pages)):
        abort(400)
    for item_no, row in failed.load(site(), on_page).items():
        names = {cell.column: f"cell-{item_no}-{cell.column}" for cell in corrections.cells(failed.reading, row, ())}
        typed = corrections.retyped(row, {column: form[name] for column, name in names.items() if name in form})
        if number("join") == item_no and (column := number(f"join-{item_no}")) is not None:
            typed = corrections.joined(row, typed, column)
        state.rows[item_no] = RowInput(send=item_no in ticked, cells=typed)
    return state


def _page(failed: FailedRows, state: FormState, problem: Problem | None = None) -> str:
    task = failed.task
    with site().db.read() as conn:
        page = corrected.open_page(conn, task.id, state.pages[-1] if state.pages else None, PAGE_SIZE)
        problems = items.problems(conn, task.id, (item.item_no for item in page.rows))
        total = corrected.open_counts(conn, [task.id])[task.id]
    raw, shown = failed.load(site(), (item.item_no for item in page.rows)), []
    for item in page.rows:
        row, entered = raw[item.item_no], state.rows.pop(item.item_no, RowInput())
        cells = corrections.cells(failed.reading, row, problems[item.item_no])
        cells = [cell._replace(text=entered.cells.get(cell.column, cell.text)) for cell in cells]
        errors = [one for one in problems[item.item_no] if not one.is_warning]
        shown.append(ShownRow(item, errors, cells, entered.send, "fault" in (row.context or ())))
    return render_template(
        "tasks/correct.html",
        task=task,
        rows=shown,
        next_after=page.next_after,
        total=total,
        state=state,
        ticked_elsewhere=sum(row.send for row in state.rows.values()),
        problem=problem,
    )
