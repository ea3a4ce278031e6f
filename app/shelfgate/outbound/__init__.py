"""HTTP to other people's servers, within limits. Never call it inside a transaction."""

from shelfgate.outbound.guard import Policy
from shelfgate.outbound.http import Reply, get, send

__all__ = ["Policy", "Reply", "get", "send"]
