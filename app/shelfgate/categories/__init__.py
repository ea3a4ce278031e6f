"""Category templates and master data."""

from shelfgate.categories.brands import add_brands
from shelfgate.categories.master import MasterData, master_data
from shelfgate.categories.templates import GENERAL, Templates, current_templates

__all__ = ["GENERAL", "MasterData", "Templates", "add_brands", "current_templates", "master_data"]
