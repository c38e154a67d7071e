"""What the commands that print rows share. A row is a dictionary: a line of a table, of JSON or of CSV."""
