"""Category templates and master data."""

from shelfgate.categories.brands import add_brands
from shelfgate.categories.known import Kind, Known, Word, look_up, words_in
from shelfgate.categories.master import MasterData, master_data
from shelfgate.categories.templates import GENERAL, Templates, current_templates

__all__ = [
    "GENERAL",
    "Kind",
    "Known",
    "MasterData",
    "Templates",
    "Word",
    "add_brands",
    "current_templates",
    "look_up",
    "master_data",
    "words_in",
]
