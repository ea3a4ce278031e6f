"""Category templates and master data."""

from shelfgate.catalog.categories.brands import add_brands
from shelfgate.catalog.categories.lookup import MasterDataKind, MasterDataLookup, look_up, words_in
from shelfgate.catalog.categories.master import MasterData, master_data
from shelfgate.catalog.categories.templates import GENERAL, Templates, current_templates
