"""The game as pure functions over values: `decide`, `apply` and `view`.

Only the standard library and msgspec are used, and nothing here does I/O. Time and
randomness are arguments, so the server, the arena and replays agree.
"""
