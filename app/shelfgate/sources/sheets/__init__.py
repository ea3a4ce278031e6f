"""Uploaded sheets: receiving them, their saved mappings, parsing them into items, and corrected rows."""
