"""Talking to a server: plain calls, the Play stream, and reconnecting."""
