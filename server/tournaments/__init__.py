"""Tournaments: who meets whom, how a series is decided, and how any replica moves one on."""
