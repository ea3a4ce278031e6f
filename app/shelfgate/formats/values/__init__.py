"""Pure functions that parse the text of a cell."""
