"""Text from users, files and servers stays text: it cannot move the cursor or retitle a terminal."""

import sys


def tell(message: str) -> None:
    """A line of progress, which stays out of the JSON."""
    print(plain(message), file=sys.stderr)


def plain(text: str) -> str:
    """`text` with every control character but the line break written as its escape."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
