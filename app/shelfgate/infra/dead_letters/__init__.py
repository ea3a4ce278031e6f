"""Failures that need someone to act, and their retries."""

from shelfgate.infra.dead_letters.actions import ActionName, DeadLetterAction, act, act_on_all, reach
from shelfgate.infra.dead_letters.kinds import (
    MAX_RETRIES,
    OPEN,
    ErrorStage,
    ErrorType,
    LetterStatus,
    Resend,
    team_for,
)
from shelfgate.infra.dead_letters.lifecycle import (
    IS_OPEN,
    NewDeadLetter,
    called_off,
    close,
    failed_again,
    post,
    succeeded,
)
from shelfgate.infra.dead_letters.queries import DeadLetterFilters, any_waits_for, find, groups, listing

__all__ = [
    "IS_OPEN",
    "MAX_RETRIES",
    "OPEN",
    "ActionName",
    "DeadLetterAction",
    "DeadLetterFilters",
    "ErrorStage",
    "ErrorType",
    "LetterStatus",
    "NewDeadLetter",
    "Resend",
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
    "succeeded",
    "team_for",
]
