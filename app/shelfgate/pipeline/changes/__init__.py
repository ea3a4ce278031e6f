"""Change requests: creating them, and how waiting ones overlap, repeat and replace each other."""
