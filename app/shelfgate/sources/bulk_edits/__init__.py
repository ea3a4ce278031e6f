"""Bulk edits and sales: one operation over a selection of products."""
