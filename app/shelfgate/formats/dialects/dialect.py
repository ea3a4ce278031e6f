"""What a dialect is, and the pieces that dialects share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from shelfgate.formats.cells import Cell, clean, plain
from shelfgate.formats.fields import CORE, OPTION, Field
from shelfgate.formats.links import Links
from shelfgate.formats.types import Reading
from shelfgate.formats.values.currency import mark_in_header
from shelfgate.formats.values.words import listed, squash
from shelfgate.model.source import SourceRow

_ASIDE = re.compile(r"[(（\[【].*|^g:|\n.*|必填|选填|[,/] *(?:шт|pcs|kg|кг|г|g|件)\.?$", re.DOTALL | re.I)


@lru_cache(maxsize=4096)
def header_keys(header: str) -> tuple[str, str]:
    """A header for looking up: whole, and without its unit, its currency and any hint in brackets."""
    header = header[:200]
    stem = _ASIDE.sub("", re.sub(r"^[(（\[【].*?[)）\]】]", "", header.strip()))
    if mark := mark_in_header(stem):
        stem = re.sub(rf"(?: (?:in|en|в) )?{re.escape(mark)}", "", stem)
    return squash(header), squash(stem)


@dataclass
class Sample:
    """A sheet's headers and first rows, from which its dialect and its mapping are told."""

    container: str
    headers: list[str]
    rows: list[list[Cell]]
    fields: dict[str, Field]
    currency: str | None = None  # the one that the user expects

    @cached_property
    def _places(self) -> dict[str, int]:
        places: dict[str, int] = {}
        for form in (0, 1):
            for index, header in enumerate(self.headers):
                places.setdefault(header_keys(header)[form], index)
        return places

    def find(self, headers: str) -> list[int]:
        """The columns that have one of these headers, which are listed with `|` between them."""
        keys = (squash(header) for header in headers.split("|"))
        return list(dict.fromkeys(self._places[key] for key in keys if key in self._places))

    def values(self, index: int) -> list[str]:
        return [text for row in self.rows if index < len(row) and (text := plain(row[index]))]


@dataclass
class Suggestion:
    fields: dict[int, list[str]] = field(default_factory=dict)  # by column
    roles: dict[str, int] = field(default_factory=dict)
    ties: dict[str, list[int]] = field(default_factory=dict)  # fields with several equally likely columns

    def feeds(self, name: str) -> bool:
        return any(name in names for names in self.fields.values())

    def uses(self, index: int) -> bool:
        return index in self.fields or index in self.roles.values()


class Cells:
    """A row's text, by the field or the role of each column."""

    __slots__ = ("_cells", "_places", "absent", "context")

    def __init__(
        self,
        places: dict[str, int],
        cells: list[Cell],
        context: dict[str, Any] | None,
        absent: frozenset[str] = frozenset(),
    ) -> None:
        self._places, self._cells = places, cells
        self.absent = absent  # see `Dialect.absent_columns`
        self.context = context or {}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def named(self, prefix: str) -> list[str]:
        return [name for name in self._places if name.startswith(prefix)]

    def __getitem__(self, name: str) -> str:
        index = self._places.get(name)
        if index is None or index >= len(self._cells):
            return ""
        cell = self._cells[index]
        return clean(cell) if type(cell) is str else plain(cell)


def places_of(reading: Reading) -> dict[str, int]:
    places = dict(reading.roles)
    for index, names in enumerate(reading.fields):
        for name in names:
            places.setdefault(name, index)
    return places


class Dialect:
    name: ClassVar[str]
    label: ClassVar[str]
    # Field -> its headers, best first. A name after `@` is a role: a column that `finish` reads itself.
    columns: ClassVar[Mapping[str, str]] = {}
    statuses: ClassVar[Mapping[str, str]] = {}  # its own words for them, folded
    clear_word: ClassVar[str | None] = None
    made_by_hand: ClassVar[bool] = False
    plain_keys: ClassVar[bool] = False  # a row with a SKU code is that SKU's, whatever its other cells say
    whole_offer: ClassVar[bool] = False  # in a row with a price, an empty sale or compare-at price ends it
    optional_columns: ClassVar[tuple[str, ...]] = ()  # a file has no column for these if no row has a value

    def recognises(self, sample: Sample) -> bool:
        raise NotImplementedError

    def suggest(self, sample: Sample) -> Suggestion:
        suggestion = Suggestion()
        for name, headers in self.columns.items():
            found = sample.find(headers)
            if name.startswith("@"):
                suggestion.roles.update({name[1:]: index for index in found[:1]})
            elif name in sample.fields or name.startswith(OPTION):
                free = [index for index in found if index not in suggestion.fields]
                suggestion.fields.update({index: [name] for index in free[:1]})
        if "images" in self.columns:
            # A file has as many picture columns as it needs, under one header or with a number.
            keys = listed(self.columns["images"])
            for index, header in enumerate(sample.headers):
                if header_keys(header)[1].rstrip("0123456789") in keys and not suggestion.uses(index):
                    suggestion.fields[index] = ["images"]
        return suggestion

    def absent_columns(self, reading: Reading) -> frozenset[str]:
        """The fields and roles for which a file has no column at all, as opposed to one that is left unread."""
        sample, places = Sample("", reading.headers, [], {}), places_of(reading)
        absent = {name.removeprefix("@") for name, headers in self.columns.items() if not sample.find(headers)}
        return frozenset(absent - places.keys())

    def note(self, cells: Cells, links: Links) -> None:
        """On the first pass over the file, keep what this row says about others."""

    def relate(self, cells: Cells, links: Links) -> dict[str, Any]:
        """On the second pass, what other rows said about this one. It comes back as `cells.context`."""
        return {}

    def finish(self, row: SourceRow, cells: Cells) -> None:
        """Adjust a row whose mapped cells have been read."""


def as_parent(row: SourceRow) -> None:
    """The row speaks for a product, and is no SKU."""
    if "status" in row.sku:
        row.product["status"] = row.sku["status"]
    row.has_sku, row.sku, row.stock, row.options = False, {}, None, None
    row.product_key, row.sku_code = row.product_key or row.sku_code, None
    unused = {name for name, found in CORE.items() if found.scope == "sku"} - {"status"} | {"stock", "weight"}
    row.problems = [problem for problem in row.problems if problem.field not in unused]


def settle_availability(row: SourceRow, backorders: bool) -> None:
    """A shop's “out of stock” beats a count and back orders. Its “in stock” only echoes a count, and ends with it."""
    row.sold_out = row.sku.get("availability") == "out_of_stock"
    if isinstance(row.stock, int):
        if backorders and not row.sold_out:
            row.sku["availability"] = "backorder"
        elif row.sku.get("availability") in ("in_stock", "out_of_stock"):
            row.sku["availability"] = None
