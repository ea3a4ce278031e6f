"""Imports product heat from a sheet in any supported format."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from shelfgate import formats
from shelfgate.errors import Refusal, ReviewCode
from shelfgate.formats.cells import Cell
from shelfgate.formats.containers import open_container
from shelfgate.formats.containers.base import Lines
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import Site
from shelfgate.model.keys import fold
from shelfgate.pipeline.heat import Entry, Report, set_heat

_COLUMNS = ("product", "sku", "heat")


def import_heat(site: Site, actor: Actor, merchant: MerchantRow, path: Path) -> Report:
    with site.scratch() as scratch, open_container(path, formats.Choices(), _known_headers, scratch) as container:
        lines = container.lines(container.visible_sheets[0])
        with closing(lines):
            return set_heat(site, actor, merchant, _entries(lines))


def _names(cells: Sequence[Cell]) -> list[str]:
    return [fold(formats.cell_text(cell)) for cell in cells]


def _known_headers(cells: Sequence[Cell]) -> int:
    return len(set(_names(cells)) & set(_COLUMNS))


def _entries(lines: Lines) -> Iterator[Entry]:
    header = next(lines, None)
    names = _names(header.cells) if header else []
    if "heat" not in names or not {"product", "sku"} & set(names):
        raise ReviewCode.HEAT_COLUMNS_MISSING.refusal("file")
    for line in lines:
        if line.fault:
            raise Refusal(line.fault)
        cells = dict(zip(names, line.cells, strict=False))
        product, sku, heat = (formats.cell_text(cells.get(name, "")).strip() for name in _COLUMNS)
        yield Entry(line.row_no, product, sku, heat, line.hidden)
