"""Applying: from a stored plan to the live catalog or the review queue. `job` runs a batch, in a `batch.Batch`."""
