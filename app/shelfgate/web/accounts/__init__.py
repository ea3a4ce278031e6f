"""Signing in, and administering users, tokens and merchants."""
