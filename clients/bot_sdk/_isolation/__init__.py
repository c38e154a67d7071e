"""A Python bot in an interpreter of its own: the child that runs it, and what its parent says to it."""
