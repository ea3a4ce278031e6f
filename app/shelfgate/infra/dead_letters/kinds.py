"""A dead letter's stage, type and status, its retry schedule, and who should act on it."""

from datetime import timedelta
from enum import StrEnum


class ErrorStage(StrEnum):
    PARSE = "PARSE"
    VALIDATION = "VALIDATION"
    MAPPING = "MAPPING"
    REVIEW = "REVIEW"
    PUBLISH = "PUBLISH"
    OUTBOX = "OUTBOX"
    INDEX = "INDEX"
    CACHE = "CACHE"
    JSONLD = "JSONLD"


class ErrorType(StrEnum):
    RETRYABLE = "RETRYABLE"
    NON_RETRYABLE = "NON_RETRYABLE"
    MAPPING_REQUIRED = "MAPPING_REQUIRED"
    RISK_BLOCKED = "RISK_BLOCKED"
    VERSION_CONFLICT = "VERSION_CONFLICT"


class DeadLetterStatus(StrEnum):
    PENDING = "PENDING"  # waits for its next automatic retry, or for someone to take it
    RETRYING = "RETRYING"
    MANUAL_FIX = "MANUAL_FIX"  # someone has it, or a retry has shown that it needs someone
    RESOLVED = "RESOLVED"
    IGNORED = "IGNORED"
    FAILED = "FAILED"  # its automatic retries are used up


class Resend(StrEnum):
    """What a retry does."""

    ROWS = "rows"  # a new task with the product's failed rows
    FILE = "file"  # a new task that reads the upload again
    PRODUCT = "product"  # the dead letter's consumer delivers the product again
    JSONLD = "jsonld"  # as PRODUCT, in the JSON-LD's words
    JOB = "job"  # the job that the dead letter holds


class Team(StrEnum):
    SENDER = "SENDER"  # whoever the data came from
    OPERATIONS = "OPERATIONS"
    ADMIN = "ADMIN"


OPEN = (DeadLetterStatus.PENDING, DeadLetterStatus.RETRYING, DeadLetterStatus.MANUAL_FIX, DeadLetterStatus.FAILED)

# A job has failed five times within seconds before it becomes a dead letter. These pauses outlast a longer fault.
PAUSES = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 480))
MAX_RETRIES = len(PAUSES)


def after_failure(kind: ErrorType, retries: int, *, can_resend: bool) -> tuple[DeadLetterStatus, timedelta | None]:
    """Return the status of a dead letter that has failed after so many retries, and the pause before the next."""
    if kind != ErrorType.RETRYABLE or not can_resend:
        return DeadLetterStatus.MANUAL_FIX if retries else DeadLetterStatus.PENDING, None
    return (DeadLetterStatus.PENDING, PAUSES[retries]) if retries < MAX_RETRIES else (DeadLetterStatus.FAILED, None)


def team_for(stage: str, kind: str) -> Team:
    if stage in (ErrorStage.OUTBOX, ErrorStage.INDEX, ErrorStage.CACHE):
        return Team.ADMIN
    return Team.OPERATIONS if kind in (ErrorType.RETRYABLE, ErrorType.MAPPING_REQUIRED) else Team.SENDER
