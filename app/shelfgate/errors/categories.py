"""Error codes for a product's category and master-data checks, and for edits of categories and master data."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class CategoryCode(Code, layer=Layer.SELLABLE):
    VALUE_MALFORMED = (
        N_("A value of the wrong kind"),
        N_("“%(value)s” cannot be used for %(field)s."),
        N_("Enter the kind of value that the field takes."),
        Layer.SCHEMA,
    )
    COORDINATE_INVALID = (
        N_("Not a coordinate"),
        N_("“%(value)s” is not a %(field)s."),
        N_("Use decimal degrees: a latitude from -90 to 90, and a longitude from -180 to 180."),
        Layer.SCHEMA,
    )
    VALUE_TOO_SMALL = (
        N_("A number is too small"),
        N_("The %(field)s is %(value)s, and the category allows no less than %(limit)s."),
        N_("Enter a number within the category's limits."),
        Layer.TEMPLATE,
    )
    VALUE_TOO_LARGE = (
        N_("A number is too large"),
        N_("The %(field)s is %(value)s, and the category allows no more than %(limit)s."),
        N_("Enter a number within the category's limits."),
        Layer.TEMPLATE,
    )
    BRAND_NOT_FOUND = (
        N_("Unknown brand"),
        N_("“%(value)s” is not a known brand, and this category takes no others."),
        N_("Correct the spelling, or have an operator add or map the brand under Master data."),
        Layer.MASTER_DATA,
    )
    CITY_NOT_FOUND = (
        N_("Unknown city"),
        N_("“%(value)s” is not the code or the name of one known city."),
        N_("Use the city's code, or have an operator add or map the city under Master data."),
        Layer.MASTER_DATA,
    )
    RULE_NOT_FOUND = (
        N_("Unknown fulfilment or refund template"),
        N_("There is no template “%(value)s” for %(field)s. There are: %(codes)s."),
        N_("Use the code of a template, or ask an admin to add one."),
        Layer.MASTER_DATA,
    )
    COORDINATE_ALONE = (
        N_("Half a position"),
        N_("The place has one coordinate, and its %(field)s is missing."),
        N_("Give both the latitude and the longitude, or neither."),
        Layer.MODEL,
    )
    NIGHTS_INVALID = (
        N_("An impossible shortest stay"),
        N_("A rate plan asks for %(nights)s nights, and that must be from 1 to %(limit)s."),
        N_("Correct the number of nights."),
        Layer.MODEL,
    )
    NAME_MISSING = (
        N_("An entry without a name"),
        N_("An entry of %(field)s has no name."),
        N_("Give it a name, or remove it."),
        Layer.MODEL,
    )
    NAME_REPEATED = (
        N_("Two entries with one name"),
        N_("“%(value)s” appears twice in %(field)s."),
        N_("Give each entry a name of its own."),
        Layer.MODEL,
    )
    STOCK_SOURCE_MISSING = (
        N_("No codes to send"),
        N_("The fulfilment rule %(rule)s sends a code, but the stock is not a pool of codes."),
        N_("Choose another fulfilment rule, or a category whose stock is a pool of codes."),
        Layer.CONTRACT,
    )
    FULFILMENT_MISMATCH = (
        N_("Codes that would not be sent"),
        N_("The stock is a pool of codes, but the fulfilment rule %(rule)s sends none."),
        N_("Choose a fulfilment rule that sends a code."),
        Layer.CONTRACT,
    )
    BUYER_INPUT_NEEDED = (
        N_("Nothing to top up"),
        N_("The fulfilment rule %(rule)s tops up an account, but the buyer need not say which."),
        N_("Add a required buyer input, such as the mobile number."),
        Layer.CONTRACT,
    )
    REFUND_CONTRADICTED = (
        N_("A refundable plan without refunds"),
        N_("The rate plan “%(plan)s” is refundable, but the refund rule %(rule)s allows no refund."),
        N_("Choose a refund rule that allows refunds, or make the plan non-refundable."),
        Layer.CONTRACT,
    )
    QUANTITIES_CROSSED = (
        N_("No quantity can be ordered"),
        N_("The smallest quantity, %(least)s, is above the largest, %(most)s."),
        N_("Correct one of the two."),
        Layer.CONTRACT,
    )
    RESOURCE_MISSING = (
        N_("Offline: no place"),
        N_("The product stays offline, since the category %(category)s needs the place that it is sold for."),
        N_("Give the place's name, city and coordinates."),
    )
    LOCATION_MISSING = (
        N_("Offline: the place cannot be found"),
        N_("The product stays offline, since its place has no %(field)s."),
        N_("Give the place's city, latitude and longitude."),
    )
    RATE_PLAN_MISSING = (
        N_("Offline: no rate plan"),
        N_("The product stays offline, since “%(sku)s” has no rate plan."),
        N_("Give each SKU a rate plan, or take those that have none offline."),
    )
    FULFILMENT_RULE_MISSING = (
        N_("Offline: no fulfilment rule"),
        N_("The product stays offline, since the category %(category)s needs a fulfilment rule."),
        N_("Choose a fulfilment template."),
    )
    REFUND_RULE_MISSING = (
        N_("Offline: no refund rule"),
        N_("The product stays offline, since the category %(category)s needs a refund rule."),
        N_("Choose a refund template."),
    )
    INPUT_SCHEMA_MISSING = (
        N_("Offline: no buyer input"),
        N_("The product stays offline, since the category %(category)s needs to know what a buyer must enter."),
        N_("Add a buyer input, such as the mobile number."),
    )


class SetupCode(Code, layer=Layer.SCHEMA):
    ENTRY_EMPTY = (N_("Something is missing"), N_("“%(label)s” is empty."), N_("Fill it in."))
    ENTRY_TOO_LONG = (
        N_("A text is too long"),
        N_("“%(label)s” is longer than %(limit)s characters."),
        N_("Shorten it."),
    )
    ENTRY_INVALID = (
        N_("A value cannot be used"),
        N_("“%(value)s” cannot be used for “%(label)s”. %(expected)s"),
        N_("Correct it and save again."),
    )
    CODE_INVALID = (
        N_("A code that cannot be used"),
        N_("“%(value)s” cannot be used as a code."),
        N_("Use up to 32 letters from A to Z, digits and underscores, starting with a letter."),
    )
    FIELD_NAME_RESERVED = (
        N_("The name of a built-in column"),
        N_("Every sheet can already have a column “%(value)s”."),
        N_("Choose another name for the field."),
        Layer.TEMPLATE,
    )
    FIELD_IN_USE = (
        N_("Products may have this field already"),
        N_("The category has products, so the type and the scope of “%(value)s” cannot change."),
        N_("Add a field under another name, and remove this one."),
        Layer.TEMPLATE,
    )
    SAVED_MEANWHILE = (
        N_("Changed by someone else"),
        N_("%(author)s saved a change after you opened this page, so yours is not saved yet."),
        N_("Look at what they changed, and save again."),
        Layer.PUBLISH,
    )
    TARGET_UNKNOWN = (
        N_("Nothing to map it to"),
        N_("“%(value)s” is not on the list."),
        N_("Choose an entry of the list, or add it there first."),
        Layer.MASTER_DATA,
    )
    STILL_MAPPED = (
        N_("A mapping points to it"),
        N_("“%(word)s” is mapped to %(value)s."),
        N_("Remove that mapping first."),
        Layer.MASTER_DATA,
    )
    STILL_A_DEFAULT = (
        N_("A category's default"),
        N_("New products of the category %(category)s get the template %(value)s."),
        N_("Choose another default for that category first."),
        Layer.MASTER_DATA,
    )
