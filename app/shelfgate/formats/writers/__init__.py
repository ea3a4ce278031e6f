"""Writes the files that users download. No text in them can run as a formula."""
