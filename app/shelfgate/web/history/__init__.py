"""Versions, undoing a task, and the audit log."""
