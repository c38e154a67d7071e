"""A bot and what it sees, with no I/O: the same offline and online."""
