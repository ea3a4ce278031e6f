"""The ways in: uploads, forms, bulk edits, API batches, stock commands and suppliers. Each makes a task."""
