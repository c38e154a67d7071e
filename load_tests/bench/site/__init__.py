"""The site under a long history and a large audience."""
