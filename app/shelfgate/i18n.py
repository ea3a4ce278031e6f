"""Translation for code that runs both inside and outside a web request."""

from collections.abc import Callable
from contextvars import ContextVar

# The console sets this for each request. Jobs and commands speak English.
translator: ContextVar[Callable[[str], str]] = ContextVar("translator", default=str)


def N_(text: str) -> str:
    """Mark a text for extraction; it is translated where it is shown."""
    return text


def _(text: str, **params: object) -> str:
    """Translate a text and fill in its `%(name)s` places."""
    translated = translator.get()(text)
    return translated % params if params else translated
