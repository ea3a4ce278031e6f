"""Suppliers: setting them up, running them, and the route that they push to."""
