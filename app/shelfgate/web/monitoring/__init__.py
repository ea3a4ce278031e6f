"""The dashboard, alerts, workers and metrics."""
