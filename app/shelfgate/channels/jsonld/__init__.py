"""schema.org JSON-LD: made from the published catalog, checked, released and served."""
