"""The pages of stock: a SKU's balances and ledger, pools of codes, stores and stock files."""
