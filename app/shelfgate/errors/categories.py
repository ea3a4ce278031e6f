"""Error codes for a product's category and master-data checks, and for edits of categories and master data."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class CategoryCode(Code):
    VALUE_MALFORMED = (
        Layer.SCHEMA,
        N_("A value of the wrong kind"),
        N_("“%(value)s” cannot be used for %(field)s."),
        N_("Enter the kind of value that the field takes."),
    )
    COORDINATE_INVALID = (
        Layer.SCHEMA,
        N_("Not a coordinate"),
        N_("“%(value)s” is not a %(field)s."),
        N_("Use decimal degrees: a latitude from -90 to 90, and a longitude from -180 to 180."),
    )
    VALUE_TOO_SMALL = (
        Layer.TEMPLATE,
        N_("A number is too small"),
        N_("The %(field)s is %(value)s, and the category allows no less than %(limit)s."),
        N_("Enter a number within the category's limits."),
    )
    VALUE_TOO_LARGE = (
        Layer.TEMPLATE,
        N_("A number is too large"),
        N_("The %(field)s is %(value)s, and the category allows no more than %(limit)s."),
        N_("Enter a number within the category's limits."),
    )
    BRAND_NOT_FOUND = (
        Layer.MASTER_DATA,
        N_("Unknown brand"),
        N_("“%(value)s” is not a known brand, and this category takes no others."),
        N_("Correct the spelling, or have an operator add or map the brand under Master data."),
    )
    CITY_NOT_FOUND = (
        Layer.MASTER_DATA,
        N_("Unknown city"),
        N_("“%(value)s” is not the code or the name of one known city."),
        N_("Use the city's code, or have an operator add or map the city under Master data."),
    )
    RULE_NOT_FOUND = (
        Layer.MASTER_DATA,
        N_("Unknown fulfilment or refund template"),
        N_("There is no template “%(value)s” for %(field)s. There are: %(codes)s."),
        N_("Use the code of a template, or ask an admin to add one."),
    )
    COORDINATE_ALONE = (
        Layer.MODEL,
        N_("Half a position"),
        N_("The place has one coordinate, and its %(field)s is missing."),
        N_("Give both the latitude and the longitude, or neither."),
    )
    NIGHTS_INVALID = (
        Layer.MODEL,
        N_("An impossible shortest stay"),
        N_("A rate plan asks for %(nights)s nights, and that must be from 1 to %(limit)s."),
        N_("Correct the number of nights."),
    )
    NAME_MISSING = (
        Layer.MODEL,
        N_("An entry without a name"),
        N_("An entry of %(field)s has no name."),
        N_("Give it a name, or remove it."),
    )
    NAME_REPEATED = (
        Layer.MODEL,
        N_("Two entries with one name"),
        N_("“%(value)s” appears twice in %(field)s."),
        N_("Give each entry a name of its own."),
    )
    STOCK_SOURCE_MISSING = (
        Layer.CONTRACT,
        N_("No codes to send"),
        N_("The fulfilment rule %(rule)s sends a code, but the stock is not a pool of codes."),
        N_("Choose another fulfilment rule, or a category whose stock is a pool of codes."),
    )
    FULFILMENT_MISMATCH = (
        Layer.CONTRACT,
        N_("Codes that would not be sent"),
        N_("The stock is a pool of codes, but the fulfilment rule %(rule)s sends none."),
        N_("Choose a fulfilment rule that sends a code."),
    )
    BUYER_INPUT_NEEDED = (
        Layer.CONTRACT,
        N_("Nothing to top up"),
        N_("The fulfilment rule %(rule)s tops up an account, but the buyer need not say which."),
        N_("Add a required buyer input, such as the mobile number."),
    )
    REFUND_CONTRADICTED = (
        Layer.CONTRACT,
        N_("A refundable plan without refunds"),
        N_("The rate plan “%(plan)s” is refundable, but the refund rule %(rule)s allows no refund."),
        N_("Choose a refund rule that allows refunds, or make the plan non-refundable."),
    )
    QUANTITIES_CROSSED = (
        Layer.CONTRACT,
        N_("No quantity can be ordered"),
        N_("The smallest quantity, %(least)s, is above the largest, %(most)s."),
        N_("Correct one of the two."),
    )
    RESOURCE_MISSING = (
        Layer.SELLABLE,
        N_("Offline: no place"),
        N_("The product stays offline, since the category %(category)s needs the place that it is sold for."),
        N_("Give the place's name, city and coordinates."),
    )
    LOCATION_MISSING = (
        Layer.SELLABLE,
        N_("Offline: the place cannot be found"),
        N_("The product stays offline, since its place has no %(field)s."),
        N_("Give the place's city, latitude and longitude."),
    )
    RATE_PLAN_MISSING = (
        Layer.SELLABLE,
        N_("Offline: no rate plan"),
        N_("The product stays offline, since “%(sku)s” has no rate plan."),
        N_("Give each SKU a rate plan, or take those that have none offline."),
    )
    FULFILMENT_RULE_MISSING = (
        Layer.SELLABLE,
        N_("Offline: no fulfilment rule"),
        N_("The product stays offline, since the category %(category)s needs a fulfilment rule."),
        N_("Choose a fulfilment template."),
    )
    REFUND_RULE_MISSING = (
        Layer.SELLABLE,
        N_("Offline: no refund rule"),
        N_("The product stays offline, since the category %(category)s needs a refund rule."),
        N_("Choose a refund template."),
    )
    INPUT_SCHEMA_MISSING = (
        Layer.SELLABLE,
        N_("Offline: no buyer input"),
        N_("The product stays offline, since the category %(category)s needs to know what a buyer must enter."),
        N_("Add a buyer input, such as the mobile number."),
    )


class SetupCode(Code):
    ENTRY_EMPTY = (
        Layer.SCHEMA,
        N_("Something is missing"),
        N_("“%(label)s” is empty."),
        N_("Fill it in."),
    )
    ENTRY_TOO_LONG = (
        Layer.SCHEMA,
        N_("A text is too long"),
        N_("“%(label)s” is longer than %(limit)s characters."),
        N_("Shorten it."),
    )
    ENTRY_INVALID = (
        Layer.SCHEMA,
        N_("A value cannot be used"),
        N_("“%(value)s” cannot be used for “%(label)s”. %(expected)s"),
        N_("Correct it and save again."),
    )
    CODE_INVALID = (
        Layer.SCHEMA,
        N_("A code that cannot be used"),
        N_("“%(value)s” cannot be used as a code."),
        N_("Use up to 32 letters from A to Z, digits and underscores, starting with a letter."),
    )
    FIELD_NAME_RESERVED = (
        Layer.TEMPLATE,
        N_("The name of a built-in column"),
        N_("Every sheet can already have a column “%(value)s”."),
        N_("Choose another name for the field."),
    )
    FIELD_IN_USE = (
        Layer.TEMPLATE,
        N_("Products may have this field already"),
        N_("The category has products, so the type and the scope of “%(value)s” cannot change."),
        N_("Add a field under another name, and remove this one."),
    )
    SAVED_MEANWHILE = (
        Layer.PUBLISH,
        N_("Changed by someone else"),
        N_("%(author)s saved a change after you opened this page, so yours is not saved yet."),
        N_("Look at what they changed, and save again."),
    )
    TARGET_UNKNOWN = (
        Layer.MASTER_DATA,
        N_("Nothing to map it to"),
        N_("“%(value)s” is not on the list."),
        N_("Choose an entry of the list, or add it there first."),
    )
    STILL_MAPPED = (
        Layer.MASTER_DATA,
        N_("A mapping points to it"),
        N_("“%(word)s” is mapped to %(value)s."),
        N_("Remove that mapping first."),
    )
    STILL_A_DEFAULT = (
        Layer.MASTER_DATA,
        N_("A category's default"),
        N_("New products of the category %(category)s get the template %(value)s."),
        N_("Choose another default for that category first."),
    )
