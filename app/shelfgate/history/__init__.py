"""Undoing a task, rolling a product back, and searching the audit log."""
