"""HTTP to other people's servers, within limits. Never call it inside a transaction."""

from shelfgate.infra.outbound.client import Reply, get, parse_url, send
from shelfgate.infra.outbound.compression import GZIP_MAGIC, DecompressionError, decompress
from shelfgate.infra.outbound.guard import OutboundPolicy, resolve
