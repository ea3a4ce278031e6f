"""Undoing a task. The undo is a task too: one edit for each product, planned, reviewed and published as any other."""
