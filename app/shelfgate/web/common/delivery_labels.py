"""Labels for the states of consumers and messages, and for event types."""

from shelfgate.i18n import N_

STATUSES = {
    "consumer": {
        "caught_up": (N_("Caught up"), "green"),
        "delivering": (N_("Delivering"), "blue"),
        "failing": (N_("Failing"), "red"),
        "paused": (N_("Paused"), "yellow"),
        "held": (N_("Held"), "yellow"),
        "rolled_back": (N_("Rolled back"), "yellow"),
        "disabled": (N_("Disabled"), "secondary"),
    },
    "message": {
        "WAITING": (N_("Waiting"), "yellow"),
        "TESTING": (N_("Being sent"), "blue"),
        "DELIVERED": (N_("Delivered"), "green"),
        "FAILED": (N_("Failed"), "red"),
        "SKIPPED": (N_("Skipped"), "orange"),
        "WITHDRAWN": (N_("Withdrawn"), "secondary"),
    },
    "receipt": {
        "had": (N_("Delivered"), "green"),
        "waits": (N_("On its way"), "blue"),
        "paused": (N_("Paused"), "yellow"),
        "failing": (N_("Waits for a retry"), "red"),
        "skipped": (N_("Skipped"), "orange"),
        "unwanted": (N_("Not subscribed"), "secondary"),
        "not_sent": (N_("Not sent"), "secondary"),
        "forgotten": (N_("No longer on record"), "secondary"),
    },
}

WORDS = {
    "event": {
        "ProductPublished": N_("Any new version of a product"),
        "ProductContentChanged": N_("Its text, images, category or other details"),
        "OfferChanged": N_("A price, a sale or a currency"),
        "RatePlanChanged": N_("A SKU's rate plans"),
        "SellableRuleChanged": N_("Its status, or its rule for selling"),
        "FulfillmentRuleChanged": N_("How it is fulfilled, or what a buyer must enter"),
        "RefundRuleChanged": N_("Its refund rule"),
        "SearchIndexRefreshRequired": N_("A search index should read it again"),
        "ProductCacheInvalidationRequired": N_("A cache should forget it"),
        "StockChanged": N_("Its stock or availability"),
        "MarketingEligibilityChanged": N_("Its price, status or category, on which campaigns depend"),
    },
}
