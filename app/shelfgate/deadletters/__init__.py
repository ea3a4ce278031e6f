"""Failures that need someone to act."""

from shelfgate.deadletters.letters import (
    OPEN,
    ErrorType,
    Letter,
    LetterStatus,
    Stage,
    close,
    open_letters,
    post,
    resolve_for_products,
)

__all__ = [
    "OPEN",
    "ErrorType",
    "Letter",
    "LetterStatus",
    "Stage",
    "close",
    "open_letters",
    "post",
    "resolve_for_products",
]
