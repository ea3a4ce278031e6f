"""Imports product heat from a sheet in any supported format."""

from collections.abc import Iterator
from pathlib import Path

from shelfgate import formats
from shelfgate.errors import Refusal, ReviewCode
from shelfgate.formats.containers import open_named_columns
from shelfgate.formats.containers.base import Lines
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import MerchantRow
from shelfgate.infra.site import Site
from shelfgate.pipeline.heat import HeatEntry, HeatReport, set_heat

_COLUMNS = ("product", "sku", "heat")


def import_heat(site: Site, actor: Actor, merchant: MerchantRow, path: Path) -> HeatReport:
    with site.scratch() as scratch, open_named_columns(path, _COLUMNS, scratch) as (names, lines):
        return set_heat(site, actor, merchant, _entries(names, lines))


def _entries(names: list[str], lines: Lines) -> Iterator[HeatEntry]:
    if "heat" not in names or not {"product", "sku"} & set(names):
        raise ReviewCode.HEAT_COLUMNS_MISSING.refusal("file")
    for line in lines:
        if line.fault:
            raise Refusal(line.fault)
        cells = dict(zip(names, line.cells, strict=False))
        product, sku, heat = (formats.cell_text(cells.get(name, "")).strip() for name in _COLUMNS)
        yield HeatEntry(line.row_no, product, sku, heat, line.hidden)
