"""Labels for stock operations, ledger entries and code states."""

from shelfgate.i18n import N_

OPERATIONS = {
    "set": N_("Set: this many are there"),
    "restock": N_("Restock: this many came in"),
    "adjust": N_("Adjust: correct by a difference"),
    "lock": N_("Lock: hold for an order"),
    "unlock": N_("Unlock: release a hold"),
    "consume": N_("Consume: an order takes them"),
}
LINES = {
    "INITIALISE": (N_("Initialised"), "blue"),
    "COUNT": (N_("Counted"), "blue"),
    "UNTRACK": (N_("No longer counted"), "secondary"),
    "REVERSAL": (N_("Count undone"), "secondary"),
    "RESTOCK": (N_("Restocked"), "green"),
    "ADJUST": (N_("Adjusted"), "orange"),
    "LOCK": (N_("Locked"), "yellow"),
    "UNLOCK": (N_("Unlocked"), "secondary"),
    "CONSUME": (N_("Consumed"), "purple"),
}
CODE_STATES = {
    "UNUSED": N_("Unused"),
    "HANDED_OUT": N_("Handed out"),
    "WITHDRAWN": N_("Withdrawn"),
    "STRUCK": N_("Struck"),
}
