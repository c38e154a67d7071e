"""Matches in the store: their logs, and the lists that they appear in."""
