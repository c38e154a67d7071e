"""Commands for bot authors."""
