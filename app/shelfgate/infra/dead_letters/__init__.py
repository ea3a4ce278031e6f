"""Failures that need someone to act, and their retries."""

from shelfgate.infra.dead_letters.actions import Action, Reach, Verb, act, act_on_all, reach
from shelfgate.infra.dead_letters.kinds import MAX_RETRIES, OPEN, ErrorType, LetterStatus, Resend, Stage, Team, team_for
from shelfgate.infra.dead_letters.lifecycle import (
    IS_OPEN,
    Letter,
    called_off,
    close,
    failed_again,
    post,
    reopen_for_products,
    resolve_for_products,
    still_failing,
    succeeded,
)
from shelfgate.infra.dead_letters.queries import Filters, any_waits_for, find, groups, listing

__all__ = [
    "IS_OPEN",
    "MAX_RETRIES",
    "OPEN",
    "Action",
    "ErrorType",
    "Filters",
    "Letter",
    "LetterStatus",
    "Reach",
    "Resend",
    "Stage",
    "Team",
    "Verb",
    "act",
    "act_on_all",
    "any_waits_for",
    "called_off",
    "close",
    "failed_again",
    "find",
    "groups",
    "listing",
    "post",
    "reach",
    "reopen_for_products",
    "resolve_for_products",
    "still_failing",
    "succeeded",
    "team_for",
]
