"""Suppliers: fetching their records in runs, and handing what has changed to a task."""
