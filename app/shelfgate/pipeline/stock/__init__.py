"""Stock commands and pools of codes, as tasks. The balances themselves are `inventory`'s."""
