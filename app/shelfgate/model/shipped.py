"""The words in the data that a new site starts with. They are stored in English, and an admin may replace them."""

from shelfgate.i18n import N_, _

WORDS = frozenset({
    # Categories
    N_("General goods"), N_("Apparel"), N_("Hotel"), N_("Voucher or gift card"), N_("Mobile top-up"),
    # Their fields
    N_("Condition"), N_("Weight"), N_("In grams."), N_("Material"), N_("Such as 100% linen."), N_("Made for"),
    N_("Care instructions"), N_("Stars"), N_("Amenities"), N_("Separated by commas."), N_("Beds"),
    N_("Such as 1 king bed."), N_("Guests at most"), N_("Face value"), N_("What it is worth, in the price's currency."),
    N_("Days valid"), N_("Counted from the purchase."), N_("Last day to redeem"), N_("If every code ends on one day."),
    N_("How to redeem"), N_("Carrier"), N_("The mobile network."), N_("Mobile number"),
    # Rules
    N_("Standard shipping"), N_("Pick up in the store"), N_("A code, sent at once"), N_("Direct top-up"),
    N_("Booking confirmation"), N_("No refund"), N_("Refund within 14 days"), N_("Free returns within 30 days"),
    N_("Refund at any time"),
    # Cities
    N_("Berlin"), N_("Beijing"), N_("Bangkok"), N_("Lisbon"), N_("London"), N_("New York"), N_("Paris"),
    N_("Shanghai"), N_("Singapore"), N_("Tokyo"),
})  # fmt: skip


def shipped(text: str) -> str:
    """Translate a text of the shipped data, and return any other text as it is."""
    return _(text) if text in WORDS else text
