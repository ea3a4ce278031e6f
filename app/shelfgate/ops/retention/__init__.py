"""Pruning the detail of finished work, once it is older than the site keeps it."""
