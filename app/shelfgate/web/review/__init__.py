"""The review queue, verdicts, comments, conflicts and risk settings."""
