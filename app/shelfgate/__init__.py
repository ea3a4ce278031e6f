"""Shelfgate: code review for a product catalog. Every Python name in this package is internal."""
