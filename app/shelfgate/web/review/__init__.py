"""The queue, verdicts, comments and conflicts, and what risk is scored by."""
