"""How the site is doing: figures by day, the daily report, workers, alerts and metrics."""
