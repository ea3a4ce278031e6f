"""The review queue, verdicts on waiting changes, and version conflicts."""
