"""Commands for ladders and tournaments."""
