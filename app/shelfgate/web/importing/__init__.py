"""The upload wizard, tasks and their rows, and downloads."""
