"""The files that Shelfgate hands out. In all of them, text stays text."""
