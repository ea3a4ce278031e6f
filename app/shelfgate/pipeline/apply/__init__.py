"""From a stored plan to the live catalog or the review queue."""
