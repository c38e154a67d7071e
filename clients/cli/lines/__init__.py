"""Playing, watching and replaying line by line."""
