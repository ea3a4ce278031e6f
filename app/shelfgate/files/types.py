"""What goes into reading a file, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field

from shelfgate.errors import Problem
from shelfgate.model.source import SourceRow
from shelfgate.model.template import CategoryTemplate


class Choices(BaseModel):
    """What the user has settled. Whatever is left empty is detected."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dialect: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0)  # 0: the file has no header
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    currency: str | None = None
    mapping: tuple[tuple[str, str], ...] = ()  # (a header or `#3`, a field or `ignore`)
    status_words: dict[str, str] = Field(default_factory=dict)  # the file's word -> a status
    image_base_url: str | None = None
    empty_clears: bool = False


@dataclass(frozen=True)
class Context:
    """What the site knows that bears on reading a file."""

    templates: Mapping[str, CategoryTemplate]  # the newest version of each category, by code
    category: str
    zone: ZoneInfo
    default_currency: str | None = None  # the merchant's; it only tells which `$` or `¥` is meant


class Reading(BaseModel):
    """Everything decided about a file. A task stores it, and with it any row can be read again alone."""

    dialect: str
    headers: list[str]
    template_version: str | None = None
    names_currency: bool = False  # a column, a header, a cell or the user names one
    notices: list[dict[str, Any]] = Field(default_factory=list)  # `Problem`s about the whole file


@dataclass(slots=True)
class RawRow:
    """One data row as the file has it. Every part is a JSON value."""

    row_no: int  # as the user's spreadsheet program shows it
    cells: list[Any]
    context: dict[str, Any] | None = None  # what other rows say about this one, such as its parent


@dataclass(frozen=True)
class Question:
    """The file can be read in two ways; the user settles it with one of the `Choices`."""

    problem: Problem
    choice: str  # the name of that `Choices` field
    answers: tuple[tuple[str, str], ...] = ()  # (value, label); empty when the answer is typed or mapped
    word: str | None = None  # for `status_words`, the word in question


@dataclass(frozen=True)
class Column:
    number: int  # from 1, as in `#3`
    header: str
    fields: tuple[str, ...]  # what it feeds; empty if it is left unread
    samples: tuple[tuple[str, str, Problem | None], ...]  # (as written, as read, what is wrong with it)


@dataclass(frozen=True)
class Preview:
    """A first look at a file, made from its first rows only."""

    container: str  # csv, xlsx, xls, ods or feed
    detected: Choices  # what is in force, chosen or detected; None where it does not apply
    sheets: tuple[str, ...]
    signature: str  # the same for files with the same set of headers
    columns: tuple[Column, ...]
    rows: tuple[tuple[RawRow, SourceRow], ...]
    names_currency: bool
    questions: tuple[Question, ...] = ()
    notices: tuple[Problem, ...] = field(default=())
