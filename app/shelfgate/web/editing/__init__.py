"""The product form, bulk edits and sales."""
