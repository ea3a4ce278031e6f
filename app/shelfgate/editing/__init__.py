"""Changes made in the console: the product form with its drafts, bulk edits and sales. Each becomes a supply task."""
