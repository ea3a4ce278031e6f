"""The rule that holds a whole task."""

from collections.abc import Callable, Mapping
from typing import Any

from shelfgate.supply.risk.policy import Policy
from shelfgate.supply.risk.rules import FLOOR


def hold_limits(policy: Policy) -> Callable[[dict[str, Any]], None]:
    """A step that notes the settings on a task, whose plan is concluded from its own row alone."""

    def step(task: dict[str, Any]) -> None:
        task["figures"] |= {"hold:rows": policy.whole_task_rows, "hold:share": policy.whole_task_share}

    return step


def holds_whole_task(figures: Mapping[str, int], total: int) -> str | None:
    """The rule that most of a large task trips. That is more likely a wrong column than a decision."""
    if "hold:rows" not in figures or total < figures["hold:rows"]:
        return None
    tripped = {name.removeprefix("rule:"): rows for name, rows in figures.items() if name.startswith("rule:")}
    tripped[FLOOR] = figures.get(f"error:{FLOOR}", 0)
    rule = max(tripped, key=lambda name: tripped[name])
    return rule if tripped[rule] * 100 > total * figures["hold:share"] else None
