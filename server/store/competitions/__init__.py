"""Ladders and tournaments in the store."""
