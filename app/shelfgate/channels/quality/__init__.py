"""The channel that keeps each product's issues and quality score up to date."""

from shelfgate.channels.quality.kinds import IssueKind
from shelfgate.channels.quality.queries import summary
