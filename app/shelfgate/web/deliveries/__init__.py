"""The outbox in the console: its consumers, its events, and webhook endpoints."""
