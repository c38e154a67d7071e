"""Competitions: the queue, ratings, seasons and tournaments."""
