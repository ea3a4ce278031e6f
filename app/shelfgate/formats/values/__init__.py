"""What the text of a cell means. These are pure functions."""
