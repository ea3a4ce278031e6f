"""JSON-LD artifacts by release."""
