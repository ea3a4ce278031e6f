"""Failures that need someone to act, and their retries."""

from shelfgate.infra.dead_letters.actions import ActionName, DeadLetterAction, act, act_on_all, action_scope
from shelfgate.infra.dead_letters.kinds import (
    MAX_RETRIES,
    OPEN,
    DeadLetterStatus,
    ErrorStage,
    ErrorType,
    Resend,
    team_for,
)
from shelfgate.infra.dead_letters.lifecycle import (
    IS_OPEN,
    NewDeadLetter,
    close,
    mark_cancelled,
    mark_failed_again,
    mark_succeeded,
    post,
)
from shelfgate.infra.dead_letters.queries import DeadLetterFilters, any_waits_for, find, groups, listing
