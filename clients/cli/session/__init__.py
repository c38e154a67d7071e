"""Getting to a game: finding or starting a server, signing in, and finding an opponent."""
