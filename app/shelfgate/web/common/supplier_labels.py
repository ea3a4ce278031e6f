"""Labels for suppliers' states, settings and audit actions."""

from shelfgate.i18n import N_

STATUSES = {
    "supplier": {
        "fresh": (N_("Up to date"), "green"),
        "stale": (N_("Behind schedule"), "orange"),
        "failing": (N_("Failing"), "red"),
        "paused": (N_("Paused"), "yellow"),
        "new": (N_("Not run yet"), "secondary"),
        "manual": (N_("Run by hand"), "secondary"),
    },
    "run": {
        "FETCHING": (N_("Fetching"), "blue"),
        "FETCHED": (N_("Waits for its turn"), "blue"),
        "LOADING": (N_("Reading"), "blue"),
        "DONE": (N_("Done"), "green"),
        "FAILED": (N_("Failed"), "red"),
        "CANCELLED": (N_("Cancelled"), "secondary"),
        "SKIPPED": (N_("Skipped"), "secondary"),
    },
    "listing": {
        "LISTED": (N_("Listed"), "green"),
        "BACK": (N_("Listed again"), "green"),
        "UNPRICED": (N_("No valid price"), "orange"),
        "DROPPED": (N_("No longer listed"), "orange"),
        "ABSENT": (N_("No longer listed"), "orange"),
    },
}

WORDS = {
    "connector": {"api": N_("JSON API"), "feed": N_("Feed file"), "sql": N_("SQL database")},
    "run_kind": {
        "FULL": N_("Full run"),
        "INCREMENTAL": N_("Incremental run"),
        "PUSH": N_("Push"),
        "REFRESH": N_("Refresh of one product"),
        "REPLAY": N_("Replay"),
    },
    "auth": {
        "none": N_("None"),
        "bearer": N_("A bearer token"),
        "basic": N_("A user and a password"),
        "header": N_("A key in a header"),
        "query": N_("A key in the address"),
    },
    "paging": {
        "none": N_("All in one answer"),
        "page": N_("By page number"),
        "offset": N_("By offset"),
        "cursor": N_("By cursor"),
        "link": N_("By a link to the next page"),
    },
}

ACTIONS = {
    "supplier.added": N_("added a supplier"),
    "supplier.changed": N_("changed a supplier"),
    "supplier.removed": N_("removed a supplier"),
    "supplier.paused": N_("paused a supplier"),
    "supplier.resumed": N_("resumed a supplier"),
    "supplier.push_secret_made": N_("made a supplier's push secret"),
    "supplier.push_ended": N_("stopped accepting a supplier's pushes"),
    "supplier.run_started": N_("started a supplier's run"),
    "supplier.run_cancelled": N_("cancelled a supplier's run"),
    "supplier.run_retried": N_("retried a supplier's run"),
    "supplier.replayed": N_("replayed a supplier's run"),
}
