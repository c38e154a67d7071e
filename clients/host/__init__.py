"""Runs submitted bots for their authors, each in a sandbox. Nothing here is public."""
