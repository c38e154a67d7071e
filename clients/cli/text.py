"""Text from users, files and servers stays text: it cannot move the cursor or retitle a terminal."""

import sys


def tell(message: str) -> None:
    """A line of progress, which stays out of the JSON."""
    print(plain(message), file=sys.stderr)


def plain(text: str) -> str:
    """Salvo's own lines, with every control character but the line break written as its escape."""
    return "\n".join(map(one_line, text.split("\n")))


def one_line(text: str) -> str:
    """A name, or other text from outside, whose line breaks could otherwise forge a line of Salvo's."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
