"""What an inspection can find."""

from enum import IntEnum

from shelfgate.i18n import N_, _


class IssueKind(IntEnum):
    """A kind of issue. Its number is stored, so it never changes."""

    UNFULFILLABLE = 1
    NO_IMAGE = 2
    NO_PRICE = 3
    NO_STOCK = 4
    NO_FULFILMENT_RULE = 5
    NO_REFUND_RULE = 6
    INCOMPLETE = 7
    SEARCH_BEHIND = 8
    CACHE_BEHIND = 9
    JSONLD_BEHIND = 10

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def title(self) -> str:
        return _(_TEXTS[self][0])

    @property
    def remedy(self) -> str:
        return _(_TEXTS[self][1])


# Issues of the copies that are made of a product. The others lie in the product itself.
OF_COPIES = (IssueKind.SEARCH_BEHIND, IssueKind.CACHE_BEHIND, IssueKind.JSONLD_BEHIND)
OF_PRODUCTS = tuple(kind for kind in IssueKind if kind not in OF_COPIES)
BY_SLUG = {kind.slug: kind for kind in IssueKind}

_TEXTS = {
    IssueKind.UNFULFILLABLE: (
        N_("On sale, but cannot be fulfilled"),
        N_("Add what the category now requires. Otherwise an inspection takes the product offline."),
    ),
    IssueKind.NO_IMAGE: (N_("No image"), N_("Add an image. Without one the product gets no JSON-LD.")),
    IssueKind.NO_PRICE: (
        N_("No valid price"),
        N_("Give each SKU a price above the category's floor that has not lapsed, and a rate plan if it needs one."),
    ),
    IssueKind.NO_STOCK: (N_("No stock"), N_("Add stock, allow back orders, or take the product offline.")),
    IssueKind.NO_FULFILMENT_RULE: (
        N_("No fulfilment rule"),
        N_("The category needs one. Choose a fulfilment template."),
    ),
    IssueKind.NO_REFUND_RULE: (N_("No refund rule"), N_("The category needs one. Choose a refund template.")),
    IssueKind.INCOMPLETE: (N_("No place or buyer input"), N_("The category needs it. The product's page says which.")),
    IssueKind.SEARCH_BEHIND: (N_("Search is behind"), N_("It is repaired, unless the search index is paused.")),
    IssueKind.CACHE_BEHIND: (
        N_("The cache is behind"),
        N_("It is repaired, unless the cache is paused. Readers get the published version anyway."),
    ),
    IssueKind.JSONLD_BEHIND: (
        N_("JSON-LD is behind"),
        N_("It is rendered again, unless JSON-LD is paused, held or rolled back."),
    ),
}
