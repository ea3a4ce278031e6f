"""The pages of tasks and their rows."""
