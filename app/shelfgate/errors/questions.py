"""Error codes for questions about a sheet's columns and rows, and for the row errors that the answers can cause."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_

_READ_OR_LEAVE = N_("Say what the column holds (--map 'COLUMN=FIELD'), or leave it unread (--keep-unread).")


class QuestionCode(Code, layer=Layer.FILE):
    SECOND_AMOUNT = (
        N_("Is this the selling price?"),
        N_("The column “%(column)s” holds amounts, such as “%(value)s”, that could be what buyers pay."),
        _READ_OR_LEAVE,
    )
    DISCOUNT_COLUMN = (
        N_("Is this a discount?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, could lower the price."),
        _READ_OR_LEAVE,
    )
    PRICE_DIFFERENCE_COLUMN = (
        N_("Is this added to the price?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, looks like a difference in price, not a price."),
        _READ_OR_LEAVE,
    )
    TAX_COLUMN = (
        N_("Is this tax still to be added?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, could be a tax that the price does not include."),
        _READ_OR_LEAVE,
    )
    PERCENTAGE_COLUMN = (
        N_("Does this percentage change the price?"),
        N_("The column “%(column)s” holds percentages, such as “%(value)s”, that could be a discount or a tax."),
        _READ_OR_LEAVE,
    )
    PACK_SIZE_COLUMN = (
        N_("Is the price for several units?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, could say how many units the price is for."),
        _READ_OR_LEAVE,
    )
    PRICE_DATE_COLUMN = (
        N_("Do these dates say when a price applies?"),
        N_("The column “%(column)s”, with dates such as “%(value)s”, could say when a price starts or ends."),
        _READ_OR_LEAVE,
    )
    SALE_SWITCH_COLUMN = (
        N_("Does this switch the sale on and off?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, could say whether the sale price applies."),
        _READ_OR_LEAVE,
    )
    VISIBILITY_COLUMN = (
        N_("Does this say what can be bought?"),
        N_("The column “%(column)s”, with values such as “%(value)s”, could say whether buyers see or can buy a SKU."),
        _READ_OR_LEAVE,
    )
    CURRENCY_COLUMN = (
        N_("Is this the currency of the prices?"),
        N_("The column “%(column)s” holds currency codes, such as “%(value)s”."),
        _READ_OR_LEAVE,
    )
    HEADER_RESEMBLES_FIELD = (
        N_("Is this header a field's name?"),
        N_("The header “%(column)s” is nearly the name of the field “%(name)s”."),
        _READ_OR_LEAVE,
    )
    HEADER_NAMES_LANGUAGE = (
        N_("Is this the catalog's language?"),
        N_("The column “%(column)s” is for one language or market, and would replace the catalog's “%(name)s”."),
        _READ_OR_LEAVE,
    )
    HEADER_NAMES_CURRENCY = (
        N_("Are these prices in another currency?"),
        N_("The column “%(column)s” names another currency than %(currency)s."),
        _READ_OR_LEAVE,
    )
    PRICE_WITHOUT_TAX = (
        N_("Do buyers see prices without tax?"),
        N_("The column “%(column)s” says that its prices are without tax."),
        N_("Give the percentage of tax to add, or 0 if buyers see the prices as they stand (--add-tax PERCENT)."),
    )
    PRICE_WITHOUT_TAX_RATE = (
        N_("Do buyers see prices without tax?"),
        N_("The column “%(price)s” says that its prices are without tax, and “%(column)s” could hold the tax."),
        N_("Have the tax added (--map 'COLUMN=price:tax_rate'), or take the prices as they stand (--keep-unread)."),
    )
    PRICE_FOR_SEVERAL = (
        N_("Is the price for several units?"),
        N_("The column “%(column)s” says that its prices are for several units."),
        N_("Give the number of units to divide by, or 1 if buyers pay the prices as they stand (--price-per N)."),
    )
    PRICE_COLUMN_UNSURE = (
        N_("Which column holds the selling price?"),
        N_("The column “%(column)s” was taken for the price, but its header is unclear or takes two rows."),
        N_("Choose the column that holds what buyers pay (--map 'COLUMN=price')."),
    )
    LIST_PRICE_ALONE = (
        N_("Is the list price the selling price?"),
        N_("The sheet has no price column, so “%(column)s” could be what buyers pay or the price struck through."),
        N_("Say which of the two it is (--map 'COLUMN=price')."),
    )
    TITLE_COLUMN_NEEDED = (
        N_("Which column holds the title?"),
        N_("New SKUs need a title, and no column was recognised as one. The columns are: %(columns)s."),
        N_("Choose the column that names each product (--map 'COLUMN=title'), or add one to the sheet."),
    )
    PRICE_COLUMN_NEEDED = (
        N_("Which column holds the price?"),
        N_("New SKUs need a price, and no column was recognised as one. The columns are: %(columns)s."),
        N_("Choose the column that holds what buyers pay (--map 'COLUMN=price'), or add one to the sheet."),
    )
    ENCODING_NEEDED = (
        N_("Which spelling is right?"),
        N_("Too few letters tell the encoding: “%(word)s” in %(encoding)s is “%(other_word)s” in %(other)s."),
        N_("Save the file as CSV UTF-8, or choose its encoding (--encoding E)."),
    )
    LOCATIONS_MISSING = (
        N_("Is this all the stock?"),
        N_("The file lacks locations that the last one had: %(names)s. Its counts would replace each SKU's total."),
        N_("Add the missing locations, or confirm that these SKUs have no stock there (--map 'COLUMN=auto')."),
    )
    HIDDEN_ROWS_FOUND = (
        N_("Do hidden rows count?"),
        N_("The sheet has rows that are hidden or filtered out. The first is row %(row)s."),
        N_("Say whether hidden rows are read or skipped (--hidden-rows read or --hidden-rows skip)."),
    )
    ROW_HIDDEN = (
        N_("A hidden row was skipped"),
        N_("The row is hidden in the sheet, and hidden rows are skipped."),
        N_("To import it, show the row, or have hidden rows read (--hidden-rows read)."),
        Layer.SCHEMA,
    )
    HIDDEN_ROW_NOT_APPLIED = (
        N_("The row is hidden"),
        N_("The row is hidden or filtered out, so it was not applied."),
        N_("If the row is meant, show it and send it again. Otherwise delete it."),
        Layer.SCHEMA,
    )
    ADJUSTMENT_INVALID = (
        N_("The price cannot be worked out"),
        N_("“%(value)s” in the column “%(column)s” cannot be applied to the price."),
        N_("Write a number that leaves a price above 0, and a percentage below 1 with its percent sign."),
        Layer.SCHEMA,
    )
    ADJUSTMENT_WITHOUT_PRICE = (
        N_("No price to work from"),
        N_("The row has “%(value)s” in the column “%(column)s”, but no price to apply it to."),
        N_("Fill in the row's price."),
        Layer.SCHEMA,
    )
