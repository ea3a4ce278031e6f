"""Category templates and master data."""

from shelfgate.categories.brands import add_brands
from shelfgate.categories.templates import GENERAL, Templates, current_templates

__all__ = ["GENERAL", "Templates", "add_brands", "current_templates"]
