"""Stock by location: a sheet of any dialect that has a row, or a column, for each place where a SKU is kept."""

import re
from collections.abc import Callable

from shelfgate.errors import CellCode
from shelfgate.formats.cells import excerpt
from shelfgate.formats.dialects.dialect import Cells, Sample, Suggestion, mostly
from shelfgate.formats.values import words
from shelfgate.formats.values.numbers import parse_number
from shelfgate.model.document import Availability, Status
from shelfgate.model.source import SourceRow

# The roles of a sheet with a column for each location begin with this, and end with the column's header.
STOCK_AT = "stock_at:"

# These are matched against a header in lower case.
_STORE = (
    "warehouse|store|shop|branch|outlet|depot|site|facility|source|仓库|门店|倉庫|門市|店舗|standort|filiale|lagerort"
    "|lager|entrepôt|dépôt|magasin|almacén|bodega|tienda|sucursal|magazzino|склад|магазин"
)
_PLACE = f"{_STORE}|location|emplacement|ubicación"
_LOCATION = re.compile(rf"(?:(?:stock|inventory) )?(?:{_PLACE}) ?(?:name|code|id|no\.?|number|#|名称|编码|编号)?\*?")
_BIN = "bin|bin name|bin location|shelf|lot|lot number|batch|库位|货位|批次|lagerplatz|charge"
_AVAILABLE = (
    "available|available quantity|available qty|available stock|quantity available|qty available|available to sell"
    "|salable quantity|sellable|sellable quantity|free stock|可售库存|可用库存|可售数量|可用数量|verfügbar"
    "|verfügbarer bestand|disponible|stock disponible|доступно|свободный остаток"
)
_ON_HAND = "on hand (current)|on hand|quantity on hand|qty on hand"
_NEW_ON_HAND = "onhandnew"
# By role, the headers of stock that is on hand but cannot be sold.
_NOT_FOR_SALE = {
    "committed": "committed|reserved|allocated|reserved quantity|qty reserved|锁定库存|占用库存|reserviert|réservé"
    "|reservado|резерв",
    "unavailable": "unavailable|damaged",
}
_NOT_STOCKED = words.word_set("not stocked")


def suggest_locations(sample: Sample, suggestion: Suggestion) -> None:
    """If the sheet has a location column, assign the location roles and map `stock` to the sellable count."""
    tied = suggestion.ties.get("stock", [])
    places = _location_columns(sample, suggestion)
    if not places:
        return
    recounts = [i for i, header in enumerate(sample.headers) if words.match_key(header) == _NEW_ON_HAND]
    available = [i for i in sample.find(_AVAILABLE) if holds_counts(sample, i)]
    on_hand = [i for i in sample.find(_ON_HAND) if i not in recounts]
    suggested = [i for i, names in suggestion.fields.items() if "stock" in names and i not in recounts]
    counts = available[:1] or on_hand[:1] or [i for i in suggested or tied if i != places[0]] or recounts
    if len(counts) != 1:
        return
    fields, roles = suggestion.fields, suggestion.roles
    suggestion.ties.pop("stock", None)
    for index in [index for index, names in fields.items() if "stock" in names]:
        del fields[index]
    fields[counts[0]] = ["stock"]
    found = {"location": places, "bin": [i for i in sample.find(_BIN) if not suggestion.uses(i) and i != places[0]]}
    found["bin"] += places[1:]
    if counts != recounts:
        found["new_on_hand"] = recounts
    if available:
        found["on_hand"] = on_hand
    else:
        for role, headers in _NOT_FOR_SALE.items():
            found[role] = [i for i in sample.find(headers) if holds_counts(sample, i)]
    if not suggestion.has_field("price"):
        # In a stock-only list, a status applies to the SKU at one location.
        found["location_status"] = [i for i, names in fields.items() if names == ["status"]] or sample.find("status")
        for index in found["location_status"][:1]:
            fields.pop(index, None)
    roles.update({role: columns[0] for role, columns in found.items() if columns})


def holds_counts(sample: Sample, index: int) -> bool:
    """Whether most of a column's values are numbers, or say that the SKU is not stocked."""
    return mostly(sample.values(index), lambda value: parse_number(value) or words.match_key(value) in _NOT_STOCKED)


def _location_columns(sample: Sample, suggestion: Suggestion) -> list[int]:
    """Return the columns that name a location, with stores before places within a store."""
    codes = [code for index, names in suggestion.fields.items() if "sku" in names for code in sample.values(index)]
    found = []
    for index, header in enumerate(sample.headers):
        name, fields = header.lower().replace("_", " "), suggestion.fields.get(index)
        if not re.search(_PLACE, name) or index in suggestion.roles.values() or fields not in (None, ["stock"]):
            continue
        if _LOCATION.fullmatch(name):
            # `Lager` names a count or a place, and only its values tell which.
            is_place = not ((fields or index in suggestion.ties.get("stock", ())) and holds_counts(sample, index))
        else:
            # `Pick-up location` counts if SKU codes repeat. `Show in store` and `Store price` never do.
            is_flag = all(words.status_of(value) for value in sample.values(index))
            is_place = len(set(codes)) < len(codes) and not is_flag and not holds_counts(sample, index)
        if is_place:
            found.append((not re.search(_STORE, name), index))
    return [index for _, index in sorted(found)]


def read_locations(row: SourceRow, cells: Cells, read_count: Callable[[str], int | None]) -> None:
    """Set the row's sellable count by location. `read_count` reads a role's cell, and reports an invalid one."""

    def count(role: str) -> int | None:
        return 0 if words.match_key(cells[role]) in _NOT_STOCKED else read_count(role)

    if "location" not in cells:
        counts = {role.removeprefix(STOCK_AT): count(role) for role in cells.named(STOCK_AT)}
        row.locations = {name: found for name, found in counts.items() if found is not None}
        row.stock = sum(row.locations.values()) if row.locations else None
        return
    if words.match_key(cells["stock"]) in _NOT_STOCKED:
        row.stock, row.problems = 0, [problem for problem in row.problems if problem.field != "stock"]
    if (recount := count("new_on_hand")) is not None:
        # The units that orders reserve of the old count stay reserved in the new one.
        on_hand = count("on_hand")
        held = on_hand - row.stock if on_hand is not None and isinstance(row.stock, int) else 0
        row.stock = recount - held
    if isinstance(row.stock, int):
        row.stock -= sum(count(role) or 0 for role in _NOT_FOR_SALE)
    if not _sells_there(row, cells["location_status"]):
        row.stock = 0
    row.place = (cells["location"], cells["bin"])
    row.locations = {cells["location"]: row.stock} if isinstance(row.stock, int) else {}


def _sells_there(row: SourceRow, status: str) -> bool:
    meaning = words.status_of(status) or words.availability_of(status)
    if status and not meaning:
        row.problems.append(CellCode.AVAILABILITY_UNKNOWN.error("location_status", value=excerpt(status)))
    return meaning not in (Status.OFFLINE, Availability.OUT_OF_STOCK)
