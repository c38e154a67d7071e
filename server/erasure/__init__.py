"""Erasing an account, and taking a name away. Both replace names throughout the store."""
