"""Suppliers: fetching their records in runs, and turning what has changed into a task."""
