"""Error codes for supplier settings, runs and pushed events."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class SupplierCode(Code, layer=Layer.SYSTEM):
    SUPPLIER_SETTING_INVALID = (
        N_("A setting of the supplier is wrong"),
        N_("%(cause)s"),
        N_("Correct it and try again."),
        Layer.SCHEMA,
    )
    SUPPLIER_CREDENTIAL_NEEDED = (
        N_("The credential is missing"),
        N_("This address needs a credential. A stored one is only ever sent to the host that it was entered for."),
        N_("Enter it."),
        Layer.SCHEMA,
    )
    SUPPLIER_UNREACHABLE = (
        N_("The supplier does not answer"),
        N_("%(host)s gave no usable answer: %(cause)s."),
        N_("Retry the run when the supplier is back. It goes on from the page where it stopped."),
    )
    SUPPLIER_THROTTLES = (
        N_("The supplier asks us to wait"),
        N_("%(host)s answered with status %(status)s and wants fewer requests."),
        N_("An admin can lower the supplier's requests a minute."),
    )
    SUPPLIER_REFUSES = (
        N_("The supplier refuses the request"),
        N_("%(host)s refused the request: %(cause)s."),
        N_("An admin should check the supplier's address and credential."),
    )
    SUPPLIER_PAGE_UNREADABLE = (
        N_("The answer is not JSON"),
        N_("The answer is not valid JSON: %(cause)s."),
        N_("Retry the run, or have an admin check the supplier's address."),
        Layer.FILE,
    )
    SUPPLIER_JSON_TOO_DEEP = (
        N_("The JSON is nested too deeply"),
        N_("Its objects and lists are nested more than %(limit)s levels deep."),
        N_("The supplier has to send flatter records."),
        Layer.FILE,
    )
    SUPPLIER_JSON_TOO_LARGE = (
        N_("The JSON holds too much"),
        N_("One page or push can have %(limit)s records, objects and lists."),
        N_("Use smaller pages, or several events."),
        Layer.FILE,
    )
    SUPPLIER_PAGE_EMPTY = (
        N_("A page in the middle is empty"),
        N_("A page has no records, yet “%(path)s” says that more follow, so the list is not complete."),
        N_("Retry the run. If the supplier always names a next page, an admin should empty that setting."),
    )
    SUPPLIER_FEED_CUT_SHORT = (
        N_("The feed is cut short"),
        N_("The feed breaks off in row %(row)s, so none of it was used."),
        N_("Retry the run when the supplier has finished writing the file."),
        Layer.FILE,
    )
    SUPPLIER_FEED_UNCONFIRMED = (
        N_("The feed may be cut short"),
        N_("%(host)s does not say how long its feed is, and two downloads had different numbers of lines."),
        N_("Retry the run, or ask the supplier to send a Content-Length header."),
    )
    SUPPLIER_FEED_PAGED = (
        N_("The feed has more pages"),
        N_("The answer links to a next page, so it is not the whole list."),
        N_("An admin should enter the address of the whole feed."),
        Layer.FILE,
    )
    SUPPLIER_RECORDS_MISSING = (
        N_("The answer has no records"),
        N_("There is no list of records at “%(path)s”. The answer has: %(found)s."),
        N_("An admin should correct where the supplier's records are."),
        Layer.FILE,
    )
    SUPPLIER_NEXT_PAGE_ELSEWHERE = (
        N_("The next page is on another host"),
        N_("The supplier's link to its next page leads to %(host)s, which is not its address."),
        N_("An admin should set the supplier's address to the host that its links name."),
    )
    SUPPLIER_PAGES_LOOP = (
        N_("The pages never end"),
        N_("The supplier keeps sending the same pages."),
        N_("An admin should check how the supplier's pages follow each other."),
    )
    SUPPLIER_TABLE_MISSING = (
        N_("A table or a column is missing"),
        N_("The supplier's database has no %(name)s."),
        N_("Create it, or have an admin correct the supplier's tables."),
    )
    SUPPLIER_LISTS_NOTHING = (
        N_("The supplier listed nothing"),
        N_("The full run found no product, so none was taken offline."),
        N_("Look at the run's raw pages, and check the mapping."),
    )
    SUPPLIER_LIST_CUT_SHORT = (
        N_("The list is cut short"),
        N_("The supplier announced %(total)s records but sent %(count)s, so no product was taken offline."),
        N_("Run it in full again."),
    )
    SUPPLIER_PRODUCT_UNKNOWN = (
        N_("The supplier does not have this product"),
        N_("The supplier sent nothing for “%(code)s”."),
        N_("Check the code. Only a full run takes a product offline."),
    )
    SUPPLIER_PAGES_GONE = (
        N_("There are no raw pages"),
        N_("This run is not over, fetched no page, or is older than %(days)s days."),
        N_("Start a new run instead."),
    )
    SUPPLIER_RUN_UNDER_WAY = (
        N_("Another run is under way"),
        N_("Run %(run)s of this supplier has not ended yet."),
        N_("Wait for it, or cancel it."),
    )
    SUPPLIER_RUN_MOVED_ON = (
        N_("The run has moved on"),
        N_("The run is no longer in a state that allows this."),
        N_("Reload the page."),
    )
    SUPPLIER_SIGNATURE_INVALID = (
        N_("The signature is not valid"),
        N_("The push is not signed with this supplier's secret, or was signed more than five minutes ago."),
        N_("Sign it as Standard Webhooks specifies."),
    )
    SUPPLIER_EVENT_TIME_INVALID = (
        N_("The event's time cannot be read"),
        N_("“%(value)s” is not a time."),
        N_("Give it in ISO 8601, such as 2027-04-03T10:15:00Z."),
        Layer.SCHEMA,
    )
    SUPPLIER_RUN_CANCELLED = (
        N_("The run was cancelled"),
        N_("Run %(run)s was cancelled, or the supplier's settings changed while it ran."),
        N_("Start another."),
    )
    SUPPLIER_REMOVED = (
        N_("The supplier was removed"),
        N_("“%(name)s” was removed, with the pages of its runs."),
        N_("Its tasks and its products' history stay. The audit log says who removed it."),
    )
    SUPPLIER_STILL_WORKING = (
        N_("The supplier is not removed yet"),
        N_("A task of “%(name)s” began while it was being removed. The supplier is paused."),
        N_("Remove it again."),
    )
    SUPPLIER_PUSH_TOO_LARGE = (
        N_("The push is too large"),
        N_("A push can have %(limit)s MB."),
        N_("Send its records as several events."),
    )
    NO_VALID_PRICE = (
        N_("The supplier has no valid price"),
        N_("The supplier has no price for this SKU that is valid today, so it is not on sale."),
        N_("It comes back when the supplier gives it a price."),
        Layer.SELLABLE,
    )
    NO_LONGER_LISTED = (
        N_("No longer listed"),
        N_("The supplier's full list no longer has this SKU, so it goes offline."),
        N_("It comes back when the supplier lists it again."),
        Layer.SELLABLE,
    )
