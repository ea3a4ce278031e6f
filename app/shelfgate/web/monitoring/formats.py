"""Formats the dashboard's counts, shares and durations."""

import flask_babel
from babel.units import format_unit

from shelfgate.i18n import _
from shelfgate.ops.reports.figures import Unit
from shelfgate.web.common.template_helpers import number

_STEPS = (
    (172_800_000, 86_400_000, "day"),
    (7_200_000, 3_600_000, "hour"),
    (120_000, 60_000, "minute"),
    (1000, 1000, "second"),
    (0, 1, "millisecond"),
)


def amount(value: float | None, unit: Unit) -> str:
    if value is None:
        return "–"
    if unit == Unit.SHARE:
        return _share(value)
    return duration(value) if unit == Unit.TIME else number(value)


def duration(milliseconds: float) -> str:
    size, name = next((size, name) for least, size, name in _STEPS if milliseconds >= least or not least)
    value = round(milliseconds / size, 1 if size > 1 else None)
    return format_unit(value, f"duration-{name}", length="short", locale=flask_babel.get_locale())


def _share(value: float) -> str:
    """Format a share as a percentage, without rounding it to 0% or 100%."""
    shown = min(max(value, 0.001), 0.999) if 0 < value < 1 else value
    text = str(flask_babel.format_percent(shown, "0.#%"))
    return text if shown == value else _("< %(share)s", share=text) if value < shown else _("> %(share)s", share=text)
