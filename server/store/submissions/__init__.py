"""Hosted bots in the store: their versions, bundles and logs."""
