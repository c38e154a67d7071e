"""Commands for playing and watching games, and for their records."""
