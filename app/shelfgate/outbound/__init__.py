"""HTTP to other people's servers, within limits. Never call it inside a transaction."""

from shelfgate.outbound.compression import GZIP_MAGIC, DecompressionError, decompress
from shelfgate.outbound.guard import Policy, resolve
from shelfgate.outbound.http import Reply, get, send, target_of

__all__ = ["GZIP_MAGIC", "DecompressionError", "Policy", "Reply", "decompress", "get", "resolve", "send", "target_of"]
