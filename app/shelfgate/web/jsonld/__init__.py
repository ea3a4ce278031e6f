"""The JSON-LD routes, its preview, its releases and its settings."""
