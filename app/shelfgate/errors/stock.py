"""Error codes for stock commands, stock files and code pools. No message includes a pool's secret code."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class StockCode(Code, layer=Layer.SCHEMA):
    STOCK_NEVER_INITIALISED = (
        N_("No stock yet"),
        N_("The product is offline, because its stock must be counted and was never initialised."),
        N_("Set its stock or add codes on a SKU's stock page. It then goes online by itself."),
        Layer.SELLABLE,
    )
    STOCK_KEPT_ELSEWHERE = (
        N_("A plain count was left out"),
        N_("This SKU keeps its stock by store, by date or as codes, so one figure cannot set it."),
        N_("Use the SKU's stock page, or a stock file."),
        Layer.PUBLISH,
    )
    STOCK_INSUFFICIENT = (
        N_("Not enough stock"),
        N_("Available of %(place)s: %(available)s. Asked for: %(quantity)s."),
        N_("Ask for less, or restock first."),
        Layer.PUBLISH,
    )
    STOCK_NOT_LOCKED = (
        N_("Not that much is locked"),
        N_("Locked of %(place)s: %(locked)s. Asked for: %(quantity)s."),
        N_("Only what is locked can be unlocked or consumed. A sale without a lock is a direct one (--direct)."),
        Layer.PUBLISH,
    )
    STOCK_BELOW_LOCKED = (
        N_("More than that is locked"),
        N_("Locked of %(place)s: %(locked)s. That is more than the count of %(quantity)s."),
        N_("Restock, or unlock the orders that cannot be delivered."),
        Layer.PUBLISH,
    )
    STOCK_NOT_COUNTED = (
        N_("The stock is not counted"),
        N_("The stock of %(place)s is not counted, so there is no figure to change."),
        N_("Set the stock if it should be counted."),
        Layer.PUBLISH,
    )
    LATER_STOCK_KEPT = (
        N_("A later count was kept"),
        N_("The stock of %(place)s has been counted since this command was sent."),
        N_("Nothing to do: the latest count holds."),
        Layer.PUBLISH,
    )
    OPERATION_ID_REUSED = (
        N_("The operation id is taken"),
        N_("The operation id “%(value)s” was already used for another command (task %(task)s)."),
        N_("Give each command an id of its own."),
    )
    OPERATION_REPEATED = (
        N_("The command was sent before"),
        N_("The operation “%(value)s” was already received (task %(task)s), and is not carried out again."),
        N_("Nothing to do. A new command needs a new id."),
        Layer.PUBLISH,
    )
    OPERATION_ID_INVALID = (
        N_("No usable operation id"),
        N_("An operation id has 1 to %(limit)s printable characters."),
        N_("Use an order number, a delivery note or a UUID."),
    )
    STOCK_OPERATION_UNKNOWN = (
        N_("Unknown operation"),
        N_("“%(value)s” is no stock operation."),
        N_("Write set, restock, adjust, lock, unlock or consume."),
    )
    STOCK_QUANTITY_INVALID = (
        N_("No usable quantity"),
        N_("The quantity “%(value)s” is no whole number from %(lowest)s to %(highest)s that this command can take."),
        N_("Write digits only. Only an adjustment can be negative, and only a count can be 0."),
    )
    STOCK_REASON_NEEDED = (
        N_("No reason"),
        N_("An adjustment needs a reason."),
        N_("Say why the stock changes, such as breakage or a stocktake (--reason TEXT)."),
    )
    STOCK_SKU_UNKNOWN = (
        N_("No such SKU"),
        N_("This merchant has no SKU “%(value)s”."),
        N_("Check the code, or import the product first."),
        Layer.MODEL,
    )
    STOCK_SKU_AMBIGUOUS = (
        N_("Several SKUs have this code"),
        N_("The code “%(value)s” belongs to the SKUs %(numbers)s."),
        N_("Name one of them by its number, with the # in front."),
        Layer.MODEL,
    )
    STORE_NEEDED = (N_("No store"), N_("This SKU keeps its stock by store."), N_("Name the store (--store CODE)."))
    STORE_UNKNOWN = (
        N_("No such store"),
        N_("This merchant has no store “%(value)s”."),
        N_("Check the code, or add the store first."),
        Layer.MASTER_DATA,
    )
    STORE_CODE_INVALID = (
        N_("No usable store code"),
        N_("“%(value)s” cannot be a store's code."),
        N_("Use up to 32 letters from A to Z, digits, dots, hyphens and underscores."),
    )
    STOCK_DATE_NEEDED = (
        N_("No date"),
        N_("This SKU keeps its stock by date."),
        N_("Give the date, or the first and the last (--date and --until)."),
    )
    STOCK_DATE_INVALID = (
        N_("No usable date"),
        N_("“%(value)s” is no date, or could be read in two ways."),
        N_("Write it like 2027-04-30."),
    )
    STOCK_DATES_INVALID = (
        N_("No usable range of dates"),
        N_("The range holds no day, or more than %(limit)s."),
        N_("Check that the last date follows the first, and that the weekdays fall between them."),
    )
    STOCK_DATE_PAST = (
        N_("The date has passed"),
        N_("%(value)s is over, so nothing more can be offered or sold for it."),
        N_("Choose today or a later date."),
    )
    STOCK_PLACE_UNWANTED = (
        N_("The SKU keeps its stock another way"),
        N_("This SKU does not keep its stock by %(field)s."),
        N_("Leave that out, or change the kind of stock on the SKU's stock page."),
    )
    STOCK_KIND_FIXED = (
        N_("The kind of stock cannot change now"),
        N_("This would change how the stock of %(sku)s is kept, while orders have locked %(locked)s of it."),
        N_("Wait until they are consumed or unlocked."),
        Layer.SYSTEM,
    )
    STOCK_KIND_CHANGED = (
        N_("The kind of stock has just changed"),
        N_("The kind of stock of %(sku)s changed while this command was on its way."),
        N_("Look at how its stock is kept now, and send the command again."),
        Layer.SYSTEM,
    )
    STOCK_MOVED_SINCE = (
        N_("It may have been sent again already"),
        N_("The row has no operation id, and %(sku)s has had the same operation since the row failed."),
        N_("Look at the SKU's ledger. If the row is still missing there, upload it again."),
        Layer.SYSTEM,
    )
    STOCK_FILE_REPEATED = (
        N_("The file repeats an earlier one"),
        N_("“%(file)s” of %(day)s (task %(task)s) has already sent %(count)s of these rows, which would count twice."),
        N_("Skip those rows (--repeats skip), or apply them again if they are another delivery (--repeats apply)."),
        Layer.FILE,
    )
    STOCK_ROW_REPEATED = (
        N_("An earlier file has sent the row"),
        N_("The row was skipped, since “%(file)s” of %(day)s (task %(task)s) has already sent it."),
        N_("Nothing to do: it counts once."),
        Layer.PUBLISH,
    )
    STOCK_COLUMNS_MISSING = (
        N_("Not a stock file"),
        N_("The first row must name the columns sku, operation and quantity, each once."),
        N_("Start from the stock template."),
        Layer.FILE,
    )
    STOCK_NOT_UNDONE = (
        N_("Stock commands are not undone"),
        N_("The ledger only grows, and orders may rely on what this task did."),
        N_("Send the opposite command, or withdraw the codes on the SKU's stock page."),
        Layer.SYSTEM,
    )
    POOL_COUNTS_CODES = (
        N_("The stock is a pool of codes"),
        N_("The stock of this SKU is the number of its unused codes."),
        N_("Import, generate or withdraw codes instead."),
        Layer.MODEL,
    )
    POOL_NEEDED = (
        N_("The SKU has no pool of codes"),
        N_("This SKU does not keep its stock as codes."),
        N_("Choose a SKU of a category whose stock is a pool of codes."),
        Layer.MODEL,
    )
    POOL_NOT_BY_FILE = (
        N_("A file cannot consume codes"),
        N_("The codes would be used up without reaching anyone."),
        N_("Consume them through the API or the command line, which answer with the codes."),
        Layer.MODEL,
    )
    POOL_FILE_UNREADABLE = (
        N_("The file of codes cannot be read"),
        N_("It is neither plain text nor an .xlsx or .ods workbook, or it is damaged."),
        N_("Save it as CSV in UTF-8, with one code in each row."),
        Layer.FILE,
    )
    POOL_COLUMN_MISSING = (
        N_("No column of codes"),
        N_("The file has several columns, and none is named code."),
        N_("Name the column in the first row, or leave only the codes."),
        Layer.FILE,
    )
    POOL_CODE_INVALID = (
        N_("No usable code"),
        N_("A code has %(lowest)s to %(highest)s printable characters, and stands alone in its column."),
        N_("Look up the row in your own file, and import the corrected codes."),
    )
    POOL_CODE_DAMAGED = (
        N_("A spreadsheet program has damaged the code"),
        N_("The cell holds a shortened number, a date or an error."),
        N_("Format the column as text, and paste the codes in again."),
    )
    POOL_CODE_HEADING = (
        N_("The row looks like a title or a heading"),
        N_("The file has no heading that names its codes, and this row at its top is unlike the codes below it."),
        N_("If it is one, import it under the heading code."),
    )
    POOL_ROW_IS_NO_CODE = (
        N_("The row does not look like a code"),
        N_("The row stands above the heading, or reads like a title, a note or a total."),
        N_("If it is a code, import it in a file of its own under the heading code."),
    )
    POOL_CODE_HIDDEN = (
        N_("The row is hidden"),
        N_("The row is hidden or filtered out, as a used code may be."),
        N_("Show the row and import the file again, or delete the row."),
    )
    POOL_PIN_MISSING = (
        N_("The code has no PIN"),
        N_("Other codes of the file have a PIN, and this one has none."),
        N_("Add its PIN, or import it in a file without that column."),
    )
    POOL_COLUMN_UNCLEAR = (
        N_("A column beside the codes would be lost"),
        N_("Column %(column)s holds something in row %(row)s that may belong to the code."),
        N_("Name the column pin if buyers need it, or note if they do not. Keep one product to a file."),
        Layer.FILE,
    )
    POOL_HEADINGS_DIFFER = (
        N_("The file holds several tables"),
        N_("Row %(row)s is a second heading, with other columns than the first."),
        N_("Import each table as a file of its own."),
        Layer.FILE,
    )
    POOL_SEVERAL_SHEETS = (
        N_("The workbook has several sheets"),
        N_("More than one sheet of the workbook is filled, and codes are read from one only."),
        N_("Save the sheet with the codes as a file of its own."),
        Layer.FILE,
    )
    POOL_CODE_REPEATED = (
        N_("The code is in the pool already"),
        N_("This code was imported before, or stands higher up in the file."),
        N_("Nothing to do: a code is kept once."),
        Layer.MODEL,
    )
    POOL_CODE_ELSEWHERE = (
        N_("The code belongs to another SKU"),
        N_("This code is in the pool of SKU #%(sku_id)s."),
        N_("Check that the file is meant for this SKU."),
        Layer.MODEL,
    )
    POOL_PREFIX_INVALID = (
        N_("No usable prefix"),
        N_("A prefix has up to %(limit)s letters from A to Z and digits."),
        N_("Shorten it, or leave it empty."),
    )
    POOL_BATCH_BUSY = (
        N_("Codes are still being added"),
        N_("These codes cannot be withdrawn while their task is at work."),
        N_("Wait until it has finished, or cancel it first."),
        Layer.SYSTEM,
    )
