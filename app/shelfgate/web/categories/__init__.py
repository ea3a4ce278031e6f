"""The pages for categories and master data."""
