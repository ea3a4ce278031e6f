"""Inspections: the issues that products have, their quality scores, and the repair of what is copied from them."""

from shelfgate.inspections.kinds import Kind
from shelfgate.inspections.reading import Summary, summary

__all__ = ["Kind", "Summary", "summary"]
