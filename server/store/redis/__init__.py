"""Reaching the store: finding its primaries, and holding links to them."""
