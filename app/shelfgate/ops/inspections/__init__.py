"""Inspections of the whole catalog, and the repairs and takedowns that follow from them."""
