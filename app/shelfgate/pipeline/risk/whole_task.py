"""The rules that hold a whole task. They read only the task's own row, in which planning adds up its figures."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, func, select

from shelfgate.i18n import N_, _
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.db.tables import sku, spu
from shelfgate.model.document import Status
from shelfgate.pipeline.risk.policy import RiskPolicy, current_policy
from shelfgate.pipeline.risk.rules import FLOOR, rule_title

TRIPPED = "plan:tripped"  # the figure that counts the rows which trip any rule
_ONLINE = "hold:online"


class Harm(StrEnum):
    """What a task may not do to a large share of the online SKUs without a review."""

    OFFLINE = "OFFLINE"
    SOLD_OUT = "SOLD_OUT"
    REPRICED = "REPRICED"
    TITLES = "TITLES"
    PICTURES = "PICTURES"
    EMPTIED = "EMPTIED"


_SENTENCES: dict[str, str] = {
    Harm.OFFLINE: N_("It takes %(count)s of the %(online)s online SKUs offline."),
    Harm.SOLD_OUT: N_("It sells out %(count)s of the %(online)s online SKUs."),
    Harm.REPRICED: N_("It moves the price of %(count)s of the %(online)s online SKUs by over %(percent)s."),
    Harm.TITLES: N_("It gives %(count)s of the %(online)s online SKUs another title altogether."),
    Harm.PICTURES: N_("It replaces all the pictures of %(count)s of the %(online)s online SKUs."),
    Harm.EMPTIED: N_("It empties a field of %(count)s of the %(online)s online SKUs."),
}


def harm_figure(harm: str) -> str:
    """The key of `task.figures` that counts the online SKUs to which the task does this."""
    return f"harm:{harm}"


def hold_limits(conn: Connection, policy: RiskPolicy) -> Callable[[dict[str, Any]], None]:
    """A step that notes on a task what `holds_whole_task` compares its figures with."""

    def step(task: dict[str, Any]) -> None:
        figures = task["figures"]
        figures |= {"hold:rows": policy.whole_task_rows, "hold:share": policy.whole_task_share}
        if max(figures.get(harm_figure(harm), 0) for harm in Harm) < policy.mass_skus:
            return
        figures |= {"hold:skus": policy.mass_skus, "hold:sku_share": policy.mass_share}
        figures["hold:move"] = policy.mass_price_move
        if _ONLINE not in figures:  # counted once, and only for a task that may be held
            figures[_ONLINE] = _online_skus(conn, task["merchant_id"])

    return step


def recheck_hold(conn: Connection, task: dict[str, Any]) -> None:
    """Hold a locked task whose plan has waited, if it harms too many of the SKUs that are online by now.

    The settings are read again too. A hold that the plan has announced is never lifted.
    """
    if task["held_by_rule"]:
        return
    for name in ("hold:skus", _ONLINE):
        task["figures"].pop(name, None)
    hold_limits(conn, current_policy(conn))(task)
    task["held_by_rule"] = holds_whole_task(task["figures"], 0)


def holds_whole_task(figures: Mapping[str, int], total: int) -> str | None:
    """Why a planned task of `total` rows waits as a whole: a `Harm`, or the rule that most of its rows trip."""
    harm = max(Harm, key=lambda one: figures.get(harm_figure(one), 0))
    harmed = figures.get(harm_figure(harm), 0)
    if "hold:skus" in figures and harmed * 100 > figures.get(_ONLINE, 0) * figures.get("hold:sku_share", 0):
        return harm.value
    if "hold:rows" not in figures or total < figures["hold:rows"]:
        return None
    by_rule = rows_by_rule(figures)
    blocked = by_rule[FLOOR] = figures.get(f"error:{FLOOR}", 0)
    rule = max(by_rule, key=lambda name: by_rule[name])
    tripped = max(figures.get(TRIPPED, 0) + blocked, by_rule[rule])
    return rule if tripped * 100 > total * figures["hold:share"] else None


def rows_by_rule(figures: Mapping[str, int]) -> dict[str, int]:
    """How many rows of a planned task trip each rule."""
    return {name.removeprefix("rule:"): rows for name, rows in figures.items() if name.startswith("rule:")}


def hold_sentence(task: TaskRow) -> str | None:
    """Why the task waits as a whole, if it does."""
    return describe_hold(task.held_by_rule, task.figures) if task.held_by_rule else None


def describe_hold(reason: str, figures: Mapping[str, int]) -> str:
    """Put a result of `holds_whole_task` into words."""
    if reason not in _SENTENCES:
        return _("Too many of its rows trip a rule, most often “%(rule)s”.", rule=rule_title(reason))
    harmed = figures.get(harm_figure(reason), 0)
    online = max(figures.get(_ONLINE, 0), harmed)  # some of the harmed ones may have gone offline since the plan
    return _(_SENTENCES[reason], count=f"{harmed:,}", online=f"{online:,}", percent=f"{figures.get('hold:move', 0)}%")


def _online_skus(conn: Connection, merchant_id: int) -> int:
    is_online = (sku.c.status != Status.OFFLINE) & (spu.c.status != Status.OFFLINE)
    query = select(func.count()).select_from(spu.join(sku)).where(spu.c.merchant_id == merchant_id, is_online)
    return conn.execute(query).scalar_one()
