"""The consumers of the outbox, one folder each."""
