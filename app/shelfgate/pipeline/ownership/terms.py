"""For how long, and why, a person's change to a supplier's field is protected."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from shelfgate.errors import OwnershipCode

TERMS = "protect"  # the task option that holds the terms
DEFAULT_PERIOD = timedelta(days=30)
MAX_REASON = 255


@dataclass(frozen=True)
class ProtectionTerms:
    until: datetime
    reason: str
    is_chosen: bool = True  # else they are the default

    @property
    def options(self) -> dict[str, Any]:
        return {TERMS: {"until": self.until.isoformat(), "reason": self.reason}}


def validate(until: datetime, reason: str) -> ProtectionTerms:
    if not reason.strip():
        raise OwnershipCode.PROTECTION_REASON_NEEDED.refusal("reason")
    if len(reason.strip()) > MAX_REASON:
        raise OwnershipCode.PROTECTION_REASON_TOO_LONG.refusal("reason", limit=MAX_REASON)
    return ProtectionTerms(until, reason.strip())


def of_task(options: Mapping[str, Any], title: str, now: datetime) -> ProtectionTerms:
    """Return a task's terms of protection. The default period replaces a date that passed while the change waited."""
    stored = options.get(TERMS, {"reason": title})
    if "until" in stored and (until := datetime.fromisoformat(stored["until"])) > now:
        return ProtectionTerms(until, stored["reason"])
    return ProtectionTerms(now + DEFAULT_PERIOD, stored["reason"], is_chosen=False)
