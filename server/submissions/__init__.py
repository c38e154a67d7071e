"""Bots that are handed in: their uploads, versions, trials and logs."""
