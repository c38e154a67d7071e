"""Comparing what a release said with what today's code says."""


def within(released, today):
    """Whether `today` says all that `released` does. More keys may stand beside them."""
    if isinstance(released, dict):
        return all(key in today and within(value, today[key]) for key, value in released.items())
    if isinstance(released, list):
        return len(released) == len(today) and all(map(within, released, today))
    return released == today
