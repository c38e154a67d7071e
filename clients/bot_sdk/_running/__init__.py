"""Running a bot on a server: taking on matches, and making each move in time."""
