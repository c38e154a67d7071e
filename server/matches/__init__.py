"""Running matches: commands, group commit, event feeds and deadlines."""
