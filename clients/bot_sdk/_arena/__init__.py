"""Games with no server: the real engine, on every core, and the statistics of their results."""
