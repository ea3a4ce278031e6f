"""The score: field + size of the change + category + product heat + sender's history + source trust."""

from typing import NamedTuple

from shelfgate.i18n import _
from shelfgate.model.fields import root_of
from shelfgate.model.patch import Patch
from shelfgate.pipeline.risk.policy import SETTINGS, RiskPolicy

_MOST_FOR_BREADTH = 10  # without a price move, size is a point for each field
_SHORTEST_HISTORY = 5  # so that one rejection does not give a newcomer the full weight


class Signals(NamedTuple):
    """What a score is made from."""

    kind: str  # the risk class of the riskiest field
    percent: int  # the largest price move, without its sign
    fields: int
    category_weight: int
    heat: int | None
    declined_tasks: int
    recent_tasks: int
    trusted: bool


class Points(NamedTuple):
    field: int = 0
    size: int = 0
    category: int = 0
    heat: int = 0
    history: int = 0
    source: int = 0


class ScorePart(NamedTuple):
    label: str
    points: int
    reason: str


def field_kinds(patch: Patch) -> set[str]:
    """Return the risk classes of what a patch changes in a live product, and `new` if it adds a SKU."""
    return {"new" if (sku_id or 0) < 0 else root_of(path).risk.value for sku_id, path, _value in patch.entries()}


def riskiest_kind(kinds: set[str], policy: RiskPolicy) -> str:
    return max(sorted(kinds), key=lambda kind: getattr(policy, f"field_{kind}"), default="content")


def points_for(signals: Signals, policy: RiskPolicy) -> Points:
    size = max(signals.percent * policy.size_per_ten_percent // 10, min(signals.fields, _MOST_FOR_BREADTH))
    # A price move costs more on a product that sells well, while an edit of its text does not.
    hottest = policy.heat_most + min(signals.percent, policy.max_price_move) * policy.heat_per_percent
    return Points(
        field=getattr(policy, f"field_{signals.kind}"),
        size=min(size, policy.size_most),
        category=max(0, min(signals.category_weight, policy.category_most)),
        heat=round((signals.heat or 0) * hottest / 100),
        history=round(policy.history_most * signals.declined_tasks / max(signals.recent_tasks, _SHORTEST_HISTORY)),
        source=0 if signals.trusted else policy.untrusted,
    )


def smallest_held_move(policy: RiskPolicy) -> int | None:
    """Return the smallest price move, in percent, that the score alone holds on a trusted product of heat 100."""
    for percent in range(1, policy.max_price_move + 1):
        if sum(points_for(Signals("price", percent, 1, 0, 100, 0, 0, trusted=True), policy)) >= policy.high_from:
            return percent
    return None


def explain(signals: Signals, scored: Points) -> list[ScorePart]:
    if signals.percent:
        size = _("A price moves by %(percent)s", percent=f"{signals.percent:,}%")
    else:
        size = _("Fields changed: %(count)s", count=signals.fields) if signals.fields else _("Nothing live changes")
    history = _(
        "Rejected or sent back: %(declined)s of the last %(recent)s tasks",
        declined=signals.declined_tasks,
        recent=signals.recent_tasks,
    )
    heat = _("Not known") if signals.heat is None else _("%(heat)s of 100", heat=signals.heat)
    return [
        ScorePart(_("Field"), scored.field, _(SETTINGS[f"field_{signals.kind}"].label)),
        ScorePart(_("Size of the change"), scored.size, size),
        ScorePart(_("Category"), scored.category, _("Its weight is %(weight)s", weight=signals.category_weight)),
        ScorePart(_("Product heat"), scored.heat, heat),
        ScorePart(_("Sender's history"), scored.history, history if signals.recent_tasks else _("No earlier task")),
        ScorePart(_("Source"), scored.source, _("Trusted") if signals.trusted else _("Not trusted")),
    ]
